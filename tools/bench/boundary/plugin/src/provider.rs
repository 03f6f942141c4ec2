//! What `native.c` does, with the SDK.

pub use boundary::provider;

#[loomvm_sdk::provider(namespace = "boundary")]
mod boundary {
    use loomvm_sdk::Ref;

    #[object]
    pub struct Offset(i64);

    #[export]
    fn add(a: i64, b: i64) -> i64 {
        a.wrapping_add(b)
    }

    impl Offset {
        #[export]
        fn create(amount: i64) -> Ref<Self> {
            Ref::new(Self(amount))
        }

        #[export]
        fn apply(&self, value: i64) -> i64 {
            value.wrapping_add(self.0)
        }
    }
}
