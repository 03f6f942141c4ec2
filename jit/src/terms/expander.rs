//! The walk that rewrites a body, and the forms in which it keeps values.

use super::exclusive::exclusive_values;
use super::fact::{Fact, Range, SMALLS, is_within};
use super::facts::Facts;
use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{Body, Edge, Exit, Inst, Terminator, Values};
use loomvm_lowering::opt::builder::Builder;
use loomvm_lowering::opt::edit::use_counts;
use loomvm_spec::frame::{Runtime, SLOT_BYTES};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::{self, BOXED_TAG, Kind, Kinds, SMALL_SHIFT, SMALL_TAG, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Trap, Ty};

/// What stands for a value of the old body in the new.
#[derive(Clone, Copy)]
pub enum Form {
    /// A value of the same type.
    Plain(Value),
    /// The `f64` of a float.
    Float(Value),
    /// The `i64` of an integer, which need not be small. It does not outlast its region.
    Whole(Value, Range),
    Rest(Rest),
}

/// The bits of `base` from `offset` on. If `base` is no bitstring, it stands for itself.
#[derive(Clone, Copy)]
pub struct Rest {
    pub base: Value,
    pub offset: Value,
    /// The size of `base` if inline code can read it, or else zero.
    pub limit: Value,
}

pub struct Expander<'a> {
    pub builder: Builder<'a>,
    pub facts: Facts<'a>,
    pub runtime: &'a dyn Runtime,
    pub uses: SecondaryMap<Value, u32>,
    pub forms: SecondaryMap<Value, Option<Form>>,
    /// The values that nothing else can name by the time they are changed.
    pub exclusive: EntitySet<Value>,
    /// For such a value, the `i1` that says whether nothing else named it when it was defined.
    pub unshared: SecondaryMap<Value, Option<Value>>,
    /// The [`Rest::limit`] of each term that has been read from, with the old block that has it.
    pub limits: HashMap<Value, (Block, Value)>,
    /// Where inline code goes when its case is not the one at hand. It is made on first use.
    pub miss: Option<Block>,
    /// The latest inline code is known to miss, so its miss is not rare.
    pub is_hopeless: bool,
    /// Whether the function is known to compute with floats.
    pub has_floats: bool,
}

pub fn expand<'a>(body: &'a mut Body, facts: Facts<'a>, runtime: &'a dyn Runtime) {
    let is_float = |value: Value| body.types[value] == Ty::Term && facts.everywhere(value).kinds == Kinds::FLOAT;
    let (order, entry) = (facts.order.clone(), body.entry());
    let mut expander = Expander {
        uses: use_counts(body),
        exclusive: exclusive_values(body),
        has_floats: body.types.keys().any(is_float),
        forms: SecondaryMap::new(),
        unshared: SecondaryMap::new(),
        limits: HashMap::new(),
        miss: None,
        is_hopeless: false,
        builder: Builder::at_end(body, entry),
        facts,
        runtime,
    };
    let rests = super::bits::rest_params(expander.builder.body, &order);
    let old_params: SecondaryMap<Block, Values> =
        order[1..].iter().map(|&block| (block, expander.receive(block, &rests))).collect();
    for &block in &order {
        let data = &mut expander.builder.body.blocks[block];
        let (insts, end) = (std::mem::take(&mut data.insts), data.terminator.clone());
        expander.builder.block = block;
        expander.facts.enter(block);
        let mut rest = &insts[..];
        while !rest.is_empty() {
            expander.builder.loc = rest[0].loc;
            let count = expander.next(rest, &end);
            rest[..count].iter().for_each(|inst| expander.facts.step(inst));
            rest = &rest[count..];
        }
        expander.terminator(end, &old_params);
    }
}

impl Expander<'_> {
    /// Gives the parameters of `block` their forms. Returns the old ones.
    fn receive(&mut self, block: Block, rests: &EntitySet<Value>) -> Values {
        let old = std::mem::take(&mut self.builder.body.blocks[block].params);
        for &param in &old {
            self.forms[param] = Some(if rests.contains(param) {
                let [base, offset, limit] = [Ty::Term, Ty::I64, Ty::I64].map(|ty| self.param(block, ty));
                Form::Rest(Rest { base, offset, limit })
            } else {
                self.joined(block, param)
            });
            if self.exclusive.contains(param) {
                self.unshared[param] = Some(self.param(block, Ty::I1));
            }
        }
        old
    }

    pub fn param(&mut self, block: Block, ty: Ty) -> Value {
        let param = self.builder.body.new_value(ty);
        self.builder.body.blocks[block].params.push(param);
        param
    }

    /// A new parameter of `block` for `value`.
    pub fn joined(&mut self, block: Block, value: Value) -> Form {
        let ty = self.builder.body.types[value];
        let is_float = ty == Ty::Term && self.facts.everywhere(value).kinds == Kinds::FLOAT;
        if is_float { Form::Float(self.param(block, Ty::F64)) } else { Form::Plain(self.param(block, ty)) }
    }

    /// What to pass for `value` to parameters of this form.
    pub fn pass(&mut self, value: Value, form: Form, args: &mut Values) {
        match form {
            Form::Float(_) => args.push(self.float(value)),
            Form::Rest(_) => {
                let Rest { base, offset, limit } = self.rest(value);
                args.extend([base, offset, limit]);
            }
            Form::Plain(_) | Form::Whole(..) => args.push(self.plain(value)),
        }
    }

    /// Expands some of the first `insts`, and says how many.
    fn next(&mut self, insts: &[Inst], end: &Terminator) -> usize {
        let inst = &insts[0];
        self.is_hopeless = false;
        match inst.op {
            Op::Take(segment) => self.take(segment, inst),
            Op::IsSkipDue | Op::Skip(_) => self.skip(inst),
            Op::Term(TermOp::MapFind) => self.find(inst),
            Op::Is(_) | Op::RecordIs(_) | Op::HasHeader(_) | Op::Runs(_) => self.test(inst),
            Op::Apply => {
                let operands = self.checked_call(&inst.args);
                self.copy_with(inst, operands);
            }
            op if op.is_on_terms() && !matches!(op, Op::Construct(_)) => {
                let count = self.region(insts, end);
                self.note_made(inst);
                return count;
            }
            _ => {
                self.copy(inst);
                self.note_made(inst);
            }
        }
        1
    }

    fn terminator(&mut self, mut end: Terminator, old_params: &SecondaryMap<Block, Values>) {
        self.builder.loc = end.loc;
        end.args = if end.exit == Exit::TailApply { self.checked_call(&end.args) } else { self.plain_all(&end.args) };
        for edge in &mut end.edges {
            for (arg, &param) in std::mem::take(&mut edge.args).into_iter().zip(&old_params[edge.target]) {
                self.pass(arg, self.form(param), &mut edge.args);
                if self.exclusive.contains(param) {
                    edge.args.push(self.unshared[arg].unwrap_or_else(|| self.builder.constant(Scalar::I1, 0)));
                }
            }
        }
        self.builder.end(end);
    }

    /// Writes `inst` as it is.
    pub fn copy(&mut self, inst: &Inst) {
        let operands = self.plain_all(&inst.args);
        self.copy_with(inst, operands);
    }

    fn copy_with(&mut self, inst: &Inst, args: Values) {
        let types = &mut self.builder.body.types;
        let results: Values = inst.results.iter().map(|&result| types.push(types[result])).collect();
        inst.results.iter().zip(&results).for_each(|(&old, &new)| self.forms[old] = Some(Form::Plain(new)));
        self.builder.push(Inst { args, results, hints: inst.hints | self.identity_hint(inst), ..*inst });
    }

    pub fn form(&self, value: Value) -> Form {
        self.forms[value].unwrap_or(Form::Plain(value))
    }

    pub fn define(&mut self, inst: &Inst, form: Form) {
        self.forms[inst.results[0]] = Some(form);
    }

    pub fn plain_all(&mut self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.plain(value)).collect()
    }

    /// `value` with its own type. For an integer that may not be small, this can miss.
    pub fn plain(&mut self, value: Value) -> Value {
        match self.form(value) {
            Form::Plain(plain) => plain,
            Form::Float(float) => self.builder.value(Op::Construct(term::header(Kind::Float, 1)), &[float], Ty::Term),
            Form::Rest(Rest { base, offset, .. }) => self.builder.term_op(TermOp::Slice, &[base, offset]),
            Form::Whole(whole, range) => {
                let shifted = self.builder.with(ScalarOp::Shl, whole, SMALL_SHIFT.into());
                if !is_within(range, SMALLS) {
                    let back = self.builder.with(ScalarOp::ShrS, shifted, SMALL_SHIFT.into());
                    self.guard_that(ScalarOp::Eq, back, whole);
                }
                let word = self.builder.with(ScalarOp::Add, shifted, SMALL_TAG as i64);
                self.immediate(word)
            }
        }
    }

    /// The `f64` of a value that is known to be a float.
    pub fn float(&mut self, value: Value) -> Value {
        match (self.form(value), self.facts.constant(value)) {
            (Form::Float(float), _) => float,
            (_, Some(word)) if self.facts.everywhere(value).kinds == Kinds::FLOAT => {
                self.builder.constant(Scalar::F64, self.facts.world.constants.read(word, 1) as i64)
            }
            _ => {
                let boxed = self.plain(value);
                self.field(boxed, 1, Ty::F64)
            }
        }
    }

    /// The tagged word of `value`.
    pub fn word(&mut self, value: Value) -> Value {
        match self.facts.constant(value) {
            Some(word) => self.int(word as i64),
            None => {
                let plain = self.plain(value);
                self.word_of(plain)
            }
        }
    }

    /// The same of a value of the new body.
    pub fn word_of(&mut self, term: Value) -> Value {
        self.builder.value(Op::TermWord, &[term], Ty::I64)
    }

    pub fn immediate(&mut self, word: Value) -> Value {
        self.builder.value(Op::WordTerm, &[word], Ty::Term)
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.builder.constant(Scalar::I64, value)
    }

    /// A word of a boxed term, counted from its header.
    pub fn field(&mut self, boxed: Value, position: usize, ty: Ty) -> Value {
        let offset = self.int((position * SLOT_BYTES) as i64 - BOXED_TAG as i64);
        self.builder.value(Op::Field, &[boxed, offset], ty)
    }

    /// The offset from a boxed term of the word `skipped` after the one at `position`.
    pub fn offset_of(&mut self, position: Value, skipped: usize) -> Value {
        let bytes = self.builder.with(ScalarOp::Shl, position, SLOT_BYTES.ilog2().into());
        self.builder.with(ScalarOp::Add, bytes, (skipped * SLOT_BYTES) as i64 - BOXED_TAG as i64)
    }

    pub fn fact(&self, value: Value) -> Fact {
        self.facts.get(value)
    }

    pub fn new_block(&mut self) -> Block {
        self.builder.body.new_block(self.builder.loc)
    }

    pub fn miss_block(&mut self) -> Block {
        let block = self.miss.unwrap_or_else(|| self.new_block());
        *self.miss.insert(block)
    }

    /// Goes to `target` if `condition` is `truth`, and on otherwise.
    pub fn leave_if(&mut self, condition: Value, truth: bool, target: Edge) {
        let next = self.new_block();
        let onward = Edge::new(next, &[]);
        if truth {
            self.builder.branch(condition, target, onward)
        } else {
            self.builder.branch(condition, onward, target)
        }
        self.builder.block = next;
    }

    /// Misses unless `condition` is `truth`.
    pub fn guard(&mut self, condition: Value, truth: bool) {
        let miss = self.miss_block();
        self.leave_if(condition, !truth, Edge::new(miss, &[]));
    }

    pub fn guard_that(&mut self, op: ScalarOp, a: Value, b: Value) {
        let holds = self.builder.binary(op, a, b);
        self.guard(holds, true);
    }

    pub fn guard_with(&mut self, op: ScalarOp, a: Value, constant: i64) {
        let b = self.int(constant);
        self.guard_that(op, a, b);
    }

    /// Goes on in the block that the code so far misses to, if it has one.
    pub fn enter_miss(&mut self) -> bool {
        self.miss.take().inspect(|&miss| self.builder.block = miss).is_some()
    }

    /// Says that the current block rarely runs.
    pub fn mark_cold(&mut self) {
        if !std::mem::take(&mut self.is_hopeless) {
            self.builder.rarely();
        }
    }

    /// Ends a block whose last op always raises.
    pub fn never_goes_on(&mut self) {
        self.builder.end(Terminator::new(Exit::Trap(Trap::Unreachable), &[], [], self.builder.loc));
    }
}
