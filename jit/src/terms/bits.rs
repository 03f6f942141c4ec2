//! Expands `bits.take`. Its rest stays a base and an offset until something needs it as a term.

use super::expander::{Expander, Form, Rest};
use super::fact::{Range, SMALLS};
use cranelift_entity::{EntitySet, SecondaryMap};
use loomvm_lowering::bytecode::{Body, Edge, Inst};
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::{self, BIT_SIZE_WORD, KIND_MASK, Kind, Segment, TermOp};
use loomvm_spec::{Op, Scalar, Ty};

/// The widest field that lies within the eight bytes that end with its last bit.
const WINDOW_BITS: i128 = 57;
/// A run of bytes is tried as a whole once in this many, so that short runs do not pay for that.
const SKIP_EVERY_BYTES: i64 = 16;

/// The block parameters that receive the rest of some bitstring.
pub fn rest_params(body: &Body, order: &[Block]) -> EntitySet<Value> {
    let is_reader = |inst: &&Inst| matches!(inst.op, Op::Take(_) | Op::Skip(_));
    let mut pending: Vec<Value> =
        body.insts().filter(is_reader).filter_map(|inst| inst.results.last().copied()).collect();
    let (mut rests, mut receivers) = (EntitySet::new(), SecondaryMap::<Value, Vec<Value>>::new());
    for edge in order.iter().flat_map(|&block| &body.blocks[block].terminator.edges).filter(|_| !pending.is_empty()) {
        edge.args.iter().zip(&body.blocks[edge.target].params).for_each(|(&arg, &param)| receivers[arg].push(param));
    }
    while let Some(rest) = pending.pop() {
        pending.extend(receivers[rest].iter().filter(|&&param| rests.insert(param)));
    }
    rests
}

impl Expander<'_> {
    /// Any term as a rest.
    pub fn rest(&mut self, value: Value) -> Rest {
        if let Form::Rest(rest) = self.form(value) {
            return rest;
        }
        let (base, offset, here) = (self.plain(value), self.int(0), self.facts.block);
        if let Some(&(_, limit)) =
            self.limits.get(&value).filter(|known| self.facts.dominators.dominates(known.0, here))
        {
            return Rest { base, offset, limit };
        }
        let join = self.new_block();
        self.guard_boxed(value);
        let header = self.field(base, 0, Ty::I64);
        let kind = self.builder.with(And, header, KIND_MASK as i64);
        let beyond = self.builder.with(Sub, kind, term::header(Kind::HeapBinary, 0) as i64);
        self.guard_with(
            Ult,
            beyond,
            (term::header(Kind::ShiftedSubBinary, 0) - term::header(Kind::HeapBinary, 0)) as i64,
        );
        let size = self.field(base, BIT_SIZE_WORD, Ty::I64);
        self.builder.jump(Edge::new(join, &[size]));
        self.enter_miss();
        self.mark_cold();
        self.builder.jump(Edge::new(join, &[offset]));
        self.builder.block = join;
        let limit = self.param(join, Ty::I64);
        self.limits.insert(value, (here, limit));
        Rest { base, offset, limit }
    }

    pub fn take(&mut self, segment: Segment, inst: &Inst) {
        let (rest, size, join) = (self.rest(inst.args[0]), self.plain(inst.args[1]), self.new_block());
        let [matched, value, offset] = [Ty::I1, Ty::Term, Ty::I64].map(|ty| self.param(join, ty));
        let succeed = |this: &mut Self, value: Value, bits: Value| {
            let args = [this.builder.constant(Scalar::I1, 1), value, this.builder.binary(Add, rest.offset, bits)];
            this.builder.jump(Edge::new(join, &args));
        };
        let sizes = self.fact(inst.args[1]).range;
        for attempt in [Self::whole_bytes, Self::window, Self::no_bits, Self::unread_bits] {
            if let Some((value, bits)) = attempt(self, segment, inst, rest, sizes) {
                succeed(self, value, bits);
                self.enter_miss();
                self.mark_cold();
            }
        }
        let read = self.builder.value(Op::Read(segment), &[rest.base, rest.offset, size], Ty::Term);
        let word = self.word_of(read);
        let is_missing = self.builder.with(Eq, word, term::NONE as i64);
        let failed = [self.builder.constant(Scalar::I1, 0), self.builder.word(term::UNDEFINED), rest.offset];
        self.leave_if(is_missing, true, Edge::new(join, &failed));
        let bits = if segment == Segment::Utf8 { self.encoded_bits(word) } else { size };
        succeed(self, read, bits);

        self.builder.block = join;
        let forms = [Form::Plain(matched), Form::Plain(value), Form::Rest(Rest { offset, ..rest })];
        inst.results.iter().zip(forms).for_each(|(&result, form)| self.forms[result] = Some(form));
    }

    /// How many bits the code point with this word takes in UTF-8.
    fn encoded_bits(&mut self, word: Value) -> Value {
        let one = self.int(1);
        let bytes = [0x80, 0x800, 0x1_0000].into_iter().fold(one, |bytes, least| {
            let is_longer = self.builder.with(Sge, word, least << term::SMALL_SHIFT);
            let more = self.builder.convert(ExtU, is_longer, Scalar::I64);
            self.builder.binary(Add, bytes, more)
        });
        self.builder.with(Shl, bytes, 3)
    }

    /// Misses unless `bits` more can be read inline. They are no more than a term can have.
    fn guard_room(&mut self, rest: Rest, bits: Value) -> Value {
        let end = self.builder.binary(Add, rest.offset, bits);
        self.guard_that(Ule, end, rest.limit);
        end
    }

    /// A number of a machine's size at a byte's start, or an ASCII character.
    fn whole_bytes(&mut self, segment: Segment, inst: &Inst, rest: Rest, sizes: Range) -> Option<(Value, Value)> {
        use Segment::*;
        let bits = if segment == Utf8 { 8 } else { Some(sizes.0).filter(|_| sizes.0 == sizes.1)? };
        let ty =
            [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].into_iter().find(|ty| i128::from(ty.bits()) == bits)?;
        if segment == Bits || matches!(segment, FloatBe | FloatLe) && bits != 64 {
            return None;
        }
        let (bits, is_signed) = (self.int(bits as i64), matches!(segment, SintBe | SintLe));
        self.guard_room(rest, bits);
        let is_aligned = self.has_bits(rest.offset, 7, 0);
        self.guard(is_aligned, true);
        let at = self.builder.with(ShrU, rest.offset, 3);
        let loaded = self.builder.value(Op::LoadBits, &[rest.base, at], ty.into());
        let mut whole = self.builder.convert(if is_signed { ExtS } else { ExtU }, loaded, Scalar::I64);
        if matches!(segment, UintBe | SintBe | FloatBe) && ty != Scalar::I8 {
            let swapped = self.builder.value(Op::SwapBytes, &[whole], Ty::I64);
            whole = self.builder.with(if is_signed { ShrS } else { ShrU }, swapped, (64 - ty.bits()).into());
        }
        let form = match segment {
            FloatBe | FloatLe => {
                let float = self.builder.convert(Bitcast, whole, Scalar::F64);
                let zero = self.builder.binary(SubF, float, float);
                self.guard_that(OrdF, zero, zero);
                Form::Float(float)
            }
            SintBe | SintLe if ty == Scalar::I64 => Form::Whole(whole, super::fact::WORDS),
            _ => {
                if segment == Utf8 || ty == Scalar::I64 {
                    self.guard_with(Ule, whole, if segment == Utf8 { 0x7f } else { term::SMALL_MAX });
                }
                Form::Whole(whole, SMALLS)
            }
        };
        Some((self.as_term(inst, form), bits))
    }

    /// A big-endian integer, or a little-endian one of whole bytes, anywhere, from the eight bytes that end with it.
    fn window(&mut self, segment: Segment, inst: &Inst, rest: Rest, (least, most): Range) -> Option<(Value, Value)> {
        let is_little = matches!(segment, Segment::UintLe | Segment::SintLe) && least == most && most % 8 == 0;
        if !(is_little || matches!(segment, Segment::UintBe | Segment::SintBe)) || least > WINDOW_BITS || most < 1 {
            return None;
        }
        let bits = self.plain(inst.args[1]);
        if least < 1 || most > WINDOW_BITS {
            let below = self.builder.with(Sub, bits, 1);
            self.guard_with(Ult, below, WINDOW_BITS as i64);
        }
        let end = self.guard_room(rest, bits);
        let last = self.builder.with(Sub, end, 1);
        let last_byte = self.builder.with(ShrU, last, 3);
        let first_byte = self.builder.with(Sub, last_byte, 7);
        let loaded = self.builder.value(Op::LoadBits, &[rest.base, first_byte], Ty::I64);
        let window = self.builder.value(Op::SwapBytes, &[loaded], Ty::I64);
        let window_start = self.builder.with(Shl, first_byte, 3);
        let (before, width) = (self.builder.binary(Sub, rest.offset, window_start), self.int(64));
        let (mut leading, unused) = (self.builder.binary(Shl, window, before), self.builder.binary(Sub, width, bits));
        if is_little {
            let trailing = self.builder.value(Op::SwapBytes, &[leading], Ty::I64);
            leading = self.builder.binary(Shl, trailing, unused);
        }
        let is_signed = matches!(segment, Segment::SintBe | Segment::SintLe);
        let whole = self.builder.binary(if is_signed { ShrS } else { ShrU }, leading, unused);
        Some((self.as_term(inst, Form::Whole(whole, SMALLS)), bits))
    }

    /// An integer whose size is zero, as that of an optional field often is.
    fn no_bits(&mut self, segment: Segment, inst: &Inst, rest: Rest, (least, most): Range) -> Option<(Value, Value)> {
        use Segment::*;
        if !matches!(segment, UintBe | SintBe | UintLe | SintLe) || least > 0 || most < 0 {
            return None;
        }
        let bits = self.plain(inst.args[1]);
        self.guard_with(Eq, bits, 0);
        self.guard_that(Ult, rest.offset, rest.limit);
        let zero = self.int(0);
        Some((self.as_term(inst, Form::Whole(zero, SMALLS)), bits))
    }

    /// Bits that are only passed over.
    fn unread_bits(&mut self, segment: Segment, inst: &Inst, rest: Rest, _: Range) -> Option<(Value, Value)> {
        if segment != Segment::Bits || self.uses[inst.results[1]] > 0 {
            return None;
        }
        let bits = self.plain(inst.args[1]);
        // A limit of zero may stand for what is no bitstring, which must raise.
        self.guard_that(Ult, rest.offset, rest.limit);
        let left = self.builder.binary(Sub, rest.limit, rest.offset);
        self.guard_that(Ule, bits, left);
        Some((self.builder.word(term::UNDEFINED), bits))
    }

    fn as_term(&mut self, take: &Inst, form: Form) -> Value {
        self.forms[take.results[1]] = Some(form);
        self.plain(take.results[1])
    }

    /// Expands `is_skip_due` and `skip`.
    pub fn skip(&mut self, inst: &Inst) {
        let rest = self.rest(inst.args[0]);
        let Op::Skip(class) = inst.op else {
            // The last place of each stretch, since the first is where every short bitstring starts.
            let period = SKIP_EVERY_BYTES as u64 * 8;
            let is_due = self.has_bits(rest.offset, period - 1, period - 8);
            return self.define(inst, Form::Plain(is_due));
        };
        let class = self.int(class as i64);
        let count = self.builder.term_op(TermOp::Scan, &[rest.base, rest.offset, class]);
        let bits = self.builder.with(Shl, count, 3);
        self.define(inst, Form::Plain(count));
        self.forms[inst.results[1]] =
            Some(Form::Rest(Rest { offset: self.builder.binary(Add, rest.offset, bits), ..rest }));
    }
}
