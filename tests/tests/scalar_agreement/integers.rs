//! Integer ops, by exact arithmetic on `i128`.

use crate::Subject;
use crate::numbers::{FLOATS, I1, INTEGERS, Outcome, Ty};

/// An operand, read both ways.
#[derive(Clone, Copy)]
struct Int {
    s: i128,
    u: i128,
    width: i128,
}

impl Int {
    fn bit(self, position: i128) -> i128 {
        self.u >> position.rem_euclid(self.width) & 1
    }

    fn count(self) -> i128 {
        self.u % self.width
    }

    fn nonzero(self) -> Option<Self> {
        (self.u != 0).then_some(self)
    }

    /// The divisor, if the signed quotient exists.
    fn under(self, dividend: Self) -> Option<i128> {
        (dividend.s / self.nonzero()?.s < 1 << (self.width - 1)).then_some(self.s)
    }
}

fn floor(a: i128, b: i128) -> i128 {
    (a * b.signum()).div_euclid(b.abs())
}

type Definition<const N: usize> = fn([Int; N]) -> Option<i128>;

const UNARY: &[(&str, Definition<1>)] = &[
    ("negi", |[a]| Some(-a.s)),
    ("absi", |[a]| Some(a.s.abs())),
    ("signi", |[a]| Some(a.s.signum())),
    ("ctlzi", |[a]| Some((0..a.width).rev().take_while(|&at| a.bit(at) == 0).count() as i128)),
    ("cttzi", |[a]| Some((0..a.width).take_while(|&at| a.bit(at) == 0).count() as i128)),
    ("ctpopi", |[a]| Some((0..a.width).map(|at| a.bit(at)).sum())),
];

const BINARY: &[(&str, Definition<2>)] = &[
    ("addi", |[a, b]| Some(a.s + b.s)),
    ("subi", |[a, b]| Some(a.s - b.s)),
    ("muli", |[a, b]| Some(a.s * b.s)),
    ("divsi", |[a, b]| Some(a.s / b.under(a)?)),
    ("divui", |[a, b]| Some(a.u / b.nonzero()?.u)),
    ("floordivsi", |[a, b]| Some(floor(a.s, b.under(a)?))),
    ("ceildivsi", |[a, b]| Some(-floor(-a.s, b.under(a)?))),
    ("ceildivui", |[a, b]| Some(-floor(-a.u, b.nonzero()?.u))),
    ("remsi", |[a, b]| Some(a.s % b.nonzero()?.s)),
    ("remui", |[a, b]| Some(a.u % b.nonzero()?.u)),
    ("minsi", |[a, b]| Some(a.s.min(b.s))),
    ("maxsi", |[a, b]| Some(a.s.max(b.s))),
    ("minui", |[a, b]| Some(a.u.min(b.u))),
    ("maxui", |[a, b]| Some(a.u.max(b.u))),
    ("andi", |[a, b]| Some(a.u & b.u)),
    ("ori", |[a, b]| Some(a.u | b.u)),
    ("xori", |[a, b]| Some(a.u ^ b.u)),
    ("shli", |[a, b]| Some(a.s * (1 << b.count()))),
    ("shrsi", |[a, b]| Some(floor(a.s, 1 << b.count()))),
    ("shrui", |[a, b]| Some(a.u / (1 << b.count()))),
    ("rotli", |[a, b]| Some((0..a.width).map(|at| a.bit(at - b.count()) << at).sum())),
    ("rotri", |[a, b]| Some((0..a.width).map(|at| a.bit(at + b.count()) << at).sum())),
];

const COMPARISONS: &[(&str, Definition<2>)] = &[
    ("cmpi eq,", |[a, b]| Some((a.u == b.u).into())),
    ("cmpi ne,", |[a, b]| Some((a.u != b.u).into())),
    ("cmpi slt,", |[a, b]| Some((a.s < b.s).into())),
    ("cmpi sle,", |[a, b]| Some((a.s <= b.s).into())),
    ("cmpi sgt,", |[a, b]| Some((a.s > b.s).into())),
    ("cmpi sge,", |[a, b]| Some((a.s >= b.s).into())),
    ("cmpi ult,", |[a, b]| Some((a.u < b.u).into())),
    ("cmpi ule,", |[a, b]| Some((a.u <= b.u).into())),
    ("cmpi ugt,", |[a, b]| Some((a.u > b.u).into())),
    ("cmpi uge,", |[a, b]| Some((a.u >= b.u).into())),
];

fn subject<const N: usize, const R: usize>(
    name: &str,
    ty: Ty,
    results: [Ty; R],
    define: impl Fn([Int; N]) -> Option<[i128; R]> + 'static,
) -> Subject {
    Subject::new(name, &[ty; N], &results, move |bits| {
        let values = define(std::array::from_fn(|at| Int {
            s: ty.signed(bits[at]),
            u: bits[at].into(),
            width: ty.bits.into(),
        }))?;
        Some(results.iter().zip(values).map(|(ty, value)| ty.wrap(value)).collect())
    })
}

pub fn subjects(ty: Ty) -> Vec<Subject> {
    let mut all = vec![
        subject("fmai", ty, [ty], |[a, b, c]| Some([a.s * b.s + c.s])),
        subject("divremsi", ty, [ty, ty], |[a, b]| Some([a.s / b.under(a)?, a.s % b.s])),
        subject("divremui", ty, [ty, ty], |[a, b]| Some([a.u / b.nonzero()?.u, a.u % b.u])),
        subject("addui_extended", ty, [ty, I1], |[a, b]| Some([a.u + b.u, (a.u + b.u) >> a.width])),
        subject("subui_extended", ty, [ty, I1], |[a, b]| Some([a.u - b.u, (a.u - b.u < 0).into()])),
    ];
    all.extend(UNARY.iter().map(|(name, define)| subject(name, ty, [ty], |x| Some([define(x)?]))));
    all.extend(BINARY.iter().map(|(name, define)| subject(name, ty, [ty], |x| Some([define(x)?]))));
    all.extend(COMPARISONS.iter().map(|(name, define)| subject(name, ty, [I1], |x| Some([define(x)?]))));
    for to in INTEGERS {
        let names: &[_] = if to.bits > ty.bits {
            &["extsi", "extui"]
        } else if to == ty {
            &["bitcast"]
        } else {
            &["trunci"]
        };
        all.extend(names.iter().map(|&name| {
            Subject::conversion(name, ty, to, move |a| {
                Some(to.wrap(if name == "extsi" { ty.signed(a) } else { a.into() }))
            })
        }));
        let narrower = ty.bits.min(to.bits);
        for (offset, width) in [(0, narrower), (ty.bits - 1, 1), (ty.bits / 4, narrower.div_ceil(2))] {
            let annotation = format!("{{offset = {offset}, width = {width}}} : {} -> {}", ty.name, to.name);
            let field = move |a: Int| a.u / (1 << offset) % (1 << width);
            all.push(subject("bitfield.extractu", ty, [to], move |[a]| Some([field(a)])).annotated(annotation.clone()));
            all.push(
                subject("bitfield.extracts", ty, [to], move |[a]| {
                    Some([field(a) - (field(a) >> (width - 1) << width)])
                })
                .annotated(annotation),
            );
        }
    }
    for to in FLOATS {
        let round = move |value: i128| Some(to.round_inexact(value as f64, (value - value as f64 as i128) as f64));
        all.push(Subject::conversion("sitofp", ty, to, move |a| round(ty.signed(a))));
        all.push(Subject::conversion("uitofp", ty, to, move |a| round(a.into())));
        all.extend((to.bits == ty.bits).then(|| Subject::conversion("bitcast", ty, to, |a| Some(Outcome::Bits(a)))));
    }
    all
}
