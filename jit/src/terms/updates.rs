//! Changes one word of a tuple, record or small map: in place if nothing else names it, or else in a copy.

use super::exclusive::is_update;
use super::expander::Expander;
use loomvm_lowering::bytecode::{Edge, Hints, Inst, Values};
use loomvm_spec::ids::Value;
use loomvm_spec::term::{self, BOXED_TAG, Kind, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

/// The most words that inline code copies.
const MOST_COPIED: usize = 12;

impl Expander<'_> {
    /// Whether `inst` makes a new term that may later be changed in place.
    fn makes_exclusive(&self, inst: &Inst) -> bool {
        (is_update(inst.op) || matches!(inst.op, Op::Construct(_))) && self.exclusive.contains(inst.results[0])
    }

    /// Such a term must not be merged with an equal one.
    pub fn identity_hint(&self, inst: &Inst) -> Hints {
        if self.makes_exclusive(inst) { Hints::VOLATILE } else { Hints::empty() }
    }

    pub fn note_made(&mut self, inst: &Inst) {
        if self.makes_exclusive(inst) {
            self.unshared[inst.results[0]] = Some(self.builder.constant(Scalar::I1, 1));
        }
    }

    pub fn is_young(&mut self, term: Value) -> Value {
        let truth = self.builder.body.new_value(Ty::I1);
        self.builder
            .push(Inst { hints: Hints::VOLATILE, ..Inst::new(Op::IsYoung, &[term], &[truth], self.builder.loc) });
        truth
    }

    pub fn update(&mut self, inst: &Inst) -> Value {
        let (subject, new) = (inst.args[0], self.plain(inst.args[inst.args.len() - 1]));
        // `shape` is the header and the word's position, if both are known.
        let ((old, offset), shape) = match inst.op {
            Op::RecordWith(field) => {
                self.guard_record(subject, field.record);
                let (record, index) = (self.plain(subject), self.int(field.index.into()));
                ((record, self.offset_of(index, 2)), Some((self.record_header(field.record), 2 + field.index as usize)))
            }
            Op::Term(TermOp::With) => {
                let position = self.facts.constant(inst.args[1]).map(|index| (index as usize).saturating_add(1));
                (self.place(inst, Kind::Tuple), self.fact(subject).tuple_header().zip(position))
            }
            _ => (self.cached_place(inst), None),
        };
        let Some(is_unshared) = self.unshared[subject] else { return self.changed_copy(inst, old, offset, new, shape) };
        // An old term is copied instead of being entered in the collector's lists, and the copy is young.
        let [copy, join] = [(); 2].map(|()| self.new_block());
        self.leave_if(is_unshared, false, Edge::new(copy, &[]));
        let is_young = self.is_young(old);
        self.leave_if(is_young, false, Edge::new(copy, &[]));
        let changed = self.builder.value(Op::SetField, &[old, offset, new], Ty::Term);
        self.builder.jump(Edge::new(join, &[changed]));
        self.builder.block = copy;
        let copied = self.changed_copy(inst, old, offset, new, shape);
        self.builder.jump(Edge::new(join, &[copied]));
        self.builder.block = join;
        self.param(join, Ty::Term)
    }

    fn changed_copy(
        &mut self,
        inst: &Inst,
        old: Value,
        offset: Value,
        new: Value,
        shape: Option<(u64, usize)>,
    ) -> Value {
        let Some((header, changed)) = shape.filter(|shape| term::word_count(shape.0) <= MOST_COPIED) else {
            let bytes = self.builder.with(ScalarOp::Add, offset, BOXED_TAG as i64);
            let position = self.builder.with(ScalarOp::ShrU, bytes, 3);
            return self.builder.term_op(TermOp::Replace, &[old, position, new]);
        };
        let word = |position| if position == changed { new } else { self.field(old, position, Ty::Term) };
        let words: Values = (1..=term::word_count(header)).map(word).collect();
        let (copy, hints) = (self.builder.body.new_value(Ty::Term), self.identity_hint(inst));
        self.builder.push(Inst { hints, ..Inst::new(Op::Construct(header), &words, &[copy], inst.loc) });
        copy
    }
}
