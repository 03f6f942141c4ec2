//! Float ops. Those that IEEE 754 defines are computed in `f64`, which rounds to the same `f32`.

use crate::Subject;
use crate::numbers::{F32, F64, FLOATS, I1, I32, INTEGERS, Outcome, Ty};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::f64::consts::PI;

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) }
}

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) }
}

fn of_numbers(pick: fn(f64, f64) -> f64, a: f64, b: f64) -> f64 {
    [a, b].into_iter().filter(|x| !x.is_nan()).reduce(pick).unwrap_or(f64::NAN)
}

fn logistic(a: f64) -> f64 {
    if a >= 0.0 { 1.0 / (1.0 + (-a).exp()) } else { a.exp() / (1.0 + a.exp()) }
}

/// The sine of `2πa`, or with one quarter turn added its cosine.
fn turns(a: f64, quarters: usize) -> Result<f64, f64> {
    let within = a % 1.0;
    let exact = [0.0, 1.0, 0.0, -1.0][((within * 4.0 + 4.0) as usize + quarters) % 4];
    match quarters {
        _ if !a.is_finite() => Ok(f64::NAN),
        0 if within % 0.5 == 0.0 => Ok(0f64.copysign(a)),
        _ if within % 0.25 == 0.0 => Ok(exact),
        0 => Err((2.0 * PI * within).sin()),
        _ => Err((2.0 * PI * within).cos()),
    }
}

type Definition = fn(&[f64]) -> f64;

/// With the number of operands.
const EXACT: &[(&str, usize, Definition)] = &[
    ("addf", 2, |x| x[0] + x[1]),
    ("subf", 2, |x| x[0] - x[1]),
    ("mulf", 2, |x| x[0] * x[1]),
    ("divf", 2, |x| x[0] / x[1]),
    ("remf", 2, |x| x[0] % x[1]),
    ("sqrtf", 1, |x| x[0].sqrt()),
    ("minimumf", 2, |x| minimum(x[0], x[1])),
    ("maximumf", 2, |x| maximum(x[0], x[1])),
    ("minnumf", 2, |x| of_numbers(minimum, x[0], x[1])),
    ("maxnumf", 2, |x| of_numbers(maximum, x[0], x[1])),
    ("clampf<ordered>", 3, |x| {
        Some(if x[0] < x[1] { x[1] } else { x[0] })
            .filter(|low| low.partial_cmp(&x[2]) != Some(Greater))
            .unwrap_or(x[2])
    }),
    ("clampf<number>", 3, |x| of_numbers(minimum, of_numbers(maximum, x[0], x[1]), x[2])),
    ("clampf<ieee>", 3, |x| minimum(maximum(x[0], x[1]), x[2])),
    ("ceilf", 1, |x| libm::ceil(x[0])),
    ("floorf", 1, |x| libm::floor(x[0])),
    ("truncf", 1, |x| libm::trunc(x[0])),
    ("roundf", 1, |x| libm::round(x[0])),
    ("roundevenf", 1, |x| libm::rint(x[0])),
    ("signf", 1, |x| if x[0] == 0.0 || x[0].is_nan() { 0.0 } else { x[0].signum() }),
];

/// These are compared with the platform's functions, where Rust has them.
const APPROXIMATE: &[(&str, usize, Definition)] = &[
    ("expf", 1, |x| x[0].exp()),
    ("exp2f", 1, |x| x[0].exp2()),
    ("expm1f", 1, |x| x[0].exp_m1()),
    ("logf", 1, |x| x[0].ln()),
    ("log2f", 1, |x| x[0].log2()),
    ("log10f", 1, |x| x[0].log10()),
    ("log1pf", 1, |x| x[0].ln_1p()),
    ("cbrtf", 1, |x| x[0].cbrt()),
    ("sinf", 1, |x| x[0].sin()),
    ("cosf", 1, |x| x[0].cos()),
    ("tanf", 1, |x| x[0].tan()),
    ("asinf", 1, |x| x[0].asin()),
    ("acosf", 1, |x| x[0].acos()),
    ("atanf", 1, |x| x[0].atan()),
    ("sinhf", 1, |x| x[0].sinh()),
    ("coshf", 1, |x| x[0].cosh()),
    ("tanhf", 1, |x| x[0].tanh()),
    ("asinhf", 1, |x| libm::asinh(x[0])),
    ("acoshf", 1, |x| if x[0] < 1.0 { f64::NAN } else { libm::acosh(x[0]) }),
    ("atanhf", 1, |x| libm::atanh(x[0])),
    ("erff", 1, |x| libm::erf(x[0])),
    ("erfcf", 1, |x| libm::erfc(x[0])),
    ("powf", 2, |x| x[0].powf(x[1])),
    ("atan2f", 2, |x| x[0].atan2(x[1])),
    ("rsqrtf", 1, |x| 1.0 / x[0].sqrt()),
    ("logisticf", 1, |x| logistic(x[0])),
    ("siluf", 1, |x| x[0] * logistic(x[0])),
    ("softplusf", 1, |x| maximum(x[0], 0.0) + (-x[0].abs()).exp().ln_1p()),
];

/// Their sums cancel, so their error is relative to the operand.
const GELU: &[(&str, &str, Definition)] = &[
    ("geluf<erf>", "", |x| 0.5 * x[0] * (1.0 + libm::erf(x[0] / 2f64.sqrt()))),
    ("geluf<tanh>", "", |x| 0.5 * x[0] * (1.0 + ((2.0 / PI).sqrt() * (x[0] + 0.044715 * x[0].powi(3))).tanh())),
    ("geluf<logistic>", "{scale = 1.702} ", |x| x[0] * logistic(1.702 * x[0])),
];

/// A narrow float is computed in `f32`, and rounded back.
fn through_f32(ty: Ty, value: f64) -> Outcome {
    ty.round(if ty == F64 { value } else { f64::from(value as f32) })
}

/// Zeros, infinities and NaNs must be exact.
fn near(ty: Ty, value: f64, scale: f64) -> Outcome {
    if value == 0.0 || !value.is_finite() { ty.round(value) } else { Outcome::Near(value, scale) }
}

fn subject(name: &str, ty: Ty, arity: usize, result: Ty, define: impl Fn(&[f64]) -> Outcome + 'static) -> Subject {
    Subject::new(name, &vec![ty; arity], &[result], move |bits| {
        Some(vec![define(&bits.iter().map(|&bits| ty.decode(bits)).collect::<Vec<_>>())])
    })
}

fn fused(ty: Ty, [a, b, c]: [f64; 3]) -> Outcome {
    match ty {
        F64 => ty.round(libm::fma(a, b, c)),
        F32 => ty.round(libm::fmaf(a as f32, b as f32, c as f32).into()),
        _ => {
            let (larger, smaller) = if (a * b).abs() > c.abs() { (a * b, c) } else { (c, a * b) };
            ty.round_inexact(larger + smaller, smaller - ((larger + smaller) - larger))
        }
    }
}

fn fraction_and_exponent(ty: Ty, mut value: f64) -> Vec<Outcome> {
    let mut exponent = 0;
    while value != 0.0 && value.is_finite() && !(0.5..1.0).contains(&value.abs()) {
        (value, exponent) = if value.abs() < 0.5 { (value * 2.0, exponent - 1) } else { (value / 2.0, exponent + 1) };
    }
    vec![ty.round(value), I32.wrap(exponent)]
}

pub fn subjects(ty: Ty) -> Vec<Subject> {
    let (sign, truth) = (ty.sign(), |holds: bool| Outcome::Bits(holds.into()));
    let with_exponent = format!(": {}, i32", ty.name);
    let mut all = vec![
        Subject::new("negf", &[ty], &[ty], move |x| Some(vec![Outcome::Bits(x[0] ^ sign)])),
        Subject::new("absf", &[ty], &[ty], move |x| Some(vec![Outcome::Bits(x[0] % sign)])),
        Subject::new("copysignf", &[ty, ty], &[ty], move |x| {
            Some(vec![Outcome::Bits(x[0] % sign + x[1] / sign * sign)])
        }),
        Subject::new("frexpf", &[ty], &[ty, I32], move |x| Some(fraction_and_exponent(ty, ty.decode(x[0]))))
            .annotated(with_exponent.clone()),
        Subject::new("ldexpf", &[ty, I32], &[ty], move |x| {
            Some(vec![ty.round(libm::scalbn(ty.decode(x[0]), x[1] as i32))])
        })
        .annotated(with_exponent),
        subject("fmaf", ty, 3, ty, move |x| fused(ty, [x[0], x[1], x[2]])),
        subject("isnanf", ty, 1, I1, move |x| truth(x[0].is_nan())),
        subject("isinff", ty, 1, I1, move |x| truth(x[0].is_infinite())),
        subject("isfinitef", ty, 1, I1, move |x| truth(x[0].is_finite())),
    ];
    all.extend(
        EXACT.iter().map(|&(name, arity, define)| subject(name, ty, arity, ty, move |x| through_f32(ty, define(x)))),
    );
    all.extend(
        APPROXIMATE
            .iter()
            .map(|&(name, arity, define)| subject(name, ty, arity, ty, move |x| near(ty, define(x), define(x)))),
    );
    for &(name, dict, define) in GELU {
        all.push(
            subject(
                name,
                ty,
                1,
                ty,
                move |x| if define(x).is_nan() { Outcome::Nan } else { Outcome::Near(define(x), x[0]) },
            )
            .annotated(format!("{dict}: {}", ty.name)),
        );
    }
    for (quarters, name) in ["sinturnsf", "costurnsf"].into_iter().enumerate() {
        all.push(subject(name, ty, 1, ty, move |x| {
            turns(x[0], quarters).map_or_else(|value| Outcome::Near(value, 2.0), |exact| ty.round(exact))
        }));
    }
    let relations: [(_, &[_]); 6] = [
        ("eq", &[Equal]),
        ("ne", &[Less, Greater]),
        ("lt", &[Less]),
        ("le", &[Less, Equal]),
        ("gt", &[Greater]),
        ("ge", &[Greater, Equal]),
    ];
    let ordered =
        relations.into_iter().chain([("rd", &[Less, Equal, Greater][..])]).map(|(name, holds)| ('o', name, holds));
    for (prefix, name, holds) in
        ordered.chain(relations.into_iter().chain([("no", &[][..])]).map(|(name, holds)| ('u', name, holds)))
    {
        let define =
            move |x: &[f64]| truth(x[0].partial_cmp(&x[1]).map_or(prefix == 'u', |order| holds.contains(&order)));
        all.push(subject(&format!("cmpf {prefix}{name},"), ty, 2, I1, define));
    }
    for to in INTEGERS {
        for (name, least) in [("fptosi", -(1i128 << (to.bits - 1))), ("fptoui", 0)] {
            let whole = move |a| Some(ty.decode(a)).filter(|value| !value.is_nan()).map(|value| value as i128);
            all.push(Subject::conversion(name, ty, to, move |a| {
                Some(to.wrap(whole(a).filter(|whole| (least..least + (1 << to.bits)).contains(whole))?))
            }));
        }
    }
    for to in FLOATS.into_iter().chain(INTEGERS) {
        if to.bits == ty.bits {
            all.push(Subject::conversion("bitcast", ty, to, |a| Some(Outcome::Bits(a))));
        } else if to.fraction > 0 {
            all.push(Subject::conversion(if to.bits > ty.bits { "extf" } else { "fptrunc" }, ty, to, move |a| {
                Some(to.round(ty.decode(a)))
            }));
        }
    }
    all
}
