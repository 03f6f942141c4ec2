#[loomvm_sdk::provider(namespace = "p")]
mod p0 {
    #[export]
    fn f(_text: &'static str) {}
}

fn main() {}

// The type checker catches what the macro cannot see.
#[loomvm_sdk::provider(namespace = "p")]
mod p1 {
    type Forever = &'static str;

    #[export]
    fn f(_text: Forever) {}
}
