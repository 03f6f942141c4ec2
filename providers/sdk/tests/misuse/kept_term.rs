use loomvm_sdk::OwnedTerm;

fn main() {
    let mut kept = None;
    let _ = OwnedTerm::build(|env| *kept.insert(env.atom("gone")));
}
