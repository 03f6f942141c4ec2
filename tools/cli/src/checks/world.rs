//! The values of one sample, and the process that runs its calls.

use super::prepare::entry_name;
use super::{Fault, expect, generate};
use loomvm::{Handle, Process};
use loomvm_loom::ir::{self, Arithmetic, Data, Extent, Function, Op, SourceOp, Symbol, Value, ValueList};
use loomvm_lowering::parts_of;
use loomvm_spec::{Scalar, ScalarOp};
use std::ops::Range;

/// One word of a value, as the bytecode splits it. A tensor is one buffer, and a stream its key.
#[derive(Clone)]
pub enum Part {
    Bits(u64),
    /// A range of the world's memory.
    Buffer(Range<usize>),
    /// The same, holding a copy of a buffer that a call made.
    Returned(Range<usize>),
    NullBuffer,
    Handle(Option<Handle>),
}

pub struct World<'a> {
    pub module: &'a ir::Module,
    pub check: &'a Function,
    /// Every tensor lies in here, so that calls can be lent ranges that overlap.
    pub memory: Vec<u8>,
    values: Vec<Vec<Part>>,
    process: Process,
}

const MOST_MEMORY: usize = 1 << 30;

impl<'a> World<'a> {
    pub fn new(module: &'a ir::Module, check: &'a Function, process: Process) -> Self {
        Self { module, check, memory: Vec::new(), values: vec![Vec::new(); check.value_count()], process }
    }

    /// Ends the sample: its handles are dropped, and then the deinitializers run.
    pub fn finish(self) -> Result<(), Fault> {
        let handles = self
            .values
            .into_iter()
            .flatten()
            .filter_map(|part| if let Part::Handle(handle) = part { handle } else { None });
        let failures: Vec<String> = handles.filter_map(|handle| handle.release().err()).collect();
        let failure = failures.into_iter().next().or_else(|| Some(self.process.finish().err()?.to_string()));
        failure.map_or(Ok(()), |message| Err(Fault { span: self.check.span, message }))
    }

    pub fn parts(&self, value: Value) -> &[Part] {
        &self.values[value.as_u32() as usize]
    }

    pub fn set(&mut self, value: Value, parts: Vec<Part>) {
        self.values[value.as_u32() as usize] = parts;
    }

    pub fn set_counter_and_stream(&mut self, params: ValueList, counter: u64, stream: u64) {
        params.iter().zip([counter, stream]).for_each(|(param, bits)| self.set(param, vec![Part::Bits(bits)]));
    }

    /// The number that is part `part` of a value.
    pub fn bits(&self, value: Value, part: usize) -> u64 {
        if let Some(Part::Bits(bits)) = self.parts(value).get(part) { *bits } else { 0 }
    }

    pub fn extent(&self, extent: Extent) -> i64 {
        match extent {
            Extent::Fixed(literal) => literal,
            Extent::Dynamic(value) => self.bits(value, 0) as i64,
        }
    }

    /// The memory of a buffer, tensor or view; none for null.
    pub fn range(&self, value: Value) -> Option<Range<usize>> {
        if let Some(Part::Buffer(range) | Part::Returned(range)) = self.parts(value).first() {
            Some(range.clone())
        } else {
            None
        }
    }

    /// New zeroed bytes. A gap keeps them from touching others, and keeps them aligned for atomics.
    pub fn allocate(&mut self, length: usize) -> Result<Range<usize>, String> {
        let start = (self.memory.len() + 1).next_multiple_of(16);
        let end = start.checked_add(length).filter(|&end| end <= MOST_MEMORY);
        let end =
            end.ok_or_else(|| format!("the sample's tensors are larger than the limit of {} MiB", MOST_MEMORY >> 20))?;
        self.memory.resize(end, 0);
        Ok(start..end)
    }

    /// Carries out ops other than trials and comparisons. Parameters have been set.
    pub fn follow(&mut self, ops: &[Op]) -> Result<(), Fault> {
        ops.iter().try_for_each(|op| self.step(op).map_err(Fault::at(op)))
    }

    fn step(&mut self, op: &Op) -> Result<(), String> {
        use SourceOp::*;
        let scalar = |value| self.check.ty(value).scalar().unwrap_or(Scalar::I64);
        let result = match op.kind {
            Call | Generate | Invoke => return op.symbols().try_for_each(|callee| self.call(op, callee, op.results)),
            CheckLiteral | GenerateFill | GenerateIota | GenerateUniform => return generate::elements(self, op),
            _ if expect::is_expectation(op) => return expect::hold(op, [self, self]),
            Constant | IndexConstant => {
                Part::Bits(op.literal().map_or(Ok(0), |literal| literal.bits(scalar(op.results.at(0))))?)
            }
            Arithmetic(_, self::Arithmetic::Plain(row)) => self.compute(row, op)?,
            IndexCast => {
                let (from, to) = (scalar(op.operands[0]), scalar(op.results.at(0)));
                let bits = self.bits(op.operands[0], 0);
                Part::Bits(to.canonical(if to == Scalar::Offset { from.unsigned(bits) } else { bits }))
            }
            BufferNull => Part::NullBuffer,
            TensorView => self.alias(op)?,
            EntropyFork => {
                let name = op.clause("name").and_then(Data::text).unwrap_or_default();
                Part::Bits(generate::mix(!self.bits(op.operands[0], 0), generate::hash(name)))
            }
            EntropyRead => Part::Bits(
                op.indexes()
                    .fold(self.bits(op.operands[0], 0), |key, index| generate::mix(key, self.extent(index) as u64)),
            ),
            _ => return Ok(()),
        };
        self.set(op.results.at(0), vec![result]);
        Ok(())
    }

    fn compute(&self, row: ScalarOp, op: &Op) -> Result<Part, String> {
        let [from, to] = [op.operands[0], op.results.at(0)]
            .map(|value| self.check.ty(value).scalar().map_or(Scalar::I64, Scalar::in_body));
        let operands =
            std::array::from_fn(|position| op.operands.get(position).map_or(0, |&operand| self.bits(operand, 0)));
        row.eval(from, to, operands)
            .map(Part::Bits)
            .map_err(|_| format!("badarith: `{}` has no result for these operands", op.kind.name()))
    }

    fn alias(&self, op: &Op) -> Result<Part, String> {
        let whole = self.range(op.operands[0]).unwrap_or_default();
        let (offset, length) =
            (op.clause("offset").and_then(Data::int).unwrap_or(0) as usize, self.grid(op.results.at(0))?.span()?.len());
        if offset.checked_add(length).is_none_or(|end| end > whole.len()) {
            return Err(format!("{length} bytes from byte {offset} do not fit a tensor of {} bytes", whole.len()));
        }
        Ok(Part::Buffer(whole.start + offset..whole.start + offset + length))
    }

    /// Calls `callee` with the op's operands, and puts what it gives in `results`.
    pub fn call(&mut self, op: &Op, callee: Symbol, results: ValueList) -> Result<(), String> {
        let function = self.module.function(callee).ok_or("the callee is not defined")?;
        let mut args = Vec::new();
        for (&operand, param) in op.operands.iter().zip(function.params.iter()) {
            // A tensor that is passed for a view lacks the origin, which is zero.
            let parts = self.parts(operand).iter().cloned().chain([Part::Bits(0)]);
            args.extend(parts_of(function.ty(param)).zip(parts).map(|(ty, part)| match part {
                Part::Bits(bits) => loomvm::Value::from_bits(ty.scalar().unwrap_or(Scalar::I64), bits),
                Part::Buffer(range) | Part::Returned(range) => loomvm::Value::Range(range),
                Part::NullBuffer => loomvm::Value::Buffer(None),
                Part::Handle(handle) => loomvm::Value::Handle(handle),
            }));
        }
        let returned = self.process.call_in(&mut self.memory, &entry_name(self.module, function), &mut args);
        let mut kept: Vec<Part> = Vec::new();
        for value in returned.map_err(|error| format!("`@{}` failed: {error}", self.module.name(callee)))? {
            kept.push(if let loomvm::Value::Same(first) = value { kept[first].clone() } else { self.keep(value)? });
        }
        let mut kept = kept.into_iter();
        for (result, declared) in results.iter().zip(function.results.iter()) {
            self.set(result, kept.by_ref().take(parts_of(function.ty(declared)).count()).collect());
        }
        Ok(())
    }

    fn keep(&mut self, value: loomvm::Value) -> Result<Part, String> {
        Ok(match value {
            loomvm::Value::Range(range) => Part::Buffer(range),
            loomvm::Value::Handle(handle) => Part::Handle(handle),
            loomvm::Value::Buffer(None) => Part::NullBuffer,
            loomvm::Value::Buffer(Some(bytes)) => {
                let range = self.allocate(bytes.len())?;
                self.memory[range.clone()].copy_from_slice(&bytes);
                Part::Returned(range)
            }
            number => Part::Bits(number.to_bits().map_or(0, |(_, bits)| bits)),
        })
    }
}
