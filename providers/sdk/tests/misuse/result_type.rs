#[loomvm_sdk::provider(namespace = "p")]
mod p0 {
    #[object]
    pub struct A;
    #[export]
    fn f() -> A {
        A
    }
}

fn main() {}
