//! Shortens what a loop carries from trip to trip: `(carried + a) + b` becomes `carried + (a + b)`.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::opt::edit::use_counts;
use loomvm_spec::Op;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::Value;

/// One bit for each of a loop's first variables.
type Variables = u64;

/// Reassociates within each loop of one block.
pub fn shorten(body: &mut Body) {
    let mut uses = None;
    for block in body.blocks.keys() {
        let Some(back) = body.blocks[block].terminator.edges.iter().find(|edge| edge.target == block) else { continue };
        let is_associative = |inst: &&Inst| matches!(inst.op, Op::Scalar(op) if associates(op));
        if body.blocks[block].insts.iter().filter(is_associative).count() < 2 {
            continue;
        }
        let bits = || (0..Variables::BITS).map(|bit| 1 << bit);
        let mut feeds: HashMap<Value, Variables> = HashMap::new();
        back.args.iter().zip(bits()).for_each(|(&next, bit)| *feeds.entry(next).or_default() |= bit);
        for inst in body.blocks[block].insts.iter().rev() {
            let fed = inst.results.iter().filter_map(|result| feeds.get(result)).fold(0, |all, some| all | some);
            inst.args.iter().for_each(|&arg| *feeds.entry(arg).or_default() |= fed);
        }
        let reads = body.blocks[block].params.iter().copied().zip(bits()).collect();
        let mut chains =
            Chains { uses: uses.get_or_insert_with(|| use_counts(body)), feeds, reads, defs: HashMap::new() };
        for inst in std::mem::take(&mut body.blocks[block].insts) {
            let insts = chains.regroup(body, inst);
            insts.iter().for_each(|inst| chains.record(inst));
            body.blocks[block].insts.extend(insts);
        }
    }
}

fn associates(op: ScalarOp) -> bool {
    matches!(op, Add | And | Or | Xor | MinS | MaxS | MinU | MaxU)
}

struct Chains<'a> {
    uses: &'a SecondaryMap<Value, u32>,
    /// The variables whose next values depend on each value, and those that it depends on.
    feeds: HashMap<Value, Variables>,
    reads: HashMap<Value, Variables>,
    defs: HashMap<Value, Inst>,
}

impl Chains<'_> {
    fn record(&mut self, inst: &Inst) {
        let reads = inst.args.iter().filter_map(|arg| self.reads.get(arg)).fold(0, |all, some| all | some);
        for &result in &inst.results {
            self.reads.insert(result, reads);
            self.defs.insert(result, inst.clone());
        }
    }

    fn regroup(&self, body: &mut Body, inst: Inst) -> Vec<Inst> {
        let Some([late, a, b]) = self.operands(&inst) else { return vec![inst] };
        let early = body.new_value(body.types[late]);
        vec![
            Inst::new(inst.op, &[a, b], &[early], inst.loc),
            Inst::new(inst.op, &[late, early], &inst.results, inst.loc),
        ]
    }

    /// The three operands of this op and the same one before it, if only the first is on a cycle.
    fn operands(&self, inst: &Inst) -> Option<[Value; 3]> {
        matches!(inst.op, Op::Scalar(op) if associates(op)).then_some(())?;
        let fed = *self.feeds.get(&inst.results[0])?;
        let split = |args: &[Value]| match [0, 1]
            .map(|side| self.reads.get(&args[side]).is_some_and(|reads| reads & fed != 0))
        {
            [true, false] => Some((args[0], args[1])),
            [false, true] => Some((args[1], args[0])),
            _ => None,
        };
        let (inner, b) = split(&inst.args)?;
        let (late, a) = split(&self.defs.get(&inner).filter(|def| def.op == inst.op && self.uses[inner] == 1)?.args)?;
        Some([late, a, b])
    }
}
