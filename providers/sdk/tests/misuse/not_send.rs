#[loomvm_sdk::provider(namespace = "p")]
mod p0 {
    #[object]
    pub struct A(std::rc::Rc<i32>);
}

fn main() {}
