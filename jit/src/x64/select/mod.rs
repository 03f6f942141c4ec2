//! Instruction selection.
//!
//! It runs backward, so an op whose users have all absorbed it, into an address or a comparison, is
//! known to be unneeded when its turn comes. Constants are made anew at each use.
//!
//! In a register, an `i1` is 0 or 1, and what lies above any other value is unspecified unless
//! [`Upper`] says otherwise.

mod calls;
mod control;
mod float;
mod forms;
mod int;
mod memory;
mod scalar;
mod terms;
mod upper;

use super::inst::{Address, Function, Kind};
use super::opcodes::Alu;
use crate::allocate::{BasicBlock, Graph, Operand, RegClass, VReg};
use crate::middle::Layout;
use crate::middle::vector::VectorLoop;
use crate::{Cpu, Jit, Unit};
use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashMap;
use loomvm_lowering::analysis::Roots;
use loomvm_lowering::bytecode::{Body, Hints, Inst, Module};
use loomvm_lowering::opt::edit::{homes, table, use_counts};
use loomvm_lowering::opt::{Def, Defs};
use loomvm_spec::frame::Runtime;
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::sets::Set;
use loomvm_spec::types::PROTECTED_BIT;
use loomvm_spec::{Effect, Op, Scalar, ScalarOp, Ty};
use upper::Upper;

struct Selector<'a> {
    jit: &'a Jit,
    unit: &'a Unit<'a>,
    body: &'a Body,
    vectors: &'a [VectorLoop],
    roots: &'a Roots,
    runtime: &'a dyn Runtime,
    is_v3: bool,
    defs: Defs,
    uses: SecondaryMap<Value, u32>,
    homes: SecondaryMap<Value, Block>,
    upper: SecondaryMap<Value, Upper>,
    /// The values that some instruction reads from a register.
    needed: EntitySet<Value>,
    /// For a load, the stretch of code that it is in: one in which memory does not change.
    stretches: SecondaryMap<Value, u32>,
    stretch: u32,
    block: Block,
    loc: Loc,
    held: Set,
    /// Whether the runtime's code for the current op reads and changes the reductions.
    spends: bool,
    pool: HashMap<u64, u32>,
    function: Function,
}

pub fn select(
    jit: &Jit,
    module: &Module,
    unit: &Unit<'_>,
    layout: &Layout,
    vectors: &[VectorLoop],
    roots: &Roots,
    runtime: &dyn Runtime,
) -> Function {
    let body = &unit.body;
    let defs = Defs::new(body);
    let first_root = calls::fixed_slots(module, unit);
    let mut selector = Selector {
        jit,
        unit,
        body,
        vectors,
        roots,
        runtime,
        is_v3: jit.cpu >= Cpu::V3,
        uses: use_counts(body),
        homes: homes(body),
        upper: upper::analyze(body, layout.order(), &defs),
        defs,
        needed: EntitySet::with_capacity(body.types.len()),
        stretches: table(body.types.len()),
        stretch: 0,
        block: body.entry(),
        loc: Loc::from_u32(0),
        held: Set::EMPTY,
        spends: false,
        pool: HashMap::new(),
        function: Function {
            graph: Graph {
                insts: Vec::with_capacity(2 * (body.insts().count() + body.blocks.len())),
                blocks: Vec::new(),
                registers: body.types.len(),
                terms: body.types.keys().filter(|&value| body.types[value] == Ty::Term).collect(),
            },
            pool: Vec::new(),
            outgoing_slots: 0,
            is_marked: runtime.constants().is_some(),
            first_root,
            first_spill: first_root + roots.numbering.values().len() as u32,
        },
    };
    let mut numbers = table(body.blocks.len());
    layout.order().iter().enumerate().for_each(|(number, &block)| numbers[block] = number);
    let mut blocks: Vec<BasicBlock> =
        layout.order().iter().rev().map(|&block| selector.block(block, &numbers)).collect();
    let mut function = selector.function;
    function.graph.insts.reverse();
    blocks.reverse();
    for (number, &block) in layout.order().iter().enumerate() {
        let data = &mut blocks[number];
        data.insts = function.graph.insts.len() - data.insts.end..function.graph.insts.len() - data.insts.start;
        data.is_cold = layout.cold.contains(block);
        data.is_aligned = layout.is_hot_head(block) && !data.is_cold;
        for position in 0..data.successors.len() {
            let successor = blocks[number].successors[position];
            blocks[successor].predecessors.push(number);
        }
    }
    function.graph.blocks = blocks;
    function
}

fn class(ty: Ty) -> RegClass {
    if matches!(ty, Ty::F32 | Ty::F64) { RegClass::Float } else { RegClass::Int }
}

fn changes_memory(inst: &Inst) -> bool {
    matches!(inst.op.effect(), Effect::WritesMemory | Effect::Unknown)
}

impl Selector<'_> {
    /// Appends the instructions of `block`, last first.
    fn block(&mut self, block: Block, numbers: &SecondaryMap<Block, usize>) -> BasicBlock {
        let (data, start) = (&self.body.blocks[block], self.function.graph.insts.len());
        self.block = block;
        let mut stretch = self.stretch + 1;
        let first_stretch = stretch;
        for inst in data.insts.iter().rev() {
            stretch += u32::from(changes_memory(inst));
            if matches!(inst.op, Op::LoadAt | Op::Field) && !inst.hints.contains(Hints::VOLATILE) {
                self.stretches[inst.results[0]] = stretch;
            }
        }
        self.stretch = first_stretch;
        let mut machine = BasicBlock::default();
        self.step(data.terminator.loc, data.insts.len(), |this| {
            this.terminator(&data.terminator, numbers, &mut machine)
        });
        for (position, inst) in data.insts.iter().enumerate().rev() {
            self.stretch += u32::from(changes_memory(inst));
            if self.is_needed(inst) {
                self.step(inst.loc, position, |this| {
                    this.inst(inst);
                    this.store_roots(&inst.results);
                });
            }
        }
        self.step(self.loc, 0, |this| {
            if block == this.body.entry() {
                this.arguments(&data.params);
            } else {
                machine.params = data.params.iter().map(|&param| this.result(param)).collect();
            }
            this.store_roots(&data.params);
        });
        BasicBlock { insts: start..self.function.graph.insts.len(), ..machine }
    }

    /// Lets `select` append instructions first to last, and turns them round.
    fn step(&mut self, loc: Loc, position: usize, select: impl FnOnce(&mut Self)) {
        let start = self.function.graph.insts.len();
        (self.loc, self.held) = (loc, self.roots.during(self.block, position));
        select(self);
        self.function.graph.insts[start..].reverse();
    }

    fn is_needed(&self, inst: &Inst) -> bool {
        let is_silent =
            matches!(inst.op.effect(), Effect::Pure | Effect::Guarded | Effect::ReadsGlobal) || inst.op == Op::LoadAt;
        !is_silent
            || inst.op == Op::LoadAt && inst.hints.contains(Hints::VOLATILE)
            || inst.results.iter().any(|&result| self.needed.contains(result) || self.body.types[result].is_linear())
    }

    /// Puts each new root where site records say that it is.
    fn store_roots(&mut self, values: &[Value]) {
        for &value in values {
            if let Some(root) = self.roots.numbering.get(value) {
                self.store(Address::Frame(self.function.first_root + root), value, Scalar::I64);
            }
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let arg = |position: usize| inst.args[position];
        let result = || inst.results[0];
        self.spends = inst.op.is_on_terms() || self.body.allocates(inst);
        match inst.op {
            // These are made where they are used.
            Op::Const(_) | Op::Null | Op::Data(_) => {}
            Op::Lookup(_) | Op::Move | Op::Load | Op::Store => unreachable!("`{}` is expanded earlier", inst.op.name()),
            Op::StoreIf => unreachable!("only the interpreter is given `store_if`"),
            Op::Scalar(op) => self.scalar(op, inst),
            Op::Select => self.select(result(), arg(0), arg(1), arg(2)),
            Op::Require(trap) => {
                let holds = self.condition(arg(0));
                self.push(Kind::Guard(holds.negated(), trap), []);
            }
            Op::Call(_) | Op::Try(_) | Op::Apply => self.call(inst),
            Op::Retain => {
                let buffer = self.reg(arg(0));
                self.push(Kind::Retain(Ty::HeldBuffer), [Operand::Use(buffer)]);
            }
            Op::TakeOver => {}
            Op::Term(_)
            | Op::Builtin(_)
            | Op::Read(_)
            | Op::Append(_)
            | Op::RecordGet(_)
            | Op::RecordWith(_)
            | Op::BoxObject => {
                self.service(inst, Scalar::I64, Scalar::I64);
            }
            Op::UnboxObject => self.service(inst, Scalar::I64, Scalar::I64),
            Op::Literal(_)
            | Op::Tuple
            | Op::Record(_)
            | Op::Fun(_)
            | Op::Construct(_)
            | Op::Take(_)
            | Op::Skip(_)
            | Op::IsSkipDue
            | Op::Is(_)
            | Op::RecordIs(_)
            | Op::HasHeader(_)
            | Op::Runs(_) => unreachable!("`{}` is expanded earlier", inst.op.name()),
            Op::TermWord
            | Op::WordTerm
            | Op::SameWord
            | Op::Field
            | Op::SetField
            | Op::IsYoung
            | Op::LoadBits
            | Op::SwapBytes
            | Op::Overflows(_)
            | Op::Peek(_)
            | Op::Reserve(_)
            | Op::Initialize(_)
            | Op::Poll
            | Op::Rarely => self.term_inst(inst),
            Op::CallImport(import) => self.call_import(import, inst),
            Op::GlobalLoad(global) => self.load_global(result(), global),
            Op::GlobalStore(global) => self.store_global(arg(0), global),
            Op::Borrow if self.body.types[arg(0)].is_pointer() => self.unprotected(self.result(result()), arg(0)),
            Op::Borrow => {}
            Op::Protect => {
                let pointer = self.reg(arg(0));
                self.push(Kind::Protect, [Operand::Overwrite(self.result(result())), Operand::Use(pointer)]);
            }
            Op::Copy => {
                let handle = self.reg(arg(0));
                self.push(Kind::Retain(self.body.types[result()]), [Operand::Use(handle)]);
            }
            Op::Release => self.release(arg(0)),
            Op::IsNull | Op::Same => self.truth(result()),
            Op::Length | Op::Base | Op::WritableLength => self.buffer_field(result(), inst.op, arg(0)),
            Op::CheckIndex(ignored_bits) => {
                self.check_index(arg(0), arg(1), inst.args.get(2).copied(), ignored_bits as u8)
            }
            Op::LoadAt => self.load_element(result(), arg(1), arg(2)),
            Op::StoreAt => self.store_element(arg(1), arg(2), arg(3)),
            Op::MulHighS | Op::MulHighU => self.high_product(result(), arg(0), arg(1), inst.op == Op::MulHighS),
            Op::VectorLoop(number) => self.vector_loop(&self.vectors[number as usize], inst),
            Op::Pick(table) => self.pick(result(), arg(0), &self.body.keys[table]),
            Op::Spend => {
                let amount = self.immediate(arg(0));
                let operand = amount.is_none().then(|| Operand::Any(self.reg(arg(0))));
                self.push(Kind::Spend(amount), operand);
            }
            Op::Alloca(_) | Op::CopyBytes | Op::CompareBytes | Op::SameAddress | Op::Fence => {
                self.service(inst, Scalar::I64, Scalar::I64);
            }
            Op::Fill | Op::AtomicLoad | Op::AtomicSwap | Op::AtomicUpdate(_) | Op::AtomicCompareSwap => {
                let element = self.scalar_of(if inst.op == Op::Fill { arg(2) } else { result() });
                self.service(inst, element, element);
            }
        }
    }

    fn unprotected(&mut self, result: VReg, pointer: Value) {
        let (pointer, mask) = (self.reg(pointer), !PROTECTED_BIT as i32);
        self.modify(Alu::And.constant(mask).wide(true), result, pointer, mask);
    }

    /// The type of a number. Any other value is a word.
    fn scalar_of(&self, value: Value) -> Scalar {
        self.body.types[value].scalar().unwrap_or(Scalar::I64)
    }

    fn temporary(&mut self, class: RegClass) -> VReg {
        self.function.graph.registers += 1;
        VReg::new(self.function.graph.registers - 1, class)
    }

    /// The register that the definition of `value` writes.
    fn result(&self, value: Value) -> VReg {
        VReg::new(value.as_u32() as usize, class(self.body.types[value]))
    }

    /// The bits of a value that is known when compiling.
    fn constant(&self, value: Value) -> Option<i64> {
        match self.defs.get(value)?.op {
            Op::Const(bits) => Some(bits as i64),
            Op::Null if self.body.types[value].is_buffer() => Some(self.runtime.null_buffer() as i64),
            Op::Null => Some(0),
            Op::Data(data) => Some(self.runtime.data(data) as i64),
            _ => None,
        }
    }

    fn immediate(&self, value: Value) -> Option<i32> {
        self.constant(value)?.try_into().ok()
    }

    /// The operand whose register also holds `value`.
    fn same_bits(&self, value: Value) -> Option<Value> {
        let Def { op, args: [operand, ..] } = self.defs.get(value)?;
        let types = &self.body.types;
        let is_same = match op {
            Op::Copy | Op::TakeOver | Op::TermWord | Op::WordTerm => true,
            Op::Borrow => !types[operand].is_pointer(),
            Op::Scalar(ScalarOp::Trunc) => types[value] != Ty::I1,
            Op::Scalar(ScalarOp::Bitcast) => class(types[value]) == class(types[operand]),
            Op::Scalar(ScalarOp::ExtU) => self.upper[operand].contains(Upper::ZEROS),
            Op::Scalar(ScalarOp::ExtS) => self.upper[operand].contains(Upper::SIGN) && types[operand] != Ty::I1,
            _ => false,
        };
        is_same.then_some(operand)
    }

    /// A register that holds `value`. This may change the flags.
    fn reg(&mut self, mut value: Value) -> VReg {
        while let Some(operand) = self.same_bits(value) {
            value = operand;
        }
        match self.constant(value) {
            Some(bits) => self.materialize(class(self.body.types[value]), bits),
            None => {
                self.needed.insert(value);
                self.result(value)
            }
        }
    }

    /// Whether the op that defines `value` may be done again here, as part of its user.
    fn is_local(&self, value: Value) -> bool {
        self.homes[value] == self.block
    }

    /// Whether this is the only use of a value of this block.
    fn is_private(&self, value: Value) -> bool {
        self.uses[value] == 1 && self.is_local(value)
    }

    fn pooled(&mut self, word: u64) -> u32 {
        *self.pool.entry(word).or_insert_with(|| {
            self.function.pool.push(word);
            self.function.pool.len() as u32 - 1
        })
    }
}
