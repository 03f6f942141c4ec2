//! Expectations, and what a failed one says.

use super::Fault;
use super::elements::spell;
use super::world::{Part, World};
use loomvm_loom::ir::{Data, Literal, Op, SourceOp, Type};
use loomvm_spec::Scalar;
use loomvm_spec::scalar::narrow::to_f64;

const SHOWN_ELEMENTS: usize = 5;

pub fn is_expectation(op: &Op) -> bool {
    use SourceOp::*;
    matches!(
        op.kind,
        ExpectEqual
            | ExpectBitwise
            | ExpectApproximate
            | ExpectClose
            | ExpectCloseSigned
            | ExpectCloseUnsigned
            | ExpectShape
    )
}

/// Runs `check.compare`, whose trial has been built in each world.
pub fn compare(op: &Op, [first, second]: [&mut World; 2]) -> Result<(), Fault> {
    let check = first.check;
    let (Some(region), Some(f), Some(g)) = (op.regions().next(), op.symbols().next(), op.symbols().last()) else {
        return Ok(());
    };
    let region = &check.blocks[region];
    let [actual, expected] = [region.params.take(region.params.len() / 2), region.params.skip(region.params.len() / 2)];
    first.call(op, f, actual).and_then(|()| second.call(op, g, expected)).map_err(Fault::at(op))?;
    // Numbers may be computed on in the region, in both worlds. Memory stays in the world that has it.
    let numbers = |world: &World, value| {
        world.parts(value).iter().take_while(|part| matches!(part, Part::Bits(_))).cloned().collect()
    };
    for (a, b) in actual.iter().zip(expected.iter()) {
        second.set(a, numbers(first, a));
        first.set(b, numbers(second, b));
    }
    region.ops.iter().try_for_each(|op| {
        if !is_expectation(op) {
            return [&mut *first, &mut *second]
                .into_iter()
                .try_for_each(|world| world.follow(std::slice::from_ref(op)));
        }
        let world = |side: usize| match op.operands.get(side) {
            Some(&value) if actual.position(value).is_some() => &*first,
            Some(&value) if expected.position(value).is_some() => &*second,
            _ => [&*first, &*second][side],
        };
        hold(op, [world(0), world(1)]).map_err(Fault::at(op))
    })
}

/// Tests an expectation, reading its actual and its expected operand in a world each.
pub fn hold(op: &Op, worlds: [&World; 2]) -> Result<(), String> {
    if worlds[0].check.ty(op.operands[0]) == Type::Buffer {
        return same_buffer(op, worlds);
    }
    let actual = worlds[0].grid(op.operands[0])?;
    let same_shape = |dims: &[i64]| {
        if actual.dims == dims { Ok(()) } else { Err(format!("the shape is {:?}, expected {dims:?}", actual.dims)) }
    };
    if op.kind == SourceOp::ExpectShape {
        return same_shape(&op.indexes().map(|dim| worlds[0].extent(dim)).collect::<Vec<_>>());
    }
    let expected = worlds[1].grid(op.operands[1])?;
    same_shape(&expected.dims)?;
    let (types, pairs) = (
        [actual.element, expected.element],
        worlds[0].elements(op.operands[0], &actual)?.zip(worlds[1].elements(op.operands[1], &expected)?),
    );
    let matches = matcher(op, types);
    let mut differing = pairs.enumerate().filter(|&(_, (a, b))| !matches(a, b));
    let describe = |(position, (a, b)): (usize, (u64, u64))| {
        let show = |ty: Scalar, bits: u64| match op.kind {
            SourceOp::ExpectBitwise if ty.is_float() => format!("{} ({bits:#x})", spell(ty, bits)),
            SourceOp::ExpectCloseUnsigned => ty.unsigned(bits).to_string(),
            _ => spell(ty, bits),
        };
        let place = if actual.dims.is_empty() { "the value".into() } else { format!("{:?}", actual.indexes(position)) };
        format!("{place} is {}, expected {}", show(types[0], a), show(types[1], b))
    };
    let shown: Vec<_> = differing.by_ref().take(SHOWN_ELEMENTS).map(describe).collect();
    match shown.len() + differing.count() {
        0 => Ok(()),
        _ if actual.dims.is_empty() => Err(shown.concat()),
        count => Err(format!(
            "{count} of {} elements differ: {}{}",
            actual.count,
            shown.join("; "),
            if count > shown.len() { "; ..." } else { "" }
        )),
    }
}

fn matcher(op: &Op, [actual, expected]: [Scalar; 2]) -> Box<dyn Fn(u64, u64) -> bool> {
    let number = |name| op.literals(name).next().unwrap_or(Literal::Int(0));
    let word = |name| op.clause(name).and_then(Data::text);
    let distance = u64::try_from(number("max_distance").to_i64().unwrap_or(0)).ok();
    match op.kind {
        SourceOp::ExpectEqual if actual.is_float() => Box::new(move |a, b| to_f64(actual, a) == to_f64(expected, b)),
        SourceOp::ExpectCloseSigned => {
            Box::new(move |a, b| Some(actual.signed(a).abs_diff(expected.signed(b))) <= distance)
        }
        SourceOp::ExpectCloseUnsigned => {
            Box::new(move |a, b| Some(actual.unsigned(a).abs_diff(expected.unsigned(b))) <= distance)
        }
        SourceOp::ExpectApproximate | SourceOp::ExpectClose => {
            let (absolute, relative) = (number("atol").to_f64(), number("rtol").to_f64());
            let nans_match = word("nan") != Some("different");
            let flushed_below = if word("subnormal") == Some("flush") { least_normal(actual) } else { 0.0 };
            Box::new(move |a, b| {
                let (a, b) = (to_f64(actual, a), to_f64(expected, b));
                let is_close = a.is_finite() && b.is_finite() && (a - b).abs() <= absolute + relative * b.abs();
                a == b || is_close || (nans_match && a.is_nan() && b.is_nan()) || (a == 0.0 && b.abs() < flushed_below)
            })
        }
        _ => Box::new(|a, b| a == b),
    }
}

fn least_normal(ty: Scalar) -> f64 {
    match ty {
        Scalar::F64 => f64::MIN_POSITIVE,
        Scalar::F16 | Scalar::F8E5M2 => 2f64.powi(-14),
        Scalar::F8E4M3 => 2f64.powi(-6),
        _ => f32::MIN_POSITIVE.into(),
    }
}

/// Buffers that calls made correspond only if they hold the same bytes.
fn same_buffer(op: &Op, worlds: [&World; 2]) -> Result<(), String> {
    let [actual, expected] = [0, 1].map(|side| match worlds[side].parts(op.operands[side]).first() {
        Some(Part::Buffer(range)) => (Some(range), None),
        Some(Part::Returned(range)) => (Some(range), Some(&worlds[side].memory[range.clone()])),
        _ => (None, None),
    });
    let describe = |(range, bytes): (Option<&std::ops::Range<usize>>, Option<&[u8]>)| match (range, bytes) {
        (_, Some(bytes)) => {
            format!("a new one of {} bytes that starts {:02x?}", bytes.len(), &bytes[..bytes.len().min(16)])
        }
        (Some(range), _) => format!("bytes {range:?} of the sample's tensors"),
        _ => "null".into(),
    };
    if actual == expected {
        Ok(())
    } else {
        Err(format!("the buffer is {}, expected {}", describe(actual), describe(expected)))
    }
}
