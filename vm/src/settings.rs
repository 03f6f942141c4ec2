//! How an engine runs code.

/// Which tier runs a program. Results are the same in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// Interprets, and compiles what is hot in the background. Without a JIT it only interprets.
    #[default]
    Auto,
    /// Only interprets.
    Interp,
    /// Compiles each function when it is first needed, and never interprets.
    Jit,
}

impl Tier {
    /// The tiers that this build has: [`Jit`](Self::Jit) needs the `jit` feature and x86-64 Unix.
    pub const AVAILABLE: &[Tier] =
        if cfg!(jit) { &[Self::Interp, Self::Jit, Self::Auto] } else { &[Self::Interp, Self::Auto] };

    /// The spelling of `--tier`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Interp => "interp",
            Self::Jit => "jit",
        }
    }
}

/// The settings of an [`Engine`](crate::Engine). The last four are for testing the VM itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Which tier runs.
    pub tier: Tier,
    /// Whether processes keep what [`Process::take_profile`](crate::Process::take_profile) gives.
    /// Each provider call then costs some tens of nanoseconds more.
    pub profile: bool,
    /// Whether compiled code is named in `/tmp/perf-PID.map`, for Linux's `perf`.
    pub perf_map: bool,
    /// How many new atoms the engine's programs may make together. Atoms are never freed.
    pub max_atoms: usize,
    /// How many threads run spawned processes; by default one for each core. None starts before the first `spawn`.
    pub threads: Option<std::num::NonZero<usize>>,
    /// Whether bytecode is optimized before either tier gets it.
    pub optimize: bool,
    /// Whether compiled code may use the processor's features beyond baseline x86-64.
    pub cpu_features: bool,
    /// With a seed, [`Tier::Auto`] moves functions and running loops to compiled code at
    /// pseudo-random early moments, and compiles on the calling thread.
    pub forced_tier_up: Option<u64>,
    /// Whether the heap is collected at every safepoint.
    pub stress_collector: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tier: Tier::Auto,
            profile: false,
            perf_map: false,
            max_atoms: 1 << 20,
            threads: None,
            optimize: true,
            cpu_features: true,
            forced_tier_up: None,
            stress_collector: false,
        }
    }
}

impl From<Tier> for Settings {
    fn from(tier: Tier) -> Self {
        Self { tier, ..Self::default() }
    }
}
