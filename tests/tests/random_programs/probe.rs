//! The provider that random programs call. It records when their objects come and go.

pub use exports::provider;

use std::cell::RefCell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Create(i32),
    Read(i32),
    Destroy(i32),
}

thread_local! {
    static EVENTS: RefCell<Vec<Event>> = const { RefCell::new(Vec::new()) };
}

/// The events since the last time. Objects that go together through a failure may do so in any order.
pub fn take_events(may_have_failed: bool) -> Vec<Event> {
    let mut events = EVENTS.take();
    let count = |is_kind: fn(&&Event) -> bool| events.iter().filter(is_kind).count();
    assert_eq!(count(|event| matches!(event, Event::Create(_))), count(|event| matches!(event, Event::Destroy(_))));
    if may_have_failed {
        events.split_mut(|event| !matches!(event, Event::Destroy(_))).for_each(<[Event]>::sort_unstable);
    }
    events
}

#[loomvm_sdk::provider(namespace = "probe")]
mod exports {
    use super::{EVENTS, Event};
    use loomvm_sdk::Ref;

    #[object(name = "item")]
    pub struct Item(i32);

    fn record(event: Event) {
        EVENTS.with_borrow_mut(|events| events.push(event));
    }

    impl Drop for Item {
        fn drop(&mut self) {
            record(Event::Destroy(self.0));
        }
    }

    #[export]
    fn create(id: i32) -> Ref<Item> {
        record(Event::Create(id));
        Ref::new(Item(id))
    }

    #[export]
    fn id(item: Option<&Item>) -> i32 {
        let id = item.map_or(-1, |item| item.0);
        record(Event::Read(id));
        id
    }

    #[export]
    fn consume(item: Option<Ref<Item>>) {
        id(item.as_deref());
    }

    #[export]
    fn check(number: i64) -> Result<bool, &'static str> {
        if number < 0 { Err("the number is negative") } else { Ok(number % 3 == 0) }
    }

    /// Takes more arguments than C passes in registers.
    #[export]
    #[allow(clippy::too_many_arguments)]
    fn blend(a: i8, x: f64, b: i16, c: i32, flag: bool, y: f32, d: i64, e: i64, f: i32, g: i64) -> (f64, i16, bool) {
        let numbers = [a.into(), b.into(), c.into(), flag.into(), d, e, f.into(), g];
        let hash = numbers.into_iter().fold(0i64, |hash, number| hash.wrapping_mul(31).wrapping_add(number));
        (x - f64::from(y), (hash ^ hash >> 32) as i16, hash < 0)
    }
}
