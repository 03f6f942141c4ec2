//! A provider with one export of each kind that the SDK has, and objects that count themselves.

pub use exports::{Cell, Config, Counter, LIVE, Link, provider, provider_with};

/// `source`, after the declarations, linked in every tier with this provider and the one whose type it names.
pub fn programs(source: &str) -> impl Iterator<Item = loomvm::Program> + use<> {
    let prepare = |engine: &loomvm::Engine| {
        engine
            .register(provider_with(Config(100)))
            .and_then(|()| engine.register(stock::provider()))
            .expect("both are valid");
    };
    crate::programs(&format!("{}{source}", include_str!("probe.loom")), prepare).collect::<Vec<_>>().into_iter()
}

/// A public function `call_NAME` that only calls the declared `@NAME`.
pub fn wrapper(name: &str) -> String {
    let declared = include_str!("probe.loom")
        .lines()
        .find_map(|line| line.split_once(&format!(" @{name}(")))
        .expect("it is declared")
        .1;
    let (params, results) = declared.split_once(')').expect("the list ends");
    let types = results.trim_start_matches(" -> (").trim_end_matches(')');
    let each = |types: &str, show: &dyn Fn(usize, &str) -> String| {
        types.split_terminator(", ").enumerate().map(|(at, ty)| show(at, ty)).collect::<Vec<_>>().join(", ")
    };
    let (typed, args, names) = (
        each(params, &|at, ty| format!("%a{at}: {ty}")),
        each(params, &|at, _| format!("%a{at}")),
        each(types, &|at, _| format!("%r{at}")),
    );
    let (bound, returned) =
        if types.is_empty() { Default::default() } else { (format!("{names} = "), format!("{names} : {types}")) };
    format!(
        "func.def public @call_{name}({typed}){results} {{\n  {bound}func.call @{name}({args}) : ({params}){results}\n  func.return {returned}\n}}\n"
    )
}

/// How many objects the current thread has made and not finalized.
pub fn live() -> i64 {
    LIVE.get()
}

#[loomvm_sdk::provider(namespace = "probe")]
mod exports {
    use loomvm_sdk::{Ptr, Ref};

    thread_local! {
        /// By thread, as tests run side by side.
        pub static LIVE: std::cell::Cell<i64> = const { std::cell::Cell::new(0) };
    }

    struct Counted;

    impl Counted {
        fn new() -> Self {
            LIVE.set(LIVE.get() + 1);
            Self
        }
    }

    impl Drop for Counted {
        fn drop(&mut self) {
            LIVE.set(LIVE.get() - 1);
        }
    }

    /// A number that never changes. The finalizer of 13 panics.
    #[object]
    pub struct Cell(pub i64, #[allow(dead_code)] Counted);

    impl Drop for Cell {
        fn drop(&mut self) {
            assert!(self.0 != 13, "an unlucky finalizer");
        }
    }

    /// A number that does.
    #[object]
    pub struct Counter(pub i64, #[allow(dead_code)] Counted);

    /// Keeps other objects alive.
    #[object]
    pub struct Link(Option<Ref<Link>>, Option<Ref<Item>>, #[allow(dead_code)] Counted);

    #[foreign(namespace = "stock", name = "item")]
    pub struct Item;

    /// The state of the provider.
    #[state]
    #[derive(Default)]
    pub struct Config(pub i64);

    #[process]
    #[derive(Default)]
    struct Visits(i64, Option<Ref<Cell>>);

    impl Cell {
        /// A new cell.
        #[export(name = "cell")]
        pub fn new(value: i64) -> Ref<Self> {
            Ref::new(Self(value, Counted::new()))
        }

        #[export(pure)]
        fn get(&self) -> i64 {
            self.0
        }
    }

    impl Counter {
        #[export(name = "counter")]
        fn zero() -> Ref<Self> {
            Ref::new(Self(0, Counted::new()))
        }

        #[export]
        fn absorb(&mut self, other: Option<&Self>) -> i64 {
            self.0 += other.map_or(1, |other| other.0);
            self.0
        }
    }

    #[export]
    fn keep(cell: &Ref<Cell>) -> Ptr<Cell> {
        cell.into()
    }

    #[export]
    fn link(next: Option<Ref<Link>>, item: Option<&Ref<Item>>) -> Ref<Link> {
        Ref::new(Link(next, item.cloned(), Counted::new()))
    }

    #[export]
    fn unlink(link: &Link) -> (Option<Ref<Link>>, Option<Ref<Item>>) {
        (link.0.clone(), link.1.clone())
    }

    #[export]
    fn visit(#[state] config: &Config, #[process] visits: &mut Visits) -> i64 {
        *visits = Visits(visits.0 + 1, Some(Cell::new(0)));
        config.0 + visits.0 + visits.1.as_ref().map_or(0, |cell| cell.0)
    }

    #[export]
    #[allow(clippy::too_many_arguments)]
    fn mix(a: bool, b: u8, c: f32, d: i16, e: u32, f: f64, g: isize, h: usize, i: i64, j: i8) -> (f64, bool, u8, f32) {
        let integers =
            i64::from(a) + i64::from(b) + i64::from(d) + i64::from(e) + g as i64 + h as i64 + i + i64::from(j);
        (integers as f64 + f, !a, b, c * 2.0)
    }

    #[export]
    fn copy(from: &[u8], to: &mut [u8]) {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    }

    #[export]
    fn first_word(text: &str) -> Option<&str> {
        text.split_whitespace().next()
    }

    #[export]
    fn shout(text: String, bytes: Option<Vec<u8>>) -> (String, Option<Vec<u8>>) {
        (text.to_uppercase(), bytes)
    }

    /// Gives its owner back, or fails or panics while it has it.
    #[export]
    fn risk(cell: Ref<Cell>, how: &str) -> Result<Ref<Cell>, String> {
        assert!(how != "panic", "a panic with cell {}", cell.0);
        if how == "fail" { Err(format!("a failure with cell {}", cell.0)) } else { Ok(cell) }
    }

    #[export(dirty_io)]
    fn nap(milliseconds: u64) {
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
    }
}

#[loomvm_sdk::provider(namespace = "stock")]
mod stock {
    use loomvm_sdk::Ref;

    #[object]
    pub struct Item(i32);

    #[export]
    fn item(id: i32) -> Ref<Item> {
        Ref::new(Item(id))
    }

    #[export]
    fn id(item: &Item) -> i32 {
        item.0
    }
}
