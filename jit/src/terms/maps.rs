//! Finds a constant key in a small map at the position where the same op found it last.

use super::expander::{Expander, Form};
use loomvm_lowering::bytecode::{Edge, Inst};
use loomvm_spec::ScalarOp::{Eq, Ne, ShrU, Ult};
use loomvm_spec::ids::Value;
use loomvm_spec::term::{self, COUNT_SHIFT, Kinds, TermOp};
use loomvm_spec::{Op, Scalar, Ty};

impl Expander<'_> {
    /// Misses unless the first operand is a small map that has the second where it is expected. Gives the map
    /// and the offset of the value. On the way to a miss, the runtime notes where the key really is.
    pub fn cached_place(&mut self, inst: &Inst) -> (Value, Value) {
        self.guard_kinds(inst.args[0], Kinds::SMALL_MAP);
        let (map, key, cell) = (self.plain(inst.args[0]), self.plain(inst.args[1]), self.runtime.keep_words(&[1]));
        let miss = self.miss_block();
        self.miss = None;
        let position = self.builder.value(Op::Peek(cell), &[], Ty::I64);
        let header = self.field(map, 0, Ty::I64);
        let words = self.builder.with(ShrU, header, COUNT_SHIFT.into());
        self.guard_that(Ult, position, words);
        let (keys, offset) = (self.field(map, 1, Ty::Term), self.offset_of(position, 0));
        let (found, wanted) = (self.builder.value(Op::Field, &[keys, offset], Ty::I64), self.word(inst.args[1]));
        self.guard_that(Eq, found, wanted);

        let onward = self.builder.block;
        self.enter_miss();
        self.mark_cold();
        let cell = self.int(cell as i64);
        self.builder.term_op(TermOp::Lookup, &[map, key, cell]);
        self.builder.jump(Edge::new(miss, &[]));
        (self.builder.block, self.miss) = (onward, Some(miss));
        (map, self.offset_of(position, 1))
    }

    pub fn cached_value(&mut self, inst: &Inst) -> Value {
        let (map, offset) = self.cached_place(inst);
        self.builder.value(Op::Field, &[map, offset], Ty::Term)
    }

    /// Expands `map.find`.
    pub fn find(&mut self, inst: &Inst) {
        let join = self.new_block();
        let results = [Ty::I1, Ty::Term].map(|ty| self.param(join, ty));
        let found = |this: &mut Self, value: Value| Edge::new(join, &[this.builder.constant(Scalar::I1, 1), value]);
        if self.facts.constant(inst.args[1]).is_some() {
            let value = self.cached_value(inst);
            let edge = found(self, value);
            self.builder.jump(edge);
            self.enter_miss();
            self.mark_cold();
        }
        let operands = [self.plain(inst.args[0]), self.plain(inst.args[1]), self.int(0)];
        let value = self.builder.term_op(TermOp::Lookup, &operands);
        let word = self.word_of(value);
        let (is_there, yes) = (self.builder.with(Ne, word, term::NONE as i64), found(self, value));
        let no = Edge::new(join, &[self.builder.constant(Scalar::I1, 0), self.builder.word(term::UNDEFINED)]);
        self.builder.branch(is_there, yes, no);
        self.builder.block = join;
        inst.results.iter().zip(results).for_each(|(&old, new)| self.forms[old] = Some(Form::Plain(new)));
    }
}
