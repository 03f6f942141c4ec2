//! What registers hold above values narrower than 64 bits, which makes many extensions free.
//!
//! Selection must keep these promises.

use cranelift_entity::SecondaryMap;
use loomvm_lowering::bytecode::{Body, Inst, Values};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::edit::table;
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Op, Ty};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Upper: u8 {
        const ZEROS = 1;
        /// Copies of the sign bit. An `i1` has this as well, being in canonical form.
        const SIGN = 2;
    }
}

pub fn analyze(body: &Body, order: &[Block], defs: &Defs) -> SecondaryMap<Value, Upper> {
    // How each value is extended somewhere.
    let mut read: SecondaryMap<Value, Upper> = table(body.types.len());
    body.insts().for_each(|inst| match inst.op {
        Op::Scalar(ExtS) => read[inst.args[0]] |= Upper::SIGN,
        Op::Scalar(ExtU) => read[inst.args[0]] |= Upper::ZEROS,
        _ => {}
    });
    let mut upper: SecondaryMap<Value, Upper> = table(body.types.len());
    let mut passed_to: SecondaryMap<Value, Values> = SecondaryMap::with_capacity(body.types.len());
    let (mut work, mut zeroed) = (Vec::new(), Vec::new());
    for &block in order {
        let data = &body.blocks[block];
        for &param in &data.params {
            upper[param] = by_type(body.types[param], if block == body.entry() { Upper::SIGN } else { Upper::all() });
        }
        for inst in &data.insts {
            for &result in &inst.results {
                let ty = body.types[result];
                upper[result] = by_type(ty, by_op(inst, ty, defs, read[result].contains(Upper::SIGN)));
            }
        }
        for edge in &data.terminator.edges {
            for (&arg, &param) in edge.args.iter().zip(&body.blocks[edge.target].params) {
                if body.types[param] == Ty::I32 && read[param].contains(Upper::ZEROS) {
                    // An edge adds the zeros where its argument lacks them.
                    zeroed.push(param);
                } else if matches!(body.types[param], Ty::I8 | Ty::I16 | Ty::I32) {
                    passed_to[arg].push(param);
                    work.push(arg);
                }
            }
        }
    }
    zeroed.into_iter().for_each(|param| upper[param] = Upper::ZEROS);
    work.sort_unstable();
    work.dedup();
    while let Some(arg) = work.pop() {
        for &param in &passed_to[arg] {
            if !upper[arg].contains(upper[param]) {
                upper[param] = upper[param] & upper[arg];
                work.push(param);
            }
        }
    }
    upper
}

fn by_type(ty: Ty, if_narrow: Upper) -> Upper {
    match ty {
        Ty::I8 | Ty::I16 | Ty::I32 => if_narrow,
        Ty::Scalar(scalar) if scalar.is_float() => Upper::empty(),
        _ => Upper::all(),
    }
}

fn by_op(inst: &Inst, ty: Ty, defs: &Defs, is_read_signed: bool) -> Upper {
    let right = || defs.constant(inst.args[1]);
    match inst.op {
        Op::Const(bits) if bits as i64 >= 0 => Upper::all(),
        Op::Const(_) | Op::Call(_) | Op::Try(_) | Op::GlobalLoad(_) | Op::Pick(_) | Op::Scalar(ExtS) => Upper::SIGN,
        Op::LoadAt | Op::LoadBits if is_read_signed => Upper::SIGN,
        Op::LoadAt | Op::LoadBits => Upper::ZEROS,
        Op::Scalar(ExtU) => Upper::all(),
        _ if ty != Ty::I32 => Upper::empty(),
        Op::Scalar(And) if right().is_some_and(|mask| mask >= 0) => Upper::all(),
        Op::Scalar(ShrU) if right().is_some_and(|count| count & 31 != 0) => Upper::all(),
        Op::Scalar(Clz | Ctz | Popcount) => Upper::all(),
        Op::Scalar(Add | Sub | Mul | Neg | Abs | And | Or | Xor | Shl | ShrS | ShrU | RotL | RotR) => Upper::ZEROS,
        Op::Scalar(MinS | MaxS | MinU | MaxU | DivS | DivU | RemS | RemU) | Op::Select => Upper::ZEROS,
        _ => Upper::empty(),
    }
}
