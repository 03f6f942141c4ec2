#[loomvm_sdk::provider(namespace = "p")]
mod p0 {
    #[export]
    fn f(_letter: char) {}
}

fn main() {}
