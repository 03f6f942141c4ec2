//! Samples a process's stack at the end of each slice of reductions, and times its provider calls.

use super::Machine;
use super::frames::{self, Call, Place};
use crate::{StackFrame, Tier};
use hashbrown::HashMap;
use loomvm_spec::ids::ImportId;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// How many of the innermost calls a sample keeps.
const SAMPLED_CALLS: usize = 128;

/// What the innermost call of a [`Sample`] was doing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Activity {
    /// Running in the interpreter.
    Interpreted,
    /// Running as machine code.
    Compiled,
    /// Waiting for this function of a provider, written `namespace.name`.
    Provider(String),
}

/// The time that was spent with one stack.
///
/// Stacks are seen at function entries and loop heads, so a line stands for its loop. The time of
/// provider calls is exact, and is put under the next stack that is seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The innermost 128 calls, the innermost first. Empty for time after the last stack that was seen.
    pub stack: Vec<StackFrame>,
    /// What ran.
    pub activity: Activity,
    /// For how long, in all.
    pub time: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Leaf {
    Loom { is_compiled: bool },
    Import(ImportId),
}

pub(crate) struct Profiler {
    times: HashMap<(Vec<Call>, Leaf), Duration>,
    /// When the time that no sample has yet began, and how much of that each import took.
    since: Instant,
    imports: HashMap<ImportId, Duration>,
}

impl Profiler {
    pub(super) fn new() -> Self {
        Self { times: HashMap::new(), since: Instant::now(), imports: HashMap::new() }
    }

    /// The time since the last sample was not the process's.
    pub fn skip_pause(&mut self) {
        self.since = Instant::now();
    }

    pub fn merge_into(mut self, sum: &mut Option<Self>) {
        self.add_imports(&[]);
        sum.get_or_insert_with(Self::new).add(self);
    }

    fn add(&mut self, other: Self) {
        other.times.into_iter().for_each(|(stack, time)| *self.times.entry(stack).or_default() += time);
    }

    pub fn add_import_time(&mut self, import: ImportId, time: Duration) {
        *self.imports.entry(import).or_default() += time;
    }

    fn add_imports(&mut self, stack: &[Call]) -> Duration {
        let add = |(import, time): (ImportId, Duration)| {
            *self.times.entry((stack.to_vec(), Leaf::Import(import))).or_default() += time;
            time
        };
        self.imports.drain().map(add).sum()
    }
}

impl Machine {
    /// # Safety
    /// The context's frame must be at `place`.
    #[cold]
    pub(super) unsafe fn take_sample(&mut self, place: Place) {
        let (linked, top) = (self.linked(), self.context.frame);
        let Some(profiler) = &mut self.profiler else { return };
        let (elapsed, mut stack) = (profiler.since.elapsed(), Vec::new());
        // SAFETY: passed on from the caller.
        let is_compiled = unsafe {
            frames::walk(linked, top, place, |frame| {
                stack.extend(frame.calls());
                if stack.len() < SAMPLED_CALLS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            matches!(place, Place::Compiled(_))
                || matches!(place, Place::Entry(target) if (*target).is_compiled() || linked.settings.tier == Tier::Jit)
        };
        stack.truncate(SAMPLED_CALLS);
        let own = elapsed.saturating_sub(profiler.add_imports(&stack));
        *profiler.times.entry((stack, Leaf::Loom { is_compiled })).or_default() += own;
        profiler.since = Instant::now();
    }

    /// What has been sampled since the last time, the longest first.
    pub fn take_profile(&mut self) -> Vec<Sample> {
        let (linked, others) = (self.linked(), self.take_others_profile());
        let Some(profiler) = &mut self.profiler else { return Vec::new() };
        others.into_iter().for_each(|others| profiler.add(others));
        profiler.add_imports(&[]);
        profiler.since = Instant::now();
        let describe = |((stack, leaf), time): ((Vec<Call>, Leaf), Duration)| {
            let activity = match leaf {
                Leaf::Loom { is_compiled: false } => Activity::Interpreted,
                Leaf::Loom { is_compiled: true } => Activity::Compiled,
                Leaf::Import(import) => {
                    let target = &linked.module.imports[import].target;
                    Activity::Provider(format!("{}.{}", target.namespace, target.name))
                }
            };
            Sample { stack: stack.into_iter().map(|call| frames::describe(linked, call)).collect(), activity, time }
        };
        let mut samples: Vec<Sample> = profiler.times.drain().map(describe).collect();
        samples.sort_by_key(|sample| std::cmp::Reverse(sample.time));
        samples
    }
}
