//! Every scalar op at every width, on edge values: the constant folder, the interpreter and the JIT, with
//! operands in registers and as immediates, against a model that shares no code with the op table.

mod floats;
mod integers;
mod numbers;

use loomvm::{Engine, ErrorKind, Module, Scalar, Settings, Tier, Trap, Value};
use loomvm_lowering::opt::{Level, optimize};
use loomvm_spec::source_op::{Family, SourceOp};
use numbers::{Outcome, Ty};
use std::collections::HashMap;
use std::fmt::Write;

/// One op at one choice of types.
pub struct Subject {
    /// The text after `scalar.`, up to the operands.
    name: String,
    /// The text after the operands.
    annotation: String,
    operands: Vec<Ty>,
    results: Vec<Ty>,
    model: Model,
}

/// From the bits of the operands to what each result must be; none if the op fails.
type Model = Box<dyn Fn(&[u64]) -> Option<Vec<Outcome>>>;

impl Subject {
    fn new(
        name: &str,
        operands: &[Ty],
        results: &[Ty],
        model: impl Fn(&[u64]) -> Option<Vec<Outcome>> + 'static,
    ) -> Self {
        let annotation = format!(": {}", operands[0].name);
        Self {
            name: name.into(),
            annotation,
            operands: operands.into(),
            results: results.into(),
            model: Box::new(model),
        }
    }

    fn conversion(name: &str, from: Ty, to: Ty, model: impl Fn(u64) -> Option<Outcome> + 'static) -> Self {
        Self::new(name, &[from], &[to], move |x| Some(vec![model(x[0])?]))
            .annotated(format!(": {} to {}", from.name, to.name))
    }

    fn annotated(self, annotation: String) -> Self {
        Self { annotation, ..self }
    }

    /// Every combination of edge values; of fewer of them as the operands get more.
    fn cases(&self) -> Vec<Vec<u64>> {
        let count = [usize::MAX, 16, 6][self.operands.len() - 1];
        self.operands.iter().fold(vec![Vec::new()], |cases, ty| {
            let edges = &ty.edges();
            cases
                .iter()
                .flat_map(|case| edges.iter().take(count).map(move |&edge| [case, &[edge][..]].concat()))
                .collect()
        })
    }

    /// A function that applies the op once for each list of constants, where none stands for a parameter.
    /// A narrow integer result is widened too, which shows any dirt above its bits.
    fn function(&self, name: usize, uses: &[Vec<Option<u64>>]) -> String {
        let (mut body, mut results) = (String::new(), Vec::new());
        let mut constants = HashMap::new();
        for (row, operands) in uses.iter().enumerate() {
            let operand = |(position, (bits, ty)): (usize, (&Option<u64>, &Ty))| match *bits {
                None => format!("%p{position}"),
                Some(bits) => constants.entry((ty.name, bits)).or_insert_with(|| ty.constant(bits, &mut body)).clone(),
            };
            let operands = operands.iter().zip(&self.operands).enumerate().map(operand).collect::<Vec<_>>().join(", ");
            let names: Vec<_> = (0..self.results.len()).map(|position| format!("%r{row}_{position}")).collect();
            writeln!(body, "{} = scalar.{} {operands} {}", names.join(", "), self.name, self.annotation).unwrap();
            for (name, ty) in names.into_iter().zip(&self.results) {
                results.push((name.clone(), ty.name));
                if ty.is_narrow_integer() {
                    writeln!(body, "{name}_wide = scalar.extsi {name} : {} to i64", ty.name).unwrap();
                    results.push((name + "_wide", "i64"));
                }
            }
        }
        let params: Vec<_> =
            self.operands.iter().enumerate().map(|(position, ty)| format!("%p{position}: {}", ty.name)).collect();
        let (names, types): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        let (params, names, types) = (params.join(", "), names.join(", "), types.join(", "));
        format!("func.def public @f{name}({params}) -> ({types}) {{\n{body}func.return {names} : {types}\n}}\n")
    }
}

/// One function, and the calls of it: the arguments, and the case that each use of the op then is.
struct Probe {
    uses: Vec<Vec<Option<u64>>>,
    calls: Vec<(Vec<u64>, Vec<usize>)>,
}

/// The functions in which the operands that `is_constant` picks are constants.
fn probes(cases: &[Vec<u64>], expected: &[Option<Vec<Outcome>>], is_constant: impl Fn(usize) -> bool) -> Vec<Probe> {
    let part = |case: &[u64], wanted| {
        case.iter().enumerate().map(|(at, &bits)| (is_constant(at) == wanted).then_some(bits)).collect::<Vec<_>>()
    };
    let mut by_constants = std::collections::BTreeMap::<_, Vec<usize>>::new();
    cases.iter().enumerate().for_each(|(number, case)| by_constants.entry(part(case, true)).or_default().push(number));
    // A use that may fail needs a function to itself. Each has its cases in the same order of arguments.
    let (safe, failing): (Vec<_>, Vec<_>) =
        by_constants.into_iter().partition(|(_, numbers)| numbers.iter().all(|&number| expected[number].is_some()));
    let probe = |group: &[(Vec<Option<u64>>, Vec<usize>)]| {
        let call =
            |nth: usize| (cases[group[0].1[nth]].clone(), group.iter().map(|(_, numbers)| numbers[nth]).collect());
        Probe {
            uses: group.iter().map(|(constants, _)| constants.clone()).collect(),
            calls: (0..group[0].1.len()).map(call).collect(),
        }
    };
    safe.chunks(32).chain(failing.chunks(1)).map(probe).collect()
}

fn agree(subject: &Subject) {
    let cases = subject.cases();
    let expected: Vec<_> = cases.iter().map(|case| (subject.model)(case)).collect();
    let arity = subject.operands.len();
    let mut all = probes(&cases, &expected, |_| true);
    let folded = all.len();
    all.extend(probes(&cases, &expected, |_| false));
    all.extend((0..arity).filter(|_| arity > 1).flat_map(|constant| probes(&cases, &expected, |at| at == constant)));
    let text: String = all.iter().enumerate().map(|(name, probe)| subject.function(name, &probe.uses)).collect();
    let module = Module::from_source("ops.loom", &text).unwrap_or_else(|error| panic!("{error}"));

    for (id, probe) in module.bytecode().functions.keys().zip(&all[..folded]) {
        let computes = || {
            optimize(module.bytecode(), id, Level::Full)
                .insts()
                .any(|inst| matches!(inst.op, loomvm_spec::Op::Scalar(_)))
        };
        assert!(
            expected[probe.calls[0].1[0]].is_none() || !computes(),
            "{} {} is not folded",
            subject.name,
            subject.annotation
        );
    }

    // Where the model allows a range, the tiers must still give the same bits.
    let mut seen: Vec<Vec<u64>> = vec![Vec::new(); cases.len()];
    let baseline = Settings { cpu_features: false, ..Tier::Jit.into() };
    for settings in [Tier::Interp.into(), Tier::Jit.into(), baseline]
        .into_iter()
        .filter(|settings| Tier::AVAILABLE.contains(&settings.tier))
    {
        let mut process = Engine::with_settings(settings).link(&module).unwrap().process().unwrap();
        let skipped = if settings.tier == Tier::Interp { 0 } else { folded };
        for (name, probe) in all.iter().enumerate().skip(skipped) {
            for (args, numbers) in &probe.calls {
                let context = |number: usize| {
                    format!(
                        "{} {:x?} {} as {:x?} with {settings:?}",
                        subject.name, cases[number], subject.annotation, probe.uses[0]
                    )
                };
                let mut args: Vec<_> = args
                    .iter()
                    .zip(&subject.operands)
                    .map(|(&bits, ty)| Value::from_bits(Scalar::from_name(ty.name).unwrap(), bits))
                    .collect();
                let called = process.call(&format!("f{name}"), &mut args).map_err(|error| error.kind());
                if expected[numbers[0]].is_none() {
                    assert_eq!(called, Err(ErrorKind::Trap(Trap::Arithmetic)), "{}", context(numbers[0]));
                    continue;
                }
                let mut results = called
                    .unwrap_or_else(|kind| panic!("{kind:?}: {}", context(numbers[0])))
                    .into_iter()
                    .map(|value| value.to_bits().unwrap().1);
                for &number in numbers {
                    for (position, (ty, outcome)) in
                        subject.results.iter().zip(expected[number].iter().flatten()).enumerate()
                    {
                        let bits = results.next().unwrap() & ty.mask();
                        assert!(outcome.admits(*ty, bits), "{bits:#x} is not {outcome:x?}: {}", context(number));
                        assert!(
                            !ty.is_narrow_integer() || results.next() == Some(ty.signed(bits) as u64),
                            "widened: {}",
                            context(number)
                        );
                        if seen[number].len() == position {
                            seen[number].push(bits);
                        }
                        assert!(
                            seen[number][position] == bits || matches!(outcome, Outcome::Nan),
                            "tiers differ: {}",
                            context(number)
                        );
                    }
                }
            }
        }
    }
}

macro_rules! at_each_type {
    ($($subjects:path: $($test:ident $ty:ident),*;)*) => {
        $($(
            #[test]
            fn $test() {
                $subjects(numbers::$ty).iter().for_each(agree);
            }
        )*)*
    };
}

at_each_type! {
    integers::subjects: i1_ops I1, i8_ops I8, i16_ops I16, i32_ops I32, i64_ops I64;
    floats::subjects: f8e4m3_ops F8E4M3, f8e5m2_ops F8E5M2, f16_ops F16, bf16_ops BF16, f32_ops F32, f64_ops F64;
}

#[test]
fn the_model_has_every_scalar_op_of_the_table() {
    let subjects = [integers::subjects(numbers::I32), floats::subjects(numbers::F32)];
    let words = |subject: &Subject| {
        subject.name.split([' ', ',', '<', '>']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let modelled: Vec<_> = subjects.iter().flatten().map(|subject| format!("scalar.{}", words(subject))).collect();
    for op in SourceOp::all().filter(|op| matches!(op, SourceOp::Arithmetic(Family::Scalar, _))) {
        let name = format!("{} {}", op.name(), op.mode().unwrap_or_default());
        assert!(modelled.iter().any(|modelled| modelled == name.trim_end()), "{name}");
    }
}
