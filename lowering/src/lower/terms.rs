//! Ops on terms, closures and tail calls.

use super::emitter::Emitter;
use super::{Tables, Target};
use crate::bytecode::{Body, Exit, Hints, Inst, Linkage, Terminator, Values};
use loomvm_loom::ir::{self, Extent, SourceOp, Type};
use loomvm_spec::ids::{FuncId, LiteralId, Location, RecordId, Value};
use loomvm_spec::term::{Field, Segment, TermOp, Test, syntax};
use loomvm_spec::{Op, Scalar, ScalarOp, Trap, Ty};

const VERIFIED: &str = "the verifier has checked it";

impl<'a> Emitter<'_, 'a> {
    /// None if `op` is no such op.
    pub fn term_op(&mut self, op: &'a ir::Op) -> Option<()> {
        use SourceOp::*;
        let row = match op.kind {
            TermAdd => TermOp::Add,
            TermSub => TermOp::Sub,
            TermMul => TermOp::Mul,
            TermFdiv => TermOp::Fdiv,
            TermDiv => TermOp::Div,
            TermRem => TermOp::Rem,
            TermBand => TermOp::Band,
            TermBor => TermOp::Bor,
            TermBxor => TermOp::Bxor,
            TermBsl => TermOp::Bsl,
            TermBsr => TermOp::Bsr,
            TermNeg => TermOp::Neg,
            TermBnot => TermOp::Bnot,
            TermSize => TermOp::Size,
            TermCons => TermOp::Cons,
            TermHead => TermOp::Head,
            TermTail => TermOp::Tail,
            TermMapFind => TermOp::MapFind,
            TermMapPut => TermOp::MapPut,
            TermMapUpdate => TermOp::MapUpdate,
            _ => return self.compound_term_op(op),
        };
        self.direct(op, Op::Term(row));
        Some(())
    }

    fn compound_term_op(&mut self, op: &'a ir::Op) -> Option<()> {
        use SourceOp::*;
        let mut args = self.flatten(&op.operands);
        let to = match op.kind {
            TermConstant => Op::Literal(self.tables.literal(op.text())),
            TermBox => return self.gives(op, |this| this.box_value(args[0])),
            TermUnbox if self.ty(op.results.at(0)).payload().is_some() => Op::UnboxObject,
            TermUnbox => return self.gives(op, |this| this.unbox(args[0], this.ty(op.results.at(0)))),
            TermIs => Op::Is(Test::from_name(op.text()).expect(VERIFIED)),
            TermCmp => return self.gives(op, |this| this.compare_terms(op.text(), args[0], args[1])),
            TermTuple => Op::Tuple,
            TermMap => {
                args = [self.value(Op::Tuple, &args, Ty::Term)][..].into();
                Op::Term(TermOp::Map)
            }
            TermElement => self.indexed(op, &mut args, TermOp::Element),
            TermWith => self.indexed(op, &mut args, TermOp::With),
            TermArrayGet => self.indexed(op, &mut args, TermOp::ArrayGet),
            TermArraySet => self.indexed(op, &mut args, TermOp::ArraySet),
            TermArray => {
                args[0] = self.count(args[0]);
                Op::Term(TermOp::Array)
            }
            TermTake | TermAppend => {
                let segment = Segment::from_name(op.text()).expect(VERIFIED);
                let size = if segment == Segment::Utf8 { self.int(0) } else { self.count(args.pop()?) };
                args.push(size);
                if op.kind == TermTake { Op::Take(segment) } else { Op::Append(segment) }
            }
            TermRecord => Op::Record(self.record(op)),
            TermRecordIs => Op::RecordIs(self.record(op)),
            TermRecordGet => Op::RecordGet(self.field(op)),
            TermRecordWith => Op::RecordWith(self.field(op)),
            TermFun => {
                Op::Fun(self.tables.closure_entry(op.symbols().next()?, args.len(), self.body.locations[self.loc]))
            }
            TermApply => {
                args.rotate_left(1);
                Op::Apply
            }
            _ => return None,
        };
        let results = self.fresh(op.results);
        self.push(to, args, results, Hints::empty());
        Some(())
    }

    fn gives(&mut self, op: &ir::Op, result: impl FnOnce(&mut Self) -> Value) -> Option<()> {
        let result = result(self);
        self.bind(op.results.at(0), &[result]);
        Some(())
    }

    /// Makes the op's index its second operand.
    fn indexed(&mut self, op: &ir::Op, args: &mut Values, row: TermOp) -> Op {
        let index = match op.indexes().next() {
            Some(Extent::Fixed(index)) => self.int(index),
            _ => args.pop().expect(VERIFIED),
        };
        args.insert(1, index);
        Op::Term(row)
    }

    fn count(&mut self, count: Value) -> Value {
        if self.body.types[count] == Ty::Term { self.unbox(count, Type::INDEX) } else { count }
    }

    fn record(&self, op: &ir::Op) -> RecordId {
        if let Target::Record(record) = self.target(op) { record } else { unreachable!("{VERIFIED}") }
    }

    fn field(&self, op: &ir::Op) -> Field {
        let record = self.record(op);
        let index = self.tables.module.records[record].fields.iter().position(|field| field == op.text());
        Field { record, index: index.expect(VERIFIED) as u32 }
    }

    pub fn literal(&mut self, text: &'a str) -> Value {
        let literal = self.tables.literal(text);
        self.value(Op::Literal(literal), &[], Ty::Term)
    }

    fn compare_terms(&mut self, predicate: &str, a: Value, b: Value) -> Value {
        let (row, operands) = match predicate {
            "eq" | "ne" => (TermOp::Eq, [a, b]),
            "like" | "unlike" => (TermOp::Like, [a, b]),
            "lt" | "ge" => (TermOp::Lt, [a, b]),
            _ => (TermOp::Lt, [b, a]),
        };
        let holds = self.value(Op::Term(row), &operands, Ty::I1);
        if !matches!(predicate, "ne" | "unlike" | "ge" | "le") {
            return holds;
        }
        let truth = self.constant(Scalar::I1, 1);
        self.compute(ScalarOp::Xor, &[holds, truth])
    }

    fn box_value(&mut self, value: Value) -> Value {
        let (op, value) = match self.body.types[value] {
            Ty::I1 => (Op::Term(TermOp::BoxBool), value),
            Ty::Scalar(int) if int.is_int() => {
                (Op::Term(TermOp::BoxInt), self.convert(ScalarOp::ExtS, value, Scalar::I64))
            }
            Ty::Scalar(_) => (Op::Term(TermOp::BoxFloat), self.convert(ScalarOp::ExtF, value, Scalar::F64)),
            Ty::Buffer => (Op::Term(TermOp::BoxBuffer), value),
            _ => (Op::BoxObject, value),
        };
        self.value(op, &[value], Ty::Term)
    }

    fn unbox(&mut self, term: Value, to: Type) -> Value {
        let (row, wide) = match to.scalar().map(Scalar::in_body) {
            None => return self.value(Op::Term(TermOp::UnboxBuffer), &[term], Ty::Buffer),
            Some(Scalar::I1) => (TermOp::UnboxBool, Scalar::I1),
            Some(int) if int.is_int() => (TermOp::UnboxInt, Scalar::I64),
            Some(_) => (TermOp::UnboxFloat, Scalar::F64),
        };
        let whole = self.value(Op::Term(row), &[term], wide);
        let Some(to) = to.scalar().map(Scalar::in_body).filter(|&to| to != wide) else { return whole };
        let narrow = self.convert(if to.is_int() { ScalarOp::Trunc } else { ScalarOp::TruncFloat }, whole, to);
        let fits = if to.is_int() {
            let back = self.convert(ScalarOp::ExtS, narrow, wide);
            self.compute(ScalarOp::Eq, &[back, whole])
        } else {
            self.compute(ScalarOp::IsFiniteF, &[narrow])
        };
        self.effect(Op::Term(TermOp::Require), &[fits]);
        narrow
    }

    /// Ends the block by `exc.raise` or `exc.reraise`.
    pub fn raise(&mut self, op: &'a ir::Op) {
        let mut args = self.flatten(&op.operands);
        if op.kind == SourceOp::Raise {
            args.insert(0, self.literal(op.text()));
        }
        self.never_return(if op.kind == SourceOp::Raise { TermOp::Raise } else { TermOp::Reraise }, &args);
    }

    pub fn never_return(&mut self, row: TermOp, args: &[Value]) {
        self.effect(Op::Term(row), args);
        self.terminate(Terminator::new(Exit::Trap(Trap::Unreachable), &[], [], self.loc));
    }

    /// Ends the block by `func.tail_call` or `term.tail_apply`.
    pub fn tail_call(&mut self, op: &ir::Op) {
        let mut args = self.flatten(&op.operands);
        let exit = match self.target(op) {
            Target::Function(callee) => {
                let function = &mut self.tables.module.functions[callee];
                if function.signature.params.contains(&Ty::Buffer) {
                    function.linkage |= Linkage::TAKES_BUFFERS;
                }
                Exit::TailCall(callee)
            }
            Target::Import(import) => {
                let types = &self.tables.module.imports[import].signature.results;
                let results: Values = types.iter().map(|ty| self.body.types.push(ty.in_body())).collect();
                self.push(Op::CallImport(import), std::mem::replace(&mut args, results.clone()), results, Hints::TAIL);
                Exit::Return
            }
            _ => {
                args.rotate_left(1);
                Exit::TailApply
            }
        };
        self.terminate(Terminator::new(exit, &args, [], self.loc));
    }
}

impl<'a> Tables<'a> {
    pub fn literal(&mut self, text: &'a str) -> LiteralId {
        *self.literals.entry(text).or_insert_with(|| self.module.literals.push(syntax::parse(text).expect(VERIFIED)))
    }

    /// What a closure of `body` runs: that itself, or a function that first takes out the captured terms.
    fn closure_entry(&mut self, body: ir::Symbol, captured: usize, location: Location) -> FuncId {
        match (self.targets[body], self.closure_entries.get(&(body, captured))) {
            (Target::Function(function), _) if captured == 0 => return function,
            (_, Some(&made)) => return made,
            _ => {}
        }
        let arity = self.ir.function(body).expect(VERIFIED).params.len() - captured;
        let mut entry = Body::default();
        let loc = entry.locations.push(location);
        let block = entry.new_block(loc);
        let params: Values = (0..arity + usize::from(captured > 0)).map(|_| entry.new_value(Ty::Term)).collect();
        let (mut args, mut insts) = (Values::from_slice(&params[..arity]), Vec::new());
        for position in 0..captured as u64 {
            let (index, value) = (entry.new_value(Ty::I64), entry.new_value(Ty::Term));
            insts.push(Inst::new(Op::Const(position), &[], &[index], loc));
            insts.push(Inst::new(Op::Term(TermOp::Captured), &[params[arity], index], &[value], loc));
            args.push(value);
        }
        entry.blocks[block].terminator = match self.targets[body] {
            Target::Function(function) => Terminator::new(Exit::TailCall(function), &args, [], loc),
            Target::Import(import) => {
                let result = entry.new_value(Ty::Term);
                insts.push(Inst { hints: Hints::TAIL, ..Inst::new(Op::CallImport(import), &args, &[result], loc) });
                Terminator::new(Exit::Return, &[result], [], loc)
            }
            _ => unreachable!("{VERIFIED}"),
        };
        (entry.blocks[block].params, entry.blocks[block].insts) = (params, insts);
        let symbol = format!("{}.fun", self.ir.name(body));
        let made = self.add_function(symbol, Linkage::empty(), vec![Ty::Term], entry, Default::default());
        *self.closure_entries.entry((body, captured)).or_insert(made)
    }
}
