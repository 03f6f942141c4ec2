//! A provider that waits in every way, and counts its objects for each engine.

pub use probe::{Item, Probe, provider_with};

#[loomvm_sdk::provider(namespace = "probe")]
#[allow(clippy::module_inception)]
mod probe {
    use loomvm_sdk::{OwnedTerm, Ref, Sender, Term};
    use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
    use std::sync::{Arc, Mutex};
    use std::time::Duration;

    #[state]
    #[derive(Clone, Default)]
    pub struct Probe {
        pub live: Arc<AtomicI64>,
        pub faults: Arc<Mutex<Vec<String>>>,
        pub is_open: Arc<AtomicBool>,
    }

    #[object]
    pub struct Item(Arc<AtomicI64>);

    impl Drop for Item {
        fn drop(&mut self) {
            self.0.fetch_sub(1, SeqCst);
        }
    }

    impl Probe {
        pub fn item(&self) -> Ref<Item> {
            self.live.fetch_add(1, SeqCst);
            Ref::new(Item(Arc::clone(&self.live)))
        }

        pub fn live(&self) -> i64 {
            self.live.load(SeqCst)
        }
    }

    #[export]
    fn make(#[state] probe: &Probe) -> Ref<Item> {
        probe.item()
    }

    #[export]
    fn roll(seed: i64, sides: i64) -> (i64, i64) {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        (rng.i64(0..1 << 40), rng.i64(0..sides))
    }

    #[export]
    fn fault(#[state] probe: &Probe, what: Term<'_>) {
        probe.faults.lock().unwrap().push(what.to_string());
    }

    #[export(dirty_cpu)]
    fn crunch(#[state] probe: &Probe, _item: &Item, bytes: &mut [u8]) -> Ref<Item> {
        bytes.fill(7);
        probe.item()
    }

    #[export(dirty_io)]
    fn block(message: Term<'_>) -> Term<'_> {
        std::thread::sleep(Duration::from_micros(50));
        message
    }

    /// Blocks until `open` is called, or its process ends.
    #[export(dirty_io)]
    fn pass(#[state] probe: &Probe, _item: &Item) -> Result<Vec<u8>, &'static str> {
        while !probe.is_open.load(SeqCst) {
            if loomvm_sdk::is_abandoned() {
                return Err("abandoned");
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(b"passed".to_vec())
    }

    #[export]
    fn open(#[state] probe: &Probe) {
        probe.is_open.store(true, SeqCst);
    }

    #[export]
    async fn nap(#[state] probe: &Probe, _item: &Item) -> Ref<Item> {
        let made = probe.item();
        futures_lite::future::yield_now().await;
        made
    }

    #[export]
    async fn forever(_item: Ref<Item>) {
        std::future::pending().await
    }

    #[export]
    async fn double_later(number: i64, bytes: &mut [u8]) -> Result<i64, &'static str> {
        blocking::unblock(|| std::thread::sleep(Duration::from_millis(1))).await;
        bytes.fill(1);
        number.checked_mul(2).ok_or("too large")
    }

    #[export]
    fn send_later(to: Term<'_>, message: OwnedTerm) -> Result<(), &'static str> {
        let sender = Sender::new(to).ok_or("no pid")?;
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(5));
            sender.send(message)
        });
        Ok(())
    }
}
