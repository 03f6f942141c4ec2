//! The last steps before selection: safepoints, blocks for the moves on edges, and the order of blocks.

use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use loomvm_lowering::analysis::Cfg;
use loomvm_lowering::bytecode::{Body, Edge, Exit, Hints, Inst, Values};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::edit::entry_counts;
use loomvm_lowering::opt::loops::Loops;
use loomvm_spec::ids::{Block, Loc};
use loomvm_spec::{Op, Ty};

/// Makes each cycle spend a reduction at its head, unless that has a `spend` already.
pub fn spend_in_cycles(body: &mut Body) {
    let (cfg, defs) = (Cfg::new(body), Defs::new(body));
    for &block in cfg.order() {
        let insts = &mut body.blocks[block].insts;
        let is_paid = insts.iter().any(|inst| inst.op == Op::Spend);
        insts.retain(|inst| inst.op != Op::Spend || defs.constant(inst.args[0]) != Some(0));
        if !is_paid && cfg.predecessors(block).iter().any(|&from| cfg.is_retreating(from, block)) {
            let (one, loc) = (body.new_value(Ty::I64), start_of(body, block));
            let spend = [Inst::new(Op::Const(1), &[], &[one], loc), Inst::new(Op::Spend, &[one], &[], loc)];
            body.blocks[block].insts.splice(0..0, spend);
        }
    }
}

/// The location of a loop's safepoint: as in the interpreter, that of the first op of its head.
pub fn start_of(body: &Body, head: Block) -> Loc {
    body.blocks[head].first_loc()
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
        Self { cold: cold_blocks(body, &loops), loops }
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

/// The blocks that make a `cold` call, that only lead to such blocks or to a trap, or that are in a cold copy.
pub fn cold_blocks(body: &Body, loops: &Loops) -> EntitySet<Block> {
    let (mut cold, order) = (EntitySet::new(), &loops.cfg.order()[1..]);
    let has_hint = |block: Block, on_call: bool| {
        let mut hinted = body.blocks[block].insts.iter().filter(|inst| inst.hints.contains(Hints::COLD));
        hinted.any(|inst| matches!(inst.op, Op::Call(_) | Op::CallImport(_)) == on_call)
    };
    for &block in order {
        let mut earlier = loops.cfg.predecessors(block).iter().filter(|&&from| !loops.cfg.is_retreating(from, block));
        if has_hint(block, false) || earlier.all(|&from| cold.contains(from)) {
            cold.insert(block);
        }
    }
    for &block in order.iter().rev() {
        let is_doomed = loops.cfg.successors(block).iter().all(|&target| cold.contains(target));
        if has_hint(block, true) || is_doomed && !body.blocks[block].terminator.exit.leaves() {
            cold.insert(block);
        }
    }
    cold
}

fn split_critical_edges(body: &mut Body) {
    // Equal edges first share a block, so that their constants are loaded in one place.
    let mut shared = HashMap::new();
    let mut is_repeated = HashMap::with_capacity(body.blocks.len());
    for edge in body.blocks.values().flat_map(|block| &block.terminator.edges).filter(|edge| !edge.args.is_empty()) {
        is_repeated
            .entry((edge.target, Values::from_slice(&edge.args)))
            .and_modify(|again| *again = true)
            .or_insert(false);
    }
    split_edges(body, |body, block, position, edge| {
        let key = (edge.target, edge.args);
        (edge.target > block && is_repeated.get(&key) == Some(&true))
            .then(|| *shared.entry(key).or_insert_with(|| body.split_edge(block, position)))
    });

    let (entries, mut shared) = (entry_counts(body), HashMap::new());
    split_edges(body, |body, block, position, edge| {
        let is_critical = entries[edge.target] > 1 || !edge.args.is_empty();
        // Equal cases of a switch share a block, but a branch needs two.
        is_critical.then(|| match body.blocks[block].terminator.exit {
            Exit::Switch(_) => {
                *shared.entry((block, edge.target, edge.args)).or_insert_with(|| body.split_edge(block, position))
            }
            _ => body.split_edge(block, position),
        })
    });
}

/// Leads each edge of a branch or switch to the block that `middle` gives, if any.
fn split_edges(body: &mut Body, mut middle: impl FnMut(&mut Body, Block, usize, Edge) -> Option<Block>) {
    for block in body.blocks.keys() {
        let terminator = &body.blocks[block].terminator;
        for position in 0..if terminator.exit == Exit::Jump { 0 } else { terminator.edges.len() } {
            if let Some(middle) = middle(body, block, position, body.blocks[block].terminator.edges[position].clone()) {
                body.blocks[block].terminator.edges[position] = Edge::new(middle, &[]);
            }
        }
    }
}
