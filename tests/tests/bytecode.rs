//! `.lbc` files are untrusted: each broken rule is refused, and no byte sequence does harm.

use loomvm::{Engine, Limits, Module};
use loomvm_lowering::bytecode::{self, Body, Edge};
use loomvm_lowering::lbc;
use loomvm_spec::ids::Block;
use loomvm_spec::{Op, Ty};
use loomvm_tests::probe::{self, live};

const SOURCE: &str = r#"type.decl import("probe", "cell") @Cell
func.decl import("probe", "cell") @cell(i64) -> (ref<@Cell>)
func.decl import("probe", "get") @get(ptr<@Cell>) -> (i64)
func.def public @main() -> (ptr<@Cell>, i64) {
  %one = scalar.constant 1 : i64
  %size = index.constant 16 : offset
  %at = index.constant 3 : offset
  %bytes = buffer.alloca<private> align(8) %size : buffer
  %owner = func.call @cell(%one) : (i64) -> (ref<@Cell>)
  %pointer = ref.borrow %owner : ref<@Cell> -> ptr<@Cell>
  ref.release %owner : ref<@Cell>
  cfg.br ^next(%one: i64)
^next(%count: i64):
  %value = func.call @get(%pointer) : (ptr<@Cell>) -> (i64)
  %sum = scalar.addi %count, %value : i64
  %byte = scalar.trunci %sum : i64 to i32
  buffer.store.i8 %byte, %bytes[%at]
  %five = scalar.constant 5 : i64
  %is_done = scalar.cmpi sge, %sum, %five : i64
  cfg.cond_br %is_done, ^done, ^again
^again:
  cfg.br ^next(%sum: i64)
^done:
  func.return %pointer, %sum : ptr<@Cell>, i64
}"#;

fn sample() -> bytecode::Module {
    Module::from_source("sample.loom", SOURCE).unwrap().bytecode().clone()
}

fn refusal(change: impl FnOnce(&mut Body)) -> String {
    let mut module = sample();
    change(module.functions.values_mut().find_map(|function| function.body.as_mut()).unwrap());
    Module::from_bytes(&lbc::write(&module)).unwrap_err().to_string()
}

/// The `nth` op of this kind, as a block and a position.
fn find(body: &Body, op: Op, nth: usize) -> (Block, usize) {
    let all = body.blocks.iter().flat_map(|(block, data)| {
        data.insts.iter().enumerate().map(move |(position, inst)| (block, position, inst.op))
    });
    all.filter(|found| found.2 == op).map(|found| (found.0, found.1)).nth(nth).unwrap()
}

fn replace(op: Op, nth: usize, by: Op) -> impl FnOnce(&mut Body) {
    move |body| {
        let (block, position) = find(body, op, nth);
        body.blocks[block].insts[position].op = by;
    }
}

#[test]
fn each_broken_rule_is_refused_with_its_place() {
    let release = |times: usize| {
        move |body: &mut Body| {
            let (block, position) = find(body, Op::Release, 0);
            let inst = body.blocks[block].insts.remove(position);
            body.blocks[block].insts.extend(vec![inst; times]);
        }
    };
    let jump = |edge: fn(&Edge) -> Edge| {
        move |body: &mut Body| {
            let first = &mut body.blocks[Block::from_u32(0)].terminator.edges[0];
            *first = edge(first);
        }
    };
    let scalar_as_handle = |body: &mut Body| {
        let (block, position) = find(body, Op::Release, 0);
        body.blocks[block].insts[position].args[0] = body.blocks[block].insts[0].results[0];
    };
    let refusals = [
        (refusal(release(2)), "DOMINANCE/002: @main at sample.loom:11:3"),
        (refusal(release(0)), "DOMINANCE/014"),
        (refusal(replace(Op::Protect, 0, Op::Move)), "neither protected nor covered"),
        (refusal(replace(Op::Protect, 1, Op::Move)), "returned without protection"),
        (refusal(replace(Op::Protect, 0, Op::Copy)), "DOMINANCE/020"),
        (refusal(replace(Op::Alloca(8), 0, Op::Alloca(3))), "TYPE/001"),
        (refusal(scalar_as_handle), "`release` has the wrong operands"),
        (refusal(jump(|edge| Edge::new(Block::from_u32(99), &edge.args))), "to no block"),
        (refusal(jump(|edge| Edge::new(edge.target, &[]))), "wrong operands or edges"),
        (refusal(|body| body.blocks[Block::from_u32(0)].insts.reverse()), "no definition dominates"),
        (refusal(|body| _ = body.new_value(Ty::Covered)), "expected a type"),
    ];
    for (message, part) in refusals {
        assert!(message.contains(part), "{part} in {message}");
    }
}

#[test]
fn damage_and_newer_versions_are_named() {
    let bytes = lbc::write(&sample());
    assert_eq!(bytes, lbc::write(&sample()));
    assert!((0..bytes.len()).all(|length| Module::from_bytes(&bytes[..length]).is_err()));
    let changed = |position: usize| {
        let mut bytes = bytes.clone();
        bytes[position] += 1;
        Module::from_bytes(&bytes).unwrap_err().to_string()
    };
    assert!(
        changed(8).contains(&format!("format version {}", lbc::FORMAT_VERSION + 1))
            && changed(8).contains("newer loomvm")
    );
    assert!(changed(30).contains("damaged"));
}

#[test]
fn a_mutant_that_the_verifier_accepts_runs_safely_in_every_tier() {
    let (original, mut accepted) = (lbc::write(&sample()), 0);
    for mut rng in loomvm_tests::seeds(0..3000).map(fastrand::Rng::with_seed) {
        let mut bytes = original.clone();
        for _ in 0..rng.usize(1..3) {
            let position = rng.usize(16..bytes.len());
            bytes[position] =
                if rng.bool() { rng.u8(..60) } else { bytes[position].wrapping_add(rng.u8(..3)).wrapping_sub(1) };
        }
        lbc::seal(&mut bytes);
        let Ok(module) = Module::from_bytes(&bytes) else { continue };
        accepted += 1;
        let outcomes = loomvm::Tier::AVAILABLE.iter().map(|&tier| {
            let engine = Engine::with_settings(tier);
            engine.register(probe::provider()).unwrap();
            let limits = Limits { fuel: Some(2000), max_memory: Some(1 << 20), ..Limits::default() };
            let results = engine.link(&module).and_then(|program| program.process_with(&limits)?.call("main", &mut []));
            // One cell has a finalizer that panics, which the host would be told of in the same way.
            let texts = results.map(|results| {
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    results.into_iter().map(|result| result.to_string()).collect::<Vec<_>>()
                }))
                .ok()
            });
            texts.map_err(|error| error.kind())
        });
        let outcomes: Vec<_> = outcomes.collect();
        assert!(
            outcomes.iter().all(|outcome| *outcome == outcomes[0]) && live() == 0,
            "{outcomes:?} of {:?}",
            module.bytecode()
        );
    }
    assert!(accepted > 100, "only {accepted} mutants ran");
}
