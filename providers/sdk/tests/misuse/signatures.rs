#[loomvm_sdk::provider(namespace = "p")]
mod p0 {
    #[export]
    fn f<T>(value: T) {}
}

#[loomvm_sdk::provider(namespace = "p")]
mod p1 {
    #[export(pure)]
    async fn f() {}
}

#[loomvm_sdk::provider(namespace = "p")]
mod p2 {
    #[export]
    unsafe fn f() {}
}

#[loomvm_sdk::provider(namespace = "p")]
mod p3 {
    #[export(fast)]
    fn f() {}
}

#[loomvm_sdk::provider(namespace = "p")]
mod p4 {
    #[object]
    pub struct A;
    impl A {
        #[export]
        fn f(self) {}
    }
}

#[loomvm_sdk::provider(namespace = "p")]
mod p5 {
    #[export]
    fn f() {}
    #[export(name = "f")]
    fn g() {}
}

fn main() {}
