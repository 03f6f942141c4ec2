//! Generated values. The random numbers are fixed by the functions here, so they never vary between runs.

use super::world::{Part, World};
use loomvm_loom::ir::{Data, Literal, Op, SourceOp, Type};
use loomvm_spec::Scalar;
use loomvm_spec::scalar::narrow::from_f64;

/// Word `position` of the SplitMix64 stream that starts from a scrambled `key`.
pub fn mix(key: u64, position: u64) -> u64 {
    let scramble = |word: u64| {
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    };
    scramble(scramble(key).wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

pub fn hash(text: &str) -> u64 {
    text.bytes().fold(0, |key, byte| mix(key, byte.into()))
}

/// Makes the result of `check.literal` or a `check.generate.*` op.
pub fn elements(world: &mut World, op: &Op) -> Result<(), String> {
    let result = op.results.at(0);
    let grid = world.grid(result)?;
    let element = recipe(op, grid.element, op.operands.first().map_or(0, |&seed| world.bits(seed, 0)));
    if matches!(world.check.ty(result), Type::Scalar(_)) {
        world.set(result, vec![Part::Bits(element(0)?)]);
        return Ok(());
    }
    let span = grid.span()?;
    let (range, size) = (world.allocate(span.len())?, grid.element.bytes() as usize);
    let origin = -span.0.start;
    for position in 0..grid.count {
        let at = range.start + (origin + grid.offset(position)) as usize;
        world.memory[at..at + size].copy_from_slice(&element(position as u64)?.to_le_bytes()[..size]);
    }
    world.set(result, vec![Part::Buffer(range), Part::Bits(origin as u64)]);
    Ok(())
}

/// The bits of the element at a position.
type Recipe = Box<dyn Fn(u64) -> Result<u64, String>>;

fn recipe(op: &Op, ty: Scalar, seed: u64) -> Recipe {
    let literal = |name, position| op.literals(name).nth(position).unwrap_or(Literal::Int(0));
    let int = |literal: Literal| i128::from(literal.to_i64().unwrap_or(0));
    let period = op.clause("period").and_then(Data::int).map_or(u64::MAX, |period| period as u64);
    let (offset, step, low, high) =
        (literal("offset", 0), literal("step", 0), literal("range", 0), literal("range", 1));
    match (op.kind, ty.is_float()) {
        (SourceOp::GenerateIota, true) => {
            Box::new(move |k| Ok(from_f64(ty, offset.to_f64() + step.to_f64() * (k % period) as f64)))
        }
        (SourceOp::GenerateIota, false) => Box::new(move |k| {
            let value = int(offset) + int(step) * i128::from(k % period);
            let bits = i64::try_from(value).ok().and_then(|value| Literal::Int(value).bits(ty).ok());
            bits.ok_or_else(|| format!("element {k} would be {value}, which is not a value of type `{ty}`"))
        }),
        (SourceOp::GenerateUniform, true) => Box::new(move |k| {
            let (share, low, high) = ((mix(seed, k) >> 11) as f64 / (1u64 << 53) as f64, low.to_f64(), high.to_f64());
            Ok(from_f64(ty, (low * (1.0 - share) + high * share).clamp(low, high)))
        }),
        (SourceOp::GenerateUniform, false) => Box::new(move |k| {
            let choices = (int(high) - int(low) + 1) as u128;
            Ok(ty.canonical((int(low) + ((u128::from(mix(seed, k)) * choices) >> 64) as i128) as u64))
        }),
        _ => {
            let bits = literal("value", 0).for_element(ty).bits(ty);
            Box::new(move |_| bits.clone())
        }
    }
}
