//! Folds ops on constant terms by asking the runtime, and ops that look into a term just made.

use super::direct_arguments;
use crate::analysis::Cfg;
use crate::bytecode::{Body, Exit, Inst, Module, Values};
use crate::opt::builder::Builder;
use crate::opt::edit::Aliases;
use hashbrown::HashMap;
use loomvm_spec::ids::{FuncId, Value};
use loomvm_spec::term::{self, Constants, Kind, Kinds, SMALL_MAP_KEYS, TRUE, TermOp};
use loomvm_spec::{Effect, Op, Scalar, ScalarOp, Ty};
use smallvec::SmallVec;

/// The most words of a term that is made anew with one of them changed.
const MOST_REMADE: usize = 16;

/// What a round of folding has done.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Folded {
    #[default]
    Nothing,
    Ops,
    /// A closure is now called by name, and may be inlined.
    Calls,
}

/// Folds a body that is bound.
pub(crate) fn fold(module: &Module, body: &mut Body, constants: &dyn Constants) -> Folded {
    let mut folder = Folder { module, constants, known: HashMap::new(), folded: Folded::Nothing };
    let mut aliases = Aliases::new(body);
    for &block in Cfg::new(body).order() {
        for mut inst in std::mem::take(&mut body.blocks[block].insts) {
            inst.args.iter_mut().for_each(|arg| *arg = aliases.resolve(*arg));
            let (start, mut builder) = (body.blocks[block].insts.len(), Builder { body, block, loc: inst.loc });
            if let Some(function) = (inst.op == Op::Apply).then(|| folder.callee(&mut inst.args)).flatten() {
                inst.op = Op::Call(function);
            }
            match folder.inst(&mut builder, &inst) {
                Some(results) => {
                    inst.results.iter().zip(results).for_each(|(&old, new)| aliases.set(old, new));
                    folder.folded = folder.folded.max(Folded::Ops);
                }
                None => builder.push(inst),
            }
            body.blocks[block].insts[start..].iter().for_each(|inst| folder.learn(inst));
        }
        let end = &mut body.blocks[block].terminator;
        end.args.iter_mut().for_each(|arg| *arg = aliases.resolve(*arg));
        if let Some(function) = (end.exit == Exit::TailApply).then(|| folder.callee(&mut end.args)).flatten() {
            end.exit = Exit::TailCall(function);
        }
    }
    aliases.apply(body);
    folder.folded
}

struct Folder<'a> {
    module: &'a Module,
    constants: &'a dyn Constants,
    /// The op and operands of each constant and each term that was made here.
    known: HashMap<Value, (Op, Values)>,
    folded: Folded,
}

impl Folder<'_> {
    fn learn(&mut self, inst: &Inst) {
        use TermOp::*;
        if matches!(inst.op, Op::Const(_) | Op::Construct(_) | Op::Term(Cons | BoxInt | BoxFloat | BoxBool)) {
            self.known.insert(inst.results[0], (inst.op, inst.args.clone()));
        }
    }

    fn constant(&self, value: Value) -> Option<u64> {
        if let (Op::Const(bits), _) = self.known.get(&value)? { Some(*bits) } else { None }
    }

    /// The operands of `op`, if that made `value`.
    fn made_by(&self, value: Value, op: TermOp) -> Option<&[Value]> {
        self.known.get(&value).filter(|known| known.0 == Op::Term(op)).map(|known| &known.1[..])
    }

    /// The words after the header, if `value` was made here as a `kind`.
    fn words(&self, value: Value, kind: Kind) -> Option<&[Value]> {
        let (op, words) = self.known.get(&value)?;
        (*op == Op::Construct(term::header(kind, words.len()))).then_some(&words[..])
    }

    fn kinds(&self, value: Value) -> Kinds {
        match self.known.get(&value).map(|known| known.0) {
            Some(Op::Const(word)) => self.constants.kind(word),
            Some(Op::Construct(header)) => Kinds::of_header(header),
            Some(Op::Term(TermOp::Cons)) => Kinds::CONS,
            Some(Op::Term(TermOp::BoxInt)) => Kinds::INTEGER,
            Some(Op::Term(TermOp::BoxFloat)) => Kinds::FLOAT,
            Some(Op::Term(TermOp::BoxBool)) => Kinds::BOOLEAN,
            _ => Kinds::all(),
        }
    }

    /// If the closure among the operands of an `apply` is known and fits, makes them those of a call.
    fn callee(&mut self, operands: &mut Values) -> Option<FuncId> {
        let closure = *operands.last().filter(|&&closure| self.kinds(closure) == Kinds::CLOSURE)?;
        let [function, shape] = [0, 1].map(|position| match self.constant(closure) {
            Some(word) => Some(self.constants.read(word, 1 + position)),
            None => self.constant(self.words(closure, Kind::Closure)?[position]),
        });
        let fits = shape? == term::closure_shape(self.constants.program(), operands.len() - 1);
        let function = function.filter(|_| fits).map(term::function_of)?;
        operands.truncate(direct_arguments(self.module, function, operands).len());
        self.folded = Folded::Calls;
        Some(function)
    }

    fn inst(&self, builder: &mut Builder<'_>, inst: &Inst) -> Option<Values> {
        let result = match inst.op {
            Op::Term(TermOp::Require) => return (self.constant(inst.args[0]) == Some(1)).then(Values::new),
            Op::Term(TermOp::MapFind) => {
                let value = self.entry(inst.args[0], inst.args[1])?;
                return Some([builder.constant(Scalar::I1, 1), value][..].into());
            }
            op if op.is_on_terms() && inst.results.len() == 1 => {
                self.evaluate(builder, inst).or_else(|| self.look_through(builder, inst))?
            }
            _ => return None,
        };
        Some([result][..].into())
    }

    fn evaluate(&self, builder: &mut Builder<'_>, inst: &Inst) -> Option<Value> {
        let is_function = matches!(inst.op.effect(), Effect::Pure | Effect::Guarded | Effect::Traps);
        if !is_function && !matches!(inst.op, Op::Builtin(_)) {
            return None;
        }
        let operands: SmallVec<[u64; 4]> = inst.args.iter().map(|&arg| self.constant(arg)).collect::<Option<_>>()?;
        let word = self.constants.evaluate(inst.op, &operands)?;
        Some(builder.value(Op::Const(word), &[], builder.body.types[inst.results[0]]))
    }

    fn look_through(&self, builder: &mut Builder<'_>, inst: &Inst) -> Option<Value> {
        use TermOp::*;
        let subject = *inst.args.first()?;
        let index = || usize::try_from(self.constant(inst.args[1])?).ok();
        let fields = |record| {
            let words = self.words(subject, Kind::Record)?;
            (self.constant(words[0]) == Some(self.constants.record_type(record))).then_some(words)
        };
        match inst.op {
            Op::Is(test) => decided(builder, self.kinds(subject), test.kinds()),
            Op::HasHeader(header) => match self.known.get(&subject)?.0 {
                Op::Construct(own) => Some(builder.constant(Scalar::I1, (own == header).into())),
                _ => None,
            },
            Op::RecordIs(_) if !self.kinds(subject).contains(Kinds::RECORD) => Some(builder.constant(Scalar::I1, 0)),
            Op::RecordIs(record) => fields(record).map(|_| builder.constant(Scalar::I1, 1)),
            Op::RecordGet(field) => Some(fields(field.record)?[1 + field.index as usize]),
            Op::RecordWith(field) => {
                remade(builder, Kind::Record, fields(field.record)?, 1 + field.index as usize, inst.args[1])
            }
            Op::Term(Head) => Some(self.made_by(subject, Cons)?[0]),
            Op::Term(Tail) => Some(self.made_by(subject, Cons)?[1]),
            Op::Term(UnboxInt) => Some(self.made_by(subject, BoxInt)?[0]),
            Op::Term(UnboxFloat) => Some(self.made_by(subject, BoxFloat)?[0]),
            Op::Term(UnboxBool) => Some(self.made_by(subject, BoxBool)?[0]),
            Op::Term(Element) => self.words(subject, Kind::Tuple)?.get(index()?).copied(),
            Op::Term(With) => remade(builder, Kind::Tuple, self.words(subject, Kind::Tuple)?, index()?, inst.args[2]),
            Op::Term(Size) => Some(builder.constant(Scalar::I64, self.words(subject, Kind::Tuple)?.len() as i64)),
            Op::Term(Captured) => self.words(subject, Kind::Closure)?[2..].get(index()?).copied(),
            Op::Term(Eq | Like) => {
                self.equal(builder, subject, inst.args[1]).or_else(|| self.equal(builder, inst.args[1], subject))
            }
            Op::Term(Map) => self.small_map(builder, self.words(subject, Kind::Tuple)?),
            Op::Term(MapGet) => self.entry(subject, inst.args[1]),
            Op::Term(MapPut | MapUpdate) => {
                let position = self.position(subject, inst.args[1])?;
                remade(builder, Kind::SmallMap, self.words(subject, Kind::SmallMap)?, position, inst.args[2])
            }
            _ => None,
        }
    }

    /// Whether `a` equals `b`, if `b` is an immediate that decides it.
    fn equal(&self, builder: &mut Builder<'_>, a: Value, b: Value) -> Option<Value> {
        let (word, kinds) = (self.constant(b)?, self.kinds(b));
        if let Some((&[integer], small)) = self.made_by(a, TermOp::BoxInt).zip(term::small_value(word)) {
            return Some(builder.with(ScalarOp::Eq, integer, small));
        }
        match self.made_by(a, TermOp::BoxBool) {
            Some(&[truth]) if kinds == Kinds::BOOLEAN => {
                Some(builder.with(ScalarOp::Xor, truth, (word != TRUE).into()))
            }
            _ if (Kinds::IMMEDIATE - Kinds::SMALL).contains(kinds) && !self.kinds(a).intersects(kinds) => {
                Some(builder.constant(Scalar::I1, 0))
            }
            _ => None,
        }
    }

    /// A map whose keys are constants shares them with a literal one, whose values say where ours go.
    fn small_map(&self, builder: &mut Builder<'_>, pairs: &[Value]) -> Option<Value> {
        if pairs.len() > 2 * SMALL_MAP_KEYS || !pairs.len().is_multiple_of(2) {
            return None;
        }
        let word = |at: usize| if at.is_multiple_of(2) { self.constant(pairs[at]) } else { term::small(at as i64) };
        let numbered: Vec<u64> = (0..pairs.len()).map(word).collect::<Option<_>>()?;
        let numbered = self.constants.evaluate(Op::Construct(term::header(Kind::Tuple, pairs.len())), &numbered)?;
        let model = self.constants.evaluate(Op::Term(TermOp::Map), &[numbered])?;
        let header = self.constants.read(model, 0);
        let value = |position| Some(pairs[term::small_value(self.constants.read(model, position))? as usize]);
        let mut words: Values = (2..=term::word_count(header)).map(value).collect::<Option<_>>()?;
        words.insert(0, builder.word(self.constants.read(model, 1)));
        Some(builder.value(Op::Construct(header), &words, Ty::Term))
    }

    /// Which of the words of a small map that was made here is the value of a constant key.
    fn position(&self, map: Value, key: Value) -> Option<usize> {
        let (words, key) = (self.words(map, Kind::SmallMap)?, self.constant(key)?);
        let keys = self.constant(words[0])?;
        (1..words.len()).find(|&position| self.constants.read(keys, position) == key)
    }

    fn entry(&self, map: Value, key: Value) -> Option<Value> {
        Some(self.words(map, Kind::SmallMap)?[self.position(map, key)?])
    }
}

fn decided(builder: &mut Builder<'_>, possible: Kinds, wanted: Kinds) -> Option<Value> {
    let passes = wanted.contains(possible);
    (passes || !wanted.intersects(possible)).then(|| builder.constant(Scalar::I1, passes.into()))
}

fn remade(builder: &mut Builder<'_>, kind: Kind, words: &[Value], position: usize, word: Value) -> Option<Value> {
    let mut words = (words.len() <= MOST_REMADE).then(|| Values::from_slice(words))?;
    *words.get_mut(position)? = word;
    Some(builder.value(Op::Construct(term::header(kind, words.len())), &words, Ty::Term))
}
