//! AVX2 code for a [`VectorLoop`]. It has the vector registers to itself, and is refused if they are too few.
//!
//! Every value fills a register from its low end, so narrower types leave the upper part unused.

use super::opcodes::{self, Opcode, packed::*};
use super::registers::FLOATS;
use crate::middle::vector::{Node, Place, VectorLoop};
use hashbrown::HashMap;
use loomvm_spec::Scalar::{self, F32, F64, I1, I8, I16, I32, I64};
use loomvm_spec::ScalarOp::{self, *};

pub const BYTES: u32 = 32;
/// Pointers must leave a register for the counter, and some for what lives across the loop.
const MOST_POINTERS: usize = 9;

/// A vector register: virtual until [`Program::allocate`].
type Register = usize;

/// What the `r/m` field names.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(Register),
    /// The elements of this size at the counter.
    Elements(Place, u32),
    /// The outgoing slot of an input, and afterwards of a result.
    Slot(u32),
    Constant([u64; 4]),
    /// A constant that has been placed at this word of the pool.
    Pool(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub opcode: Opcode,
    /// None if the opcode has a digit there.
    pub reg: Option<Register>,
    pub second: Option<Register>,
    pub rm: Operand,
    /// A blend's mask, which its immediate names.
    pub mask: Option<Register>,
    pub immediate: u8,
    /// Skipped if the zero flag is set. A masked store is slow even when its mask is empty.
    pub is_conditional: bool,
}

impl Step {
    pub fn registers(&mut self) -> impl Iterator<Item = &mut Register> {
        let rm = if let Operand::Register(register) = &mut self.rm { Some(register) } else { None };
        self.reg.iter_mut().chain(&mut self.second).chain(&mut self.mask).chain(rm)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub before: Vec<Step>,
    pub trip: Vec<Step>,
    pub after: Vec<Step>,
    /// What a trip adds to the counter.
    pub advance: i32,
}

/// A register, and how wide its lanes are.
#[derive(Clone, Copy)]
struct Lanes(Register, Scalar);

#[derive(Default)]
struct Lowering {
    program: Program,
    steps: Vec<Step>,
    registers: usize,
    constants: HashMap<[u64; 4], Register>,
}

pub fn is_supported(vector: &VectorLoop) -> bool {
    lower(vector).is_some()
}

pub fn lower(vector: &VectorLoop) -> Option<Program> {
    let mut lowering = Lowering::default();
    let (mut values, mut updates, mut totals): (Vec<Lanes>, _, _) = (Vec::new(), Vec::new(), Vec::new());
    let mut carried = Vec::new();
    let place = |Place { pointer, displacement }, ty: Scalar| {
        let behind = if vector.advance < 0 { (vector.lanes - 1) * ty.bytes() } else { 0 };
        Operand::Elements(Place { pointer, displacement: displacement - behind as i32 }, ty.bytes())
    };
    for &(node, ty) in &vector.nodes {
        let value = match node {
            Node::Splat(input) => lowering.input(input, if ty == I1 { I64 } else { ty }),
            Node::Ramp(input, step) => {
                updates.push((values.len(), lowering.splat(ty, step.wrapping_mul(vector.lanes.into()))));
                lowering.ramp(vector, input, step, ty)
            }
            Node::Accumulator { input, next, op } if ty != I1 => {
                totals.push((values.len(), next, op));
                lowering.input(input, ty)
            }
            Node::Packed(input) | Node::Carried { input, .. } if ty != I1 => {
                let bytes = (vector.lanes * ty.bytes()).max(8);
                let register = lowering.before(|this| this.step(load(bytes), None, Operand::Slot(input as u32), 0));
                if let Node::Carried { next, .. } = node {
                    carried.push((register, next, input as u32, bytes));
                }
                Lanes(register, ty)
            }
            Node::Fused(a, b, addend) if matches!(ty, F32 | F64) => {
                let sum = lowering.one(load(BYTES), values[addend], 0);
                lowering.write(fused(ty), sum.0, Some(values[a].0), Operand::Register(values[b].0));
                sum
            }
            Node::Accumulator { .. } | Node::Packed(_) | Node::Carried { .. } | Node::Fused(..) => return None,
            Node::Load(from) => Lanes(lowering.step(load(vector.lanes * ty.bytes()), None, place(from, ty), 0), ty),
            Node::Store(to, value) => {
                lowering.write(store(vector.lanes * ty.bytes()), values[value].0, None, place(to, ty));
                values[value]
            }
            Node::StoreIf(to, value, mask) => {
                let opcode = masked_store(vector.lanes * ty.bytes(), ty)?;
                let mask = lowering.resize(values[mask], ty, true).0;
                lowering.write(any_set(opcode.long), mask, None, Operand::Register(mask));
                lowering.write(opcode, values[value].0, Some(mask), place(to, ty));
                lowering.steps.last_mut()?.is_conditional = true;
                values[value]
            }
            Node::Unary(op, a) => lowering.unary(op, values[a], vector.nodes[a].1, ty)?,
            Node::Binary(op, a, b) if vector.nodes[a].1 != I1 || matches!(op, And | Or | Xor) => {
                lowering.binary(op, values[a], values[b])?
            }
            Node::Shift(op, a, count) if ty != I1 => lowering.shift(op, values[a], count)?,
            Node::Select(mask, yes, no) => lowering.select(values[mask], values[yes], values[no]),
            Node::Binary(..) | Node::Shift(..) => return None,
        };
        values.push(value);
    }
    for (ramp, step) in updates {
        let Lanes(register, ty) = values[ramp];
        lowering.write(int_binary(Add, ty)?, register, Some(register), Operand::Register(step.0));
    }
    for &(accumulator, next, _) in &totals {
        lowering.write(load(BYTES), values[accumulator].0, None, Operand::Register(values[next].0));
    }
    for &(register, next, ..) in &carried {
        // They are updated one after another, so none may take the old value of another.
        carried.iter().all(|other| other.0 != values[next].0).then_some(())?;
        lowering.write(load(BYTES), register, None, Operand::Register(values[next].0));
    }
    lowering.program.trip = std::mem::take(&mut lowering.steps);
    for (&(accumulator, _, op), slot) in totals.iter().zip(0..) {
        lowering.join_lanes(op, values[accumulator], vector.lanes, slot)?;
    }
    for (register, _, input, bytes) in carried {
        lowering.write(store(bytes), register, None, Operand::Slot(input));
    }
    let program = Program { after: lowering.steps, advance: vector.advance, ..lowering.program };
    program.allocate(lowering.registers).filter(|_| vector.pointers <= MOST_POINTERS)
}

fn words(ty: Scalar, lane: impl Fn(i64) -> i64) -> [u64; 4] {
    let each = i64::from(8 / ty.bytes());
    let word = |word: i64| {
        (0..each)
            .fold(0, |bits, part| bits | ty.unsigned(lane(word * each + part) as u64) << (part * i64::from(ty.bits())))
    };
    [0, 1, 2, 3].map(word)
}

impl Lowering {
    fn write(&mut self, opcode: Opcode, reg: Register, second: Option<Register>, rm: Operand) {
        self.steps.push(Step { opcode, reg: Some(reg), second, rm, mask: None, immediate: 0, is_conditional: false });
    }

    fn step(&mut self, opcode: Opcode, second: Option<Register>, rm: Operand, immediate: u8) -> Register {
        let result = self.registers;
        self.registers += 1;
        let (reg, second) = if opcode.digit == 0 { (Some(result), second) } else { (None, Some(result)) };
        self.steps.push(Step { opcode, reg, second, rm, mask: None, immediate, is_conditional: false });
        result
    }

    fn one(&mut self, opcode: Opcode, a: Lanes, immediate: u8) -> Lanes {
        Lanes(self.step(opcode, None, Operand::Register(a.0), immediate), a.1)
    }

    fn two(&mut self, opcode: Opcode, a: Lanes, b: Lanes, immediate: u8) -> Lanes {
        Lanes(self.step(opcode, Some(a.0), Operand::Register(b.0), immediate), a.1)
    }

    fn before<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.steps.len();
        let result = lower(self);
        self.program.before.extend(self.steps.drain(start..));
        result
    }

    fn input(&mut self, input: usize, ty: Scalar) -> Lanes {
        Lanes(self.before(|this| this.step(broadcast(ty), None, Operand::Slot(input as u32), 0)), ty)
    }

    fn constant(&mut self, ty: Scalar, lane: impl Fn(i64) -> i64) -> Lanes {
        let words = words(ty, lane);
        let known = self.constants.get(&words).copied();
        let register =
            known.unwrap_or_else(|| self.before(|this| this.step(load(BYTES), None, Operand::Constant(words), 0)));
        self.constants.insert(words, register);
        Lanes(register, ty)
    }

    fn splat(&mut self, ty: Scalar, bits: i64) -> Lanes {
        self.constant(ty, |_| bits)
    }

    fn ramp(&mut self, vector: &VectorLoop, input: usize, step: i64, ty: Scalar) -> Lanes {
        let trip_of = |lane: i64| if vector.advance < 0 { i64::from(vector.lanes) - 1 - lane } else { lane };
        let (first, rise) = (self.input(input, ty), words(ty, |lane| trip_of(lane).wrapping_mul(step)));
        let add = int_binary(Add, ty).expect("every integer can be added");
        Lanes(self.before(|this| this.step(add, Some(first.0), Operand::Constant(rise), 0)), ty)
    }

    /// Changes the width of integers or masks.
    fn resize(&mut self, mut a: Lanes, to: Scalar, is_signed: bool) -> Lanes {
        if a.1.bytes() < to.bytes() {
            a = self.one(widen(a.1, to, is_signed), a, 0);
        } else {
            while a.1.bytes() > to.bytes() {
                // Each half of the register gathers the low halves of its lanes in its first word.
                let half = i64::from(a.1.bytes() / 2);
                let picks = self.constant(I8, |byte| byte % 8 / half * 2 * half + byte % half);
                let gathered = self.two(SHUFFLE_BYTES, a, picks, 0);
                a = Lanes(self.one(PERMUTE_WORDS, gathered, 0b1000).0, [I8, I16, I32][half.ilog2() as usize]);
            }
        }
        Lanes(a.0, to)
    }

    fn unary(&mut self, op: ScalarOp, a: Lanes, from: Scalar, to: Scalar) -> Option<Lanes> {
        let is_float = matches!(from, F32 | F64);
        let sign = to.same_width_int().min_signed();
        let result = match (op, from, to) {
            (_, _, I1) => return None,
            (ExtU, I1, _) => {
                let mask = self.resize(a, to, true);
                self.unary(Neg, mask, to, to)?
            }
            (ExtS | ExtU | Trunc, ..) => self.resize(a, to, op == ExtS),
            (Bitcast, ..) => a,
            (Neg, ..) => {
                let zero = self.splat(to, 0);
                self.binary(Sub, zero, a)?
            }
            (Abs, I8 | I16 | I32, _) => self.one(magnitude(from), a, 0),
            (NegF | AbsF, ..) if is_float => {
                let mask = self.splat(to, if op == NegF { sign } else { !sign });
                self.two(int_binary(if op == NegF { Xor } else { And }, I64)?, a, mask, 0)
            }
            (SqrtF, ..) if is_float => self.one(floats(opcodes::SQRT, from), a, 0),
            (SToF, I32, F32) => self.one(INTS_TO_SINGLES, a, 0),
            (SToF, I32, F64) => self.one(INTS_TO_DOUBLES, a, 0),
            (ExtF, F32, F64) | (TruncFloat, F64, F32) => self.one(floats(opcodes::RESIZE_FLOAT, from), a, 0),
            _ => return None,
        };
        Some(Lanes(result.0, to))
    }

    fn binary(&mut self, op: ScalarOp, a: Lanes, b: Lanes) -> Option<Lanes> {
        let (ty, b) = (a.1, self.resize(b, a.1, true));
        if ty.is_float() {
            let (opcode, predicate) = float_binary(op).filter(|_| !ty.is_narrow_float())?;
            let result = self.two(floats(opcode, ty), a, b, predicate);
            return Some(if op.swapped().is_some() { Lanes(result.0, ty.same_width_int()) } else { result });
        }
        if let Some(opcode) = int_binary(op, ty) {
            return Some(self.two(opcode, a, b, 0));
        }
        match op {
            Slt | Ult => self.binary(op.swapped()?, b, a),
            Ne | Sle | Sge | Ule | Uge => {
                let (opposite, ones) = (self.binary(op.negated()?, a, b)?, self.splat(ty, -1));
                self.binary(Xor, opposite, ones)
            }
            Ugt => {
                let sign = self.splat(ty, ty.min_signed());
                let (a, b) = (self.binary(Xor, a, sign)?, self.binary(Xor, b, sign)?);
                self.binary(Sgt, a, b)
            }
            MinS | MaxS | MinU | MaxU => {
                let is_greater = self.binary(if matches!(op, MinS | MaxS) { Sgt } else { Ugt }, a, b)?;
                Some(if matches!(op, MaxS | MaxU) {
                    self.select(is_greater, a, b)
                } else {
                    self.select(is_greater, b, a)
                })
            }
            Mul if ty == I64 => {
                let (a_high, b_high) = (self.shift(ShrU, a, 32)?, self.shift(ShrU, b, 32)?);
                let [low, left, right] =
                    [(a, b), (a_high, b), (a, b_high)].map(|(a, b)| self.two(MULTIPLY_HALVES, a, b, 0));
                let middle = self.binary(Add, left, right)?;
                let middle = self.shift(Shl, middle, 32)?;
                self.binary(Add, low, middle)
            }
            _ => None,
        }
    }

    fn shift(&mut self, op: ScalarOp, a: Lanes, count: u32) -> Option<Lanes> {
        if let Some(opcode) = shift(op, a.1) {
            return Some(self.one(opcode, a, count as u8));
        }
        match op {
            RotL | RotR => {
                let left = if op == RotL { count } else { a.1.bits() - count };
                let (high, low) = (self.shift(Shl, a, left)?, self.shift(ShrU, a, a.1.bits() - left)?);
                self.binary(Or, high, low)
            }
            ShrS => {
                let (shifted, sign) = (self.shift(ShrU, a, count)?, self.splat(a.1, 1 << (a.1.bits() - 1 - count)));
                let flipped = self.binary(Xor, shifted, sign)?;
                self.binary(Sub, flipped, sign)
            }
            _ => None,
        }
    }

    fn select(&mut self, mask: Lanes, yes: Lanes, no: Lanes) -> Lanes {
        let (mask, no) = (self.resize(mask, yes.1, true), self.resize(no, yes.1, true));
        let result = self.two(BLEND, no, yes, 0);
        self.steps.last_mut().expect("the blend was just added").mask = Some(mask.0);
        result
    }

    fn join_lanes(&mut self, op: ScalarOp, mut all: Lanes, lanes: u32, slot: u32) -> Option<()> {
        for halving in (0..lanes.ilog2()).rev() {
            let upper = match all.1.bytes() << halving {
                16 => self.one(PERMUTE_WORDS, all, 0b1110),
                bytes => self.one(SHIFT_BYTES, all, bytes as u8),
            };
            all = self.binary(op, all, upper)?;
        }
        self.write(store(8), all.0, None, Operand::Slot(slot));
        Some(())
    }
}

impl Program {
    pub fn steps(&mut self) -> impl Iterator<Item = &mut Step> {
        self.before.iter_mut().chain(&mut self.trip).chain(&mut self.after)
    }
    /// Gives each virtual register a real one, from its first mention to its last.
    fn allocate(mut self, count: usize) -> Option<Self> {
        let trip = self.before.len()..self.before.len() + self.trip.len();
        let mut steps: Vec<&mut Step> = self.steps().collect();
        let mut spans = vec![(usize::MAX, 0); count];
        for (time, step) in steps.iter_mut().enumerate() {
            for &mut register in step.registers() {
                let (first, last) = &mut spans[register];
                *first = time.min(*first);
                // What the loop reads from before it, the next trip reads again.
                *last = if *first < trip.start && trip.contains(&time) { trip.end } else { time };
            }
        }
        let (mut busy_until, mut real) = ([0; FLOATS as usize], vec![0; count]);
        let mut by_start: Vec<Register> = (0..count).collect();
        by_start.sort_by_key(|&register| spans[register].0);
        for register in by_start {
            real[register] = busy_until.iter().position(|&end| end <= spans[register].0)?;
            busy_until[real[register]] = spans[register].1;
        }
        steps.into_iter().flat_map(Step::registers).for_each(|register| *register = real[*register]);
        Some(self)
    }
}
