//! The parameters of a case, and their combinations.

use super::Fault;
use super::elements::spell;
use loomvm_loom::ir::{Data, Function, Literal, Op, SourceOp, Value};
use loomvm_spec::Scalar;

const MOST_SAMPLES: usize = 1 << 20;

pub struct Parameter {
    pub value: Value,
    name: String,
    ty: Scalar,
    /// The bits of each value that it takes.
    choices: Vec<u64>,
}

impl Parameter {
    pub fn all(check: &Function, ops: &[Op]) -> Result<Vec<Self>, Fault> {
        let mut samples = 1;
        let parameter = |op: &Op| {
            let (value, ty) = (op.results.at(0), check.ty(op.results.at(0)).scalar().unwrap_or(Scalar::I64));
            let bits = |literal: Literal| {
                literal
                    .for_element(ty)
                    .bits(ty)
                    .map_err(|why| format!("{literal} is not a value of type `{ty}`: {why}"))
            };
            let choices: Vec<u64> = literals(op, ty).take(MOST_SAMPLES + 1).map(bits).collect::<Result<_, _>>()?;
            samples *= choices.len();
            let name = op.clause("name").and_then(Data::text).map_or_else(|| check.spelling(value), String::from);
            match samples {
                0 => Err("the parameter has no value".into()),
                1..=MOST_SAMPLES => Ok(Self { value, name, ty, choices }),
                _ => Err(format!("the case has more samples than the limit of {MOST_SAMPLES}")),
            }
        };
        let ops = || {
            ops.iter()
                .filter(|op| matches!(op.kind, SourceOp::ParamChoice | SourceOp::ParamRange | SourceOp::ParamSeed))
        };
        ops().map(parameter).zip(ops()).map(|(parameter, op)| parameter.map_err(Fault::at(op))).collect()
    }

    pub fn count(&self) -> usize {
        self.choices.len()
    }

    /// The combination with this number. The last parameter varies fastest.
    pub fn combination(parameters: &[Self], mut number: usize) -> Vec<(&Self, u64)> {
        let mut chosen = Vec::new();
        for parameter in parameters.iter().rev() {
            chosen.push((parameter, parameter.choices[number % parameter.count()]));
            number /= parameter.count();
        }
        chosen.reverse();
        chosen
    }

    pub fn describe(&self, bits: u64) -> String {
        format!("{} = {}", self.name, spell(self.ty, bits))
    }
}

fn literals(op: &Op, ty: Scalar) -> Box<dyn Iterator<Item = Literal> + '_> {
    let int = |name| op.literals(name).find_map(Literal::to_i64);
    let [low, high] = match op.literals("bounds").collect::<Vec<_>>()[..] {
        [low, high] => [low, high],
        _ if op.kind == SourceOp::ParamSeed => {
            return Box::new(
                (int("base").unwrap_or(0)..=i64::MAX).take(int("count").unwrap_or(0) as usize).map(Literal::Int),
            );
        }
        _ => return Box::new(op.literals("values")),
    };
    match (op.text(), low.to_i64().zip(high.to_i64()).filter(|_| ty.is_int())) {
        ("po2", Some((low, high))) => Box::new(
            (0..63).map(|power| 1 << power).filter(move |value| (low..=high).contains(value)).map(Literal::Int),
        ),
        (_, Some((low, high))) => Box::new((low..=high).step_by(int("step").unwrap_or(1) as usize).map(Literal::Int)),
        ("po2", None) => {
            let powers = (-1022..=1023).map(|power| 2f64.powi(power));
            Box::new(powers.filter(move |value| (low.to_f64()..=high.to_f64()).contains(value)).map(Literal::from))
        }
        (_, None) => {
            let step = op.literals("step").next().map_or(1.0, Literal::to_f64);
            // The upper bound is included even if rounding makes the last step pass it a little.
            let values = (0u32..).map(move |steps| low.to_f64() + step * f64::from(steps));
            Box::new(
                values
                    .take_while(move |&value| value <= high.to_f64() + step * 1e-9)
                    .map(move |value| value.min(high.to_f64()).into()),
            )
        }
    }
}
