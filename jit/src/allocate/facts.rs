//! What is known about virtual registers before any is placed. Positions count instructions.

use super::{Graph, Operand, PReg, VReg};
use crate::middle::Layout;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::analysis::{Liveness, Numbering};
use loomvm_lowering::opt::edit::table;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::sets::Set;
use smallvec::SmallVec;
use std::ops::Range;

/// Added to a distance for each loop that must end first.
pub const LOOP_EXIT: u32 = 1 << 24;
/// Added to the distance of a use that may as well read memory.
const FROM_MEMORY: u32 = 1 << 12;
/// Uses that are further out than this many loops are all just far.
const LOOP_LEVELS: usize = 4;

#[derive(Default)]
pub struct About {
    pub defined: u32,
    /// Its last use; zero if it has none.
    pub last: u32,
    pub is_block_local: bool,
    /// Its uses outside cold blocks, each with whether it needs a register.
    uses: SmallVec<[(u32, bool); 4]>,
    /// The parameter that it is passed to, or the result that overwrites it.
    pub becomes: Option<VReg>,
    /// Where a use wants it.
    pub wish: Option<PReg>,
}

/// A loop's positions and blocks.
pub struct Loop {
    pub span: Range<u32>,
    pub head: usize,
    parent: Option<usize>,
}

pub struct Facts {
    pub about: Vec<About>,
    pub first_operands: Vec<usize>,
    /// For each operand, whether its value is dead after the instruction.
    pub dies: Vec<bool>,
    pub loops: Vec<Loop>,
    /// The innermost loop of each block.
    pub loop_of: Vec<Option<usize>>,
    liveness: Liveness,
    live_in: Vec<Set>,
}

pub fn as_value(vreg: VReg) -> Value {
    Value::from_u32(vreg.index() as u32)
}

/// Of values in the order of their positions, those at `insts`.
fn within<'a>(values: &'a [(u32, Value)], insts: &Range<usize>) -> impl Iterator<Item = Value> + use<'a> {
    let [start, end] = [insts.start, insts.end].map(|inst| values.partition_point(|each| (each.0 as usize) < inst));
    values[start..end].iter().map(|each| each.1)
}

impl Facts {
    pub fn new<K>(graph: &Graph<K>, layout: &Layout) -> Self {
        let (about, exposed) = describe(graph);
        let mut numbers: SecondaryMap<Block, usize> = table(graph.blocks.len());
        layout.order().iter().enumerate().for_each(|(number, &block)| numbers[block] = number);
        let shared = about.iter().zip(0..).filter(|(about, _)| !about.is_block_local && about.last > 0);
        let mut shared: Vec<(u32, Value)> =
            shared.map(|(about, index)| (about.defined, Value::from_u32(index))).collect();
        shared.sort_unstable();
        let insts = |block: Block| &graph.blocks[numbers[block]].insts;
        let liveness = Liveness::of_blocks(
            &layout.loops.cfg,
            Numbering::new(shared.iter().map(|each| each.1).collect()),
            |block| within(&exposed, insts(block)),
            |block| within(&shared, insts(block)),
        );
        let span = |id: usize| {
            let (head, count) = (numbers[layout.loops.all[id].header], layout.loops.blocks(id).len());
            let span = graph.blocks[head].insts.start as u32..graph.blocks[head + count - 1].insts.end as u32;
            Loop { span, head, parent: layout.loops.all[id].parent }
        };
        let counts = graph.insts.iter().scan(0, |total, inst| {
            *total += inst.operands.len();
            Some(*total)
        });
        let mut facts = Self {
            first_operands: [0].into_iter().chain(counts).collect(),
            dies: Vec::new(),
            loops: (0..layout.loops.all.len()).map(span).collect(),
            loop_of: layout.order().iter().map(|&block| layout.loops.innermost(block)).collect(),
            live_in: layout.order().iter().map(|&block| liveness.live_in(block)).collect(),
            about,
            liveness,
        };
        facts.find_deaths(graph, layout);
        facts
    }

    fn find_deaths<K>(&mut self, graph: &Graph<K>, layout: &Layout) {
        self.dies = vec![false; self.first_operands[graph.insts.len()]];
        // For each value, the last block in which the backward walk has met a use.
        let mut met = vec![usize::MAX; graph.registers];
        for (number, block) in graph.blocks.iter().enumerate() {
            let live_out = self.liveness.live_out(&layout.loops.cfg, layout.order()[number]);
            block.args.iter().for_each(|arg| met[arg.index()] = number);
            for position in block.insts.clone().rev() {
                let operands = &graph.insts[position].operands[..];
                for (dies, operand) in self.dies[self.first_operands[position]..].iter_mut().zip(operands) {
                    *dies = met[operand.vreg().index()] != number
                        && !self.liveness.contains(live_out, as_value(operand.vreg()));
                }
                operands.iter().for_each(|operand| met[operand.vreg().index()] = number);
                if let [Operand::Overwrite(result), Operand::Use(source), ..] = operands[..]
                    && self.dies[self.first_operands[position] + 1]
                {
                    self.about[source.index()].becomes.get_or_insert(result);
                }
            }
        }
    }

    pub fn is_live_in(&self, block: usize, vreg: VReg) -> bool {
        self.liveness.contains(self.live_in[block], as_value(vreg))
    }

    /// Roughly how soon `vreg` is needed again, from `position` in `block` on.
    pub fn distance(&self, vreg: VReg, block: usize, position: usize) -> u32 {
        let (About { defined, uses, .. }, position) = (&self.about[vreg.index()], position as u32);
        let first_from = |start: u32| uses.get(uses.partition_point(|each| each.0 < start)).copied();
        let cost = |distance: u32, needs_register: bool| {
            distance.min(LOOP_EXIT / 2) + if needs_register { 0 } else { FROM_MEMORY }
        };
        let (next, mut exits) = (first_from(position), 0);
        for id in std::iter::successors(self.loop_of[block], |&id| self.loops[id].parent).take(LOOP_LEVELS) {
            let span = &self.loops[id].span;
            if next.is_some_and(|next| next.0 < span.end) {
                break;
            }
            if let Some((again, needs_register)) =
                first_from(span.start).filter(|again| again.0 < span.end && *defined < span.start)
            {
                return exits + cost(span.end - position + (again - span.start), needs_register);
            }
            exits += LOOP_EXIT;
        }
        next.map_or(u32::MAX, |(next, needs_register)| exits + cost(next - position, needs_register))
    }
}

/// Also gives each use of a value from another block, after its position.
fn describe<K>(graph: &Graph<K>) -> (Vec<About>, Vec<(u32, Value)>) {
    let mut about: Vec<About> = std::iter::repeat_with(About::default).take(graph.registers).collect();
    let mut exposed = Vec::with_capacity(graph.insts.len());
    for (number, block) in graph.blocks.iter().enumerate() {
        let (start, end) = (block.insts.start as u32, block.insts.end as u32 - 1);
        let define = |about: &mut About, position: u32| (about.defined, about.is_block_local) = (position, true);
        let mut read = |vreg: VReg, about: &mut About, position: u32, needs_register: bool| {
            about.last = position;
            if about.defined < start {
                about.is_block_local = false;
                exposed.push((position, as_value(vreg)));
            }
            if !block.is_cold {
                about.uses.push((position, needs_register));
            }
        };
        block.params.iter().for_each(|param| define(&mut about[param.index()], start));
        for position in start..=end {
            for &operand in &graph.insts[position as usize].operands {
                let about = &mut about[operand.vreg().index()];
                match operand {
                    Operand::Use(vreg) | Operand::Any(vreg) => {
                        read(vreg, about, position, matches!(operand, Operand::Use(_)))
                    }
                    Operand::FixedUse(vreg, register) => {
                        about.wish.get_or_insert(register);
                        read(vreg, about, position, true);
                    }
                    _ => define(about, position),
                }
            }
        }
        for (position, arg) in block.args.iter().enumerate() {
            let (about, target) = (&mut about[arg.index()], block.successors[0]);
            read(*arg, about, end, true);
            let param = graph.blocks[target].params[position];
            if param != *arg && (target <= number || about.becomes.is_none()) {
                about.becomes = Some(param);
            }
        }
    }
    (about, exposed)
}
