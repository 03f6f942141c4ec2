//! A provider that prints every event in the life of its objects, one to a line. The ownership
//! tests read those lines, and it is a way to watch when a program's finalizers run.

#![forbid(unsafe_code)]

pub use lifetime::{Item, provider};

/// Objects that report when they are made, read and destroyed.
#[loomvm_sdk::provider(namespace = "lifetime")]
mod lifetime {
    use loomvm_sdk::{Ptr, Ref};
    use std::io::Write;
    use std::sync::atomic::{AtomicI64, Ordering};

    /// Objects that are not yet finalized.
    static LIVE: AtomicI64 = AtomicI64::new(0);

    /// An object with an id.
    #[object(name = "object")]
    pub struct Item {
        id: i32,
        is_quiet: bool,
    }

    type Pair = (Ref<Item>, Ptr<Item>);

    impl Item {
        fn new(id: i32, is_quiet: bool) -> Ref<Self> {
            LIVE.fetch_add(1, Ordering::Relaxed);
            Ref::new(Self { id, is_quiet })
        }
    }

    impl Drop for Item {
        fn drop(&mut self) {
            LIVE.fetch_sub(1, Ordering::Relaxed);
            if !self.is_quiet {
                say("destroy", self.id);
            }
        }
    }

    fn say(event: &str, number: impl Into<i64>) {
        // A reader that has gone away is no reason to fail the program.
        let _ = writeln!(std::io::stdout(), "{event} {}", number.into());
    }

    fn live() -> i64 {
        LIVE.load(Ordering::Relaxed)
    }

    /// Makes an object that both results name. Prints `create ID`.
    #[export]
    fn create(id: i32) -> Pair {
        say("create", id);
        let owner = Item::new(id, false);
        (owner.clone(), Ptr(owner))
    }

    /// Gives two nulls, silently.
    #[export]
    fn create_null() -> (Option<Ref<Item>>, Option<Ptr<Item>>) {
        (None, None)
    }

    /// Makes an object as `create` does, then fails as `fail` does.
    #[export]
    fn create_fail(id: i32) -> Result<Pair, &'static str> {
        let made = create(id);
        fail().map(|()| made)
    }

    /// Makes an object that prints nothing, but is counted.
    #[export]
    fn create_quiet(id: i32) -> Ref<Item> {
        Item::new(id, true)
    }

    /// Prints `consume ID`, then drops the owner.
    #[export]
    fn consume(item: Option<Ref<Item>>) {
        say("consume", id(item.as_deref()));
    }

    /// Does what `consume` does, then what `read` does.
    #[export]
    fn consume_read(item: Option<Ref<Item>>, view: Option<&Item>) {
        consume(item);
        read(view);
    }

    /// Prints `read ID`.
    #[export]
    fn read(view: Option<&Item>) {
        say("read", id(view));
    }

    /// Prints `read ID` for each.
    #[export]
    fn read_pair(first: Option<&Item>, second: Option<&Item>) {
        read(first);
        read(second);
    }

    /// Prints `references N`, the object's count, or 0 for null.
    #[export]
    fn count(view: Option<&Ref<Item>>) {
        say("references", view.map_or(0, |view| view.as_handle().reference_count() as i64));
    }

    /// Gives the id, or -1 for null, silently.
    #[export]
    fn id(view: Option<&Item>) -> i32 {
        view.map_or(-1, |item| item.id)
    }

    /// Prints `live N`, the number of objects that are not yet finalized.
    #[export]
    fn observe() {
        say("live", live());
    }

    /// Prints `event N`.
    #[export]
    fn event(code: i32) {
        say("event", code);
    }

    /// Prints `fail N`, the number of live objects, and fails.
    #[export]
    fn fail() -> Result<(), &'static str> {
        say("fail", live());
        Err("the program asked for a failure")
    }

    #[unload]
    fn retire() {
        say("retired", live());
    }
}
