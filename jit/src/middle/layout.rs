//! The last steps before selection: safepoints, blocks for the moves on edges, and the order of blocks.

use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashMap;
use loomvm_lowering::analysis::Cfg;
use loomvm_lowering::bytecode::{Body, Exit, Hints, Inst};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::loops::Loops;
use loomvm_spec::ids::Block;
use loomvm_spec::{Op, Ty};

/// Makes each cycle spend a reduction at its head, unless that has a `spend` already.
pub fn spend_in_cycles(body: &mut Body) {
    let (cfg, defs) = (Cfg::new(body), Defs::new(body));
    for &block in cfg.order() {
        let insts = &mut body.blocks[block].insts;
        let is_paid = insts.iter().any(|inst| inst.op == Op::Spend);
        insts.retain(|inst| inst.op != Op::Spend || defs.constant(inst.args[0]) != Some(0));
        if !is_paid && cfg.predecessors(block).iter().any(|&from| cfg.is_retreating(from, block)) {
            let (one, loc) = (body.new_value(Ty::I64), body.blocks[block].terminator.loc);
            let spend = [Inst::new(Op::Const(1), &[], &[one], loc), Inst::new(Op::Spend, &[one], &[], loc)];
            body.blocks[block].insts.splice(0..0, spend);
        }
    }
}

/// The blocks of a body in which only jumps pass arguments or lead to joins.
pub struct Layout {
    /// The graph and its loops.
    pub loops: Loops,
    /// The blocks that are expected to run rarely.
    pub cold: EntitySet<Block>,
}

impl Layout {
    pub fn new(body: &mut Body) -> Self {
        split_critical_edges(body);
        let loops = Loops::new(body);
        let mut cold = EntitySet::new();
        for &block in loops.cfg.order()[1..].iter().rev() {
            let data = &body.blocks[block];
            let successors = loops.cfg.successors(block);
            if matches!(data.terminator.exit, Exit::Trap(_))
                || data.insts.iter().any(|inst| inst.hints.contains(Hints::COLD))
                || !successors.is_empty() && successors.iter().all(|&target| cold.contains(target))
            {
                cold.insert(block);
            }
        }
        Self { loops, cold }
    }

    /// Each block after those that dominate it, with each loop in one piece.
    pub fn order(&self) -> &[Block] {
        self.loops.nested_order()
    }

    /// Whether `block` starts an innermost loop.
    pub fn is_hot_head(&self, block: Block) -> bool {
        let innermost = self.loops.innermost(block).map(|id| &self.loops.all[id]);
        innermost.is_some_and(|each| each.is_innermost && each.header == block)
    }
}

fn split_critical_edges(body: &mut Body) {
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::new();
    for edge in body.blocks.values().flat_map(|block| &block.terminator.edges) {
        entries[edge.target] += 1;
    }
    for block in body.blocks.keys() {
        if body.blocks[block].terminator.exit == Exit::Jump {
            continue;
        }
        // Equal cases of a switch share one block.
        let mut shared = HashMap::new();
        let may_share = body.blocks[block].terminator.exit != Exit::Branch;
        for position in 0..body.blocks[block].terminator.edges.len() {
            let edge = body.blocks[block].terminator.edges[position].clone();
            if entries[edge.target] > 1 || !edge.args.is_empty() {
                let key = (edge.target, edge.args, if may_share { 0 } else { position });
                let middle = *shared.entry(key).or_insert_with(|| body.split_edge(block, position));
                let edge = &mut body.blocks[block].terminator.edges[position];
                edge.target = middle;
                edge.args.clear();
            }
        }
    }
}
