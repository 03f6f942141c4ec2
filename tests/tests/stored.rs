//! Files that released versions wrote must always load, and do what they did then. Never write these again.

use loomvm::{Module, Tier};
use loomvm_spec::{Op, ScalarOp};
use loomvm_tests::{loomvm, plugin, root};
use std::collections::HashSet;

const VERSION_1: &str = "tests/stored/version_1.lbc";

#[test]
fn the_file_of_version_1_has_every_op_of_that_version() {
    let module = Module::from_file(root().join(VERSION_1)).unwrap();
    let bodies = module.bytecode().functions.values().filter_map(|function| function.body.as_ref());
    let ops: Vec<Op> =
        bodies.flat_map(|body| body.blocks.values()).flat_map(|data| &data.insts).map(|inst| inst.op).collect();
    let codes: HashSet<u16> = ops.iter().map(|op| op.code()).collect();
    assert_eq!(
        (1..=9).chain(20..=27).chain(40..=53).filter(|code| !codes.contains(code)).collect::<Vec<u16>>(),
        [0u16; 0]
    );
    assert_eq!(
        ScalarOp::ALL.iter().filter(|&&op| !ops.contains(&Op::Scalar(op))).collect::<Vec<_>>(),
        [&ScalarOp::Add; 0]
    );
}

/// Each line of the `.txt` file is an entry, and the lines that the version printed for it.
#[test]
fn the_file_of_version_1_prints_what_it_did() {
    let (recorded, lifetime) =
        (std::fs::read_to_string(root().join(VERSION_1).with_extension("txt")).unwrap(), plugin("loomvm_lifetime"));
    for ((entry, expected), tier) in
        recorded.lines().filter_map(|line| line.split_once(": ")).zip(Tier::AVAILABLE.iter().cycle())
    {
        let ran = loomvm([
            "run",
            VERSION_1,
            "--entry",
            entry,
            "--tier",
            tier.name(),
            "--provider",
            lifetime.to_str().unwrap(),
        ]);
        assert_eq!(ran.stdout.lines().collect::<Vec<_>>().join(" | "), expected, "{entry}: {}", ran.stderr);
    }
}
