//! The table of source ops other than arithmetic.
//!
//! A row reads: its description, its variant, its name, its form, its operand and result slots, and its
//! behavior. What a slot cannot say, such as that `T` is the element of `V`, the verifier adds.

use super::Class::*;
use super::Slot::{Is, Rest, Spelled};
use super::{Arithmetic, Behavior, Class, Family, Row, Slot};

macro_rules! source_ops {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal $form:literal $operands:tt -> $results:tt $behavior:ident;)*) => {
        /// An op of the source language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum SourceOp {
            /// A computation on numbers.
            Arithmetic(Family, Arithmetic),
            $($(#[doc = $doc])+ $variant,)*
        }

        impl SourceOp {
            pub(super) const LISTED: &[SourceOp] = &[$(Self::$variant),*];

            pub(super) fn name_parts(self) -> (&'static str, &'static str) {
                match self {
                    Self::Arithmetic(family, op) => (family.prefix(), op.name(family).unwrap_or(op.scalar_name())),
                    $(Self::$variant => ("", $name),)*
                }
            }

            /// What it does, as Markdown.
            pub const fn doc(self) -> &'static str {
                match self {
                    Self::Arithmetic(_, op) => op.doc(),
                    $(Self::$variant => concat!($($doc),+).trim_ascii(),)*
                }
            }

            /// Its form, typing and effect.
            pub fn row(self) -> &'static Row {
                match self {
                    Self::Arithmetic(_, op) => op.row(),
                    $(Self::$variant => {
                        static ROW: Row = Row::new($form, &$operands, &$results, Behavior::$behavior);
                        &ROW
                    })*
                }
            }
        }
    };
}

const fn t(class: Class) -> Slot {
    Spelled('T', class)
}

const fn u(class: Class) -> Slot {
    Spelled('U', class)
}

const V: Slot = Spelled('V', View);
const W: Slot = Spelled('W', Vector);
const ELEMENT: Slot = t(Element);
const BUFFER: Slot = Is(Buffer);
const AT: Slot = Is(Position);
const LENGTH: Slot = Is(Offset);
const INDEXES: Slot = Rest(Index);
const ANY: Slot = Rest(Any);
const TERM: Slot = Is(Term);
const TERMS: Slot = Rest(Term);

source_ops! {
    /// Calls a function. MODS are `pure` or `readonly`, `hot` or `cold`, and `inline` or `noinline`.
    /// It consumes its `ref` operands.
    Call "func.call" "MODS @f CALL" [ANY] -> [ANY] Calls;
    /// Returns from the function. Ends a block of the body or a `func.exit` region.
    Return "func.return" "VALUES" [ANY] -> [] Terminates;
    /// If `c` is true, runs the region, which ends in `func.return`. Allowed at any depth.
    Exit "func.exit" "%c : T REGION" [t(I1)] -> [] Nests;
    /// Calls a function that has this one's result types, and returns what that does. It leaves no frame, so
    /// any number may follow each other. Ends a block of the body; no owner may be left.
    TailCall "func.tail_call" "@f PASSED" [ANY] -> [] Terminates;
    /// Fails.
    Unreachable "func.unreachable" "" [] -> [] Terminates;

    /// Goes to a block, passing all arguments at once.
    Br "cfg.br" "^b ARGUMENTS" [ANY] -> [] Terminates;
    /// Goes to one of two blocks, which take no arguments.
    CondBr "cfg.cond_br" "%c, ^yes, ^no" [Is(I1)] -> [] Terminates;
    /// Goes to the block of the key that equals `i`. Keys strictly increase.
    BrSwitch "cfg.switch" "%i CASES default ^d" [Is(Index)] -> [] Terminates;

    /// `a` if `c` is true, else `b`. A handle result is a duplicate of the chosen operand.
    Select "scf.select" "%c, %a, %b : T" [Is(I1), t(Any), t(Any)] -> [t(Any)] Pure;
    /// The row of values whose key equals `i`. Keys strictly increase. Handle results are duplicates.
    Lookup "scf.lookup" "%i ROWS : T, ..." [Is(Index), ANY] -> [ANY] Pure;
    /// Runs one of two regions. Results need an `else`.
    If "scf.if" "%c RESULTS REGION ELSE" [Is(I1)] -> [ANY] Nests;
    /// Runs the region whose key equals `i`. Keys strictly increase.
    Switch "scf.switch" "%i RESULTS ARMS" [Is(Index)] -> [ANY] Nests;
    /// Visits `lo`, `lo + s`, ... below `hi`, signed for `index` and unsigned for `offset`. `i` never wraps.
    /// Fails if `lo < hi` and the step is not positive. HINTS are ignored: `pipeline(%d)`, `unroll«(%n)»`,
    /// `schedule(word)`.
    For "scf.for" "FOR" [t(Position), t(Position), t(Position), ANY] -> [ANY] Nests;
    /// Runs the first region on `x`. If its condition is true, the forwarded values become `y` and the second
    /// region yields the next `x`; otherwise they are the results.
    While "scf.while" "WHILE" [ANY] -> [ANY] Nests;
    /// Ends a region. One with no operands may be left out.
    Yield "scf.yield" "VALUES" [ANY] -> [] Terminates;
    /// Ends the first region of `scf.while`. The first operand is the `i1` condition; the rest are forwarded.
    Condition "scf.condition" "VALUES" [Is(I1), ANY] -> [] Terminates;
    /// Does nothing.
    ScheduleFence "scf.schedule.fence" "" [] -> [] Pure;

    /// A number. An integer must fit the signed range of `T`.
    Constant "scalar.constant" "LITERAL : T" [] -> [t(Number)] Pure;
    /// Zero.
    Poison "scalar.poison" ": T" [] -> [t(AnyScalar)] Pure;
    /// Its operands. The predicates are promises.
    Assume "scalar.assume" "%a, ... PROMISES : T, ..." [Rest(Number)] -> [Rest(Number)] Identity;
    /// Its operands.
    Duplicate "scalar.duplicate" "%a, ... : T, ..." [Rest(AnyScalar)] -> [Rest(AnyScalar)] Identity;
    /// Its operand.
    Constexpr "scalar.constexpr" "%a : T" [t(Number)] -> [t(Number)] Identity;

    /// A position or a byte count.
    IndexConstant "index.constant" "LITERAL : T" [] -> [t(Position)] Pure;
    /// Its operands. The predicates are promises.
    IndexAssume "index.assume" "%a, ... PROMISES : T, ..." [Rest(Position)] -> [Rest(Position)] Identity;
    /// Its operand.
    IndexConstexpr "index.constexpr" "%a : T" [t(Position)] -> [t(Position)] Identity;
    /// The product, wrapping.
    IndexScale "index.scale" "%i, %stride : T, U -> U" [t(Index), u(Offset)] -> [u(Offset)] Pure;
    /// Converts to or from `index` or `offset`. Into `index` it sign-extends and into `offset` it zero-extends,
    /// but true is always 1. Narrowing keeps the low bits.
    IndexCast "index.cast" "%a : T to U" [t(Integer)] -> [u(Integer)] Pure;

    /// A new buffer of `n` zero bytes. It lives as long as anything names it. The flag, a memory space, is ignored.
    Alloca "buffer.alloca" "FLAGS align(N) %n : buffer" [LENGTH] -> [BUFFER] Pure;
    /// A new writable copy of the bytes.
    AllocaInit "buffer.alloca.init" "FLAGS align(N) BYTES : buffer" [] -> [BUFFER] Pure;
    /// Read-only bytes. Nothing is allocated.
    BufferConstant "buffer.constant" "«align(N)» BYTES : buffer" [] -> [BUFFER] Pure;
    /// The null buffer, which is not an empty one.
    BufferNull "buffer.null" ": buffer" [] -> [BUFFER] Pure;
    /// Whether the buffer is null.
    BufferIsNull "buffer.compare.null" "%b : T" [t(Buffer)] -> [Is(I1)] Pure;
    /// The length in bytes; 0 for null.
    BufferLength "buffer.length" "%b" [BUFFER] -> [LENGTH] Pure;
    /// One byte, zero-extended.
    LoadByte "buffer.load.i8.u" "%b[%o]" [BUFFER, AT] -> [Is(I32)] Reads;
    /// Stores the low byte of `v`.
    StoreByte "buffer.store.i8" "%v, %b[%o]" [Is(I32), BUFFER, AT] -> [] Writes;
    /// Copies `n` bytes. The ranges may overlap.
    BufferCopy "buffer.copy" "%from[%o], %to[%p], %n" [BUFFER, AT, BUFFER, AT, LENGTH] -> [] Writes;
    /// Repeats the bytes of `v` over `n` bytes; the last copy may be cut short.
    BufferFill "buffer.fill" "%v, %b[%o], %n : T" [ELEMENT, BUFFER, AT, LENGTH] -> [] Writes;
    /// -1, 0 or 1, by the first differing unsigned byte of `n`.
    BufferCompare "buffer.compare" "%a[%o], %b[%p], %n" [BUFFER, AT, BUFFER, AT, LENGTH] -> [Is(I32)] Reads;
    /// With `eq`, whether both are one place in one allocation, or both null at equal offsets. `ne` is the opposite.
    BufferCompareAddress "buffer.compare.address" "WORD, %a[%o], %b[%p]" [BUFFER, AT, BUFFER, AT] -> [Is(I1)] Pure;
    /// `o - p`, truncated to `T`.
    BufferDistance "buffer.distance" "%a[%o], %b[%p] : T" [BUFFER, AT, BUFFER, AT] -> [t(Integer)] Pure;
    /// Places ranges in order from 0, each at its alignment. Gives the total, rounded up to the largest
    /// alignment, then each start.
    BufferPack "buffer.pack" "RANGES : offset" [Rest(Offset)] -> [LENGTH, Rest(Offset)] Pure;
    /// A view whose origin is `o`, which may be negative. It never fails.
    BufferView "buffer.view" "%b[%o] : T -> V" [t(Buffer), AT] -> [V] Pure;
    /// A full memory fence.
    BufferFence "buffer.fence" "scope(WORD) ordering(WORD)" [] -> [] Writes;
    /// Its operands.
    AssumeNoAlias "buffer.assume.noalias" "%a, ... : T, ..." [Rest(Buffer)] -> [Rest(Buffer)] Identity;
    /// Its operands. `{minimum_alignment = N}` is a promise.
    AssumeAlignment "buffer.assume.alignment" "%a, ... DICT : T, ..." [Rest(Buffer)] -> [Rest(Buffer)] Identity;
    /// Its operand.
    AssumeSpace "buffer.assume.memory_space" "FLAGS %a : T" [t(Buffer)] -> [t(Buffer)] Identity;
    /// `a`.
    AssumeSameRoot "buffer.assume.same_root" "%a, %other : T" [t(Buffer), BUFFER] -> [t(Buffer)] Identity;
    /// Its operand.
    BufferDuplicate "buffer.duplicate" "%a : T" [t(Buffer)] -> [t(Buffer)] Identity;
    /// Its operands, without the peers.
    RestrictBegin "buffer.restrict.begin" "%a, ... PEERS : T, ..." [Rest(Storage)] -> [Rest(Storage)] Identity;
    /// Its operands.
    RestrictEnd "buffer.restrict.end" "%a, ... : T, ..." [Rest(Storage)] -> [Rest(Storage)] Identity;

    /// Reads an element. The one flag is `volatile`; DICT holds ignored cache hints.
    ViewLoad "view.load" "FLAGS %v[I] «DICT» : V -> T" [V, INDEXES] -> [ELEMENT] Reads;
    /// Writes an element.
    ViewStore "view.store" "FLAGS %x, %v[I] «DICT» : T, V" [ELEMENT, V, INDEXES] -> [] Writes;
    /// Moves the origin to `[I]`, keeping rank and strides. A second result, which `U` names as its layout,
    /// receives the strides of `V`.
    Subview "view.subview" "%v[I] : V -> U" [V, INDEXES] -> [u(View), Rest(Layout)] Pure;
    /// The same buffer and origin under a type of the same rank and element.
    ViewRefine "view.refine" "%v : V -> U" [V] -> [u(View)] Pure;
    /// The same buffer and origin under another type. Both are dense and of equal size.
    ViewBitcast "view.bitcast" "%v : V -> U" [V] -> [u(View)] Pure;
    /// Its operands, which may include the dimensions and the layout.
    ViewDuplicate "view.duplicate" "%v, ... : T, ..." [Rest(ViewPart)] -> [Rest(ViewPart)] Identity;
    /// Does nothing, and never fails.
    Prefetch "view.prefetch" "%v[I] «DICT» : V" [V, INDEXES] -> [] Pure;
    /// Reads an element atomically. DICT is `{ordering = word, scope = word}`; every atomic is sequentially
    /// consistent, and fails at an address that is not a multiple of its size.
    AtomicLoad "view.atomic.load" "FLAGS %v[I] DICT : V -> T" [V, INDEXES] -> [ELEMENT] Writes;
    /// Writes an element atomically.
    AtomicStore "view.atomic.store" "FLAGS %x, %v[I] DICT : T, V" [ELEMENT, V, INDEXES] -> [] Writes;
    /// Combines an element with `x` atomically, and gives the old one. MODE is `xchgi xchgf addi addf subi andi
    /// ori xori minsi maxsi minui maxui minimumf maximumf minnumf` or `maxnumf`.
    AtomicRmw "view.atomic.rmw" "MODE %x, %v[I] DICT : T, V -> T" [ELEMENT, V, INDEXES] -> [ELEMENT] Writes;
    /// `view.atomic.rmw` with no result.
    AtomicReduce "view.atomic.reduce" "MODE %x, %v[I] DICT : T, V" [ELEMENT, V, INDEXES] -> [] Writes;
    /// Stores `new` if the element has the bits of `want`, and gives the old one.
    AtomicCmpxchg "view.atomic.cmpxchg" "FLAGS %want, %new, %v[I] DICT : T, V -> T"
        [ELEMENT, ELEMENT, V, INDEXES] -> [ELEMENT] Writes;

    /// Strides in elements, one for each dimension.
    LayoutStrided "encoding.layout.strided" "[I] : T" [INDEXES] -> [t(Layout)] Pure;
    /// The row-major strides of whatever view names it.
    LayoutDense "encoding.layout.dense" ": T" [] -> [t(Layout)] Pure;
    /// Its operand.
    AssumeDense "encoding.layout.assume.dense" "%l : T" [t(Layout)] -> [t(Layout)] Identity;
    /// Its operand. `{rank = N}` is a promise.
    AssumeStrided "encoding.layout.assume.strided" "%l DICT : T" [t(Layout)] -> [t(Layout)] Identity;

    /// One operand for each lane.
    FromElements "vector.from_elements" "%a, ... : W" [Rest(AnyScalar)] -> [W] Pure;
    /// `a` in every lane.
    Splat "vector.splat" "%a : W" [Is(AnyScalar)] -> [W] Pure;
    /// An integer in every lane.
    SplatInt "vector.splati" "LITERAL : W" [] -> [W] Pure;
    /// A float in every lane.
    SplatFloat "vector.splatf" "LITERAL : W" [] -> [W] Pure;
    /// Reads elements along the last axis.
    VectorLoad "vector.load" "FLAGS %v[I] «DICT» : V -> W" [V, INDEXES] -> [W] Reads;
    /// Writes elements along the last axis. If any is out of bounds, none is written.
    VectorStore "vector.store" "FLAGS %x, %v[I] «DICT» : W, V" [W, V, INDEXES] -> [] Writes;
    /// One lane. Fails outside the lanes.
    VectorExtract "vector.extract" "%v[I] : W -> T" [W, INDEXES] -> [t(AnyScalar)] Pure;
    /// `v` with one lane replaced. Fails outside the lanes.
    VectorInsert "vector.insert" "%x into %v[I] : T, W" [t(AnyScalar), W, INDEXES] -> [W] Pure;

    /// Reads a global of the process, or names read-only data as a `buffer`.
    GlobalLoad "global.load" "@g : T" [] -> [t(Any)] Reads;
    /// Writes a global of the process. Only code reached from an initializer may write a `global.constant`.
    GlobalStore "global.store" "%x, @g : T" [t(Any)] -> [] Writes;

    /// The null handle. A null owner must be ended like any other.
    RefNull "ref.null" ": T" [] -> [t(Handle)] Pure;
    /// An independent handle to the same object.
    RefDuplicate "ref.duplicate" "%h : T" [t(Handle)] -> [t(Handle)] Pure;
    /// Ends a handle. For a pointer it is optional.
    RefRelease "ref.release" "%h : T" [t(Handle)] -> [] Writes;
    /// A pointer to an owner's object. It stays valid after the owner ends.
    RefBorrow "ref.borrow" "%r : T -> U" [t(Owner)] -> [u(Any)] Pure;
    /// Whether a handle is null.
    RefIsNull "ref.compare.null" "%h : T" [t(Handle)] -> [Is(I1)] Pure;
    /// Whether two handles name one object or are both null. The modes may differ.
    RefEq "ref.compare.eq" "%a, %b : T, U" [t(Handle), u(Handle)] -> [Is(I1)] Pure;

    /// A literal in Erlang's syntax.
    TermConstant "term.constant" "STRING" [] -> [TERM] Pure;
    /// A boolean of an `i1`, an integer of a signed one, a float of a finite one, a binary of a buffer's bytes, or
    /// an object term of a `ref`, which it consumes.
    TermBox "term.box" "%x : T" [t(Boxable)] -> [TERM] Pure;
    /// The inverse of `term.box`: `badarg` if the kind or range is wrong. A buffer is read-only; a `ref` is a new owner.
    TermUnbox "term.unbox" "%t : T" [TERM] -> [t(Boxable)] Pure;
    /// Whether `t` is an `atom`, `boolean`, `integer`, `float`, `number`, `tuple`, `list`, `cons`, `nil`, `map`,
    /// `bitstring`, `binary`, `function`, `pid`, `reference` or `array`.
    TermIs "term.is" "WORD, %t" [TERM] -> [Is(I1)] Pure;
    /// Compares: `eq` and `ne` exactly, `like` and `unlike` as `==` and `/=`, and `lt`, `le`, `gt` and `ge` in term order.
    TermCmp "term.cmp" "WORD, %a, %b" [TERM, TERM] -> [Is(I1)] Pure;
    /// Erlang's `+`.
    TermAdd "term.add" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `-`.
    TermSub "term.sub" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `*`.
    TermMul "term.mul" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `/`.
    TermFdiv "term.fdiv" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `div`.
    TermDiv "term.div" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `rem`.
    TermRem "term.rem" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `band`.
    TermBand "term.band" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `bor`.
    TermBor "term.bor" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `bxor`.
    TermBxor "term.bxor" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `bsl`.
    TermBsl "term.bsl" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's `bsr`.
    TermBsr "term.bsr" "%a, %b" [TERM, TERM] -> [TERM] Pure;
    /// Erlang's unary `-`.
    TermNeg "term.neg" "%a" [TERM] -> [TERM] Pure;
    /// Erlang's `bnot`.
    TermBnot "term.bnot" "%a" [TERM] -> [TERM] Pure;
    /// A tuple.
    TermTuple "term.tuple" "TERMS" [TERMS] -> [TERM] Pure;
    /// An element of a tuple, from zero.
    TermElement "term.element" "%t[I]" [TERM, INDEXES] -> [TERM] Pure;
    /// The tuple with another element.
    TermWith "term.with" "%t[I], %e" [TERM, TERM, INDEXES] -> [TERM] Pure;
    /// The elements of a tuple or array, the entries of a map, or the bits of a bitstring.
    TermSize "term.size" "%t" [TERM] -> [Is(Index)] Pure;
    /// A list cell.
    TermCons "term.cons" "%h, %t" [TERM, TERM] -> [TERM] Pure;
    /// The head of a list cell.
    TermHead "term.head" "%l" [TERM] -> [TERM] Pure;
    /// The tail of a list cell.
    TermTail "term.tail" "%l" [TERM] -> [TERM] Pure;
    /// A map of keys and values in turn. The last value of a repeated key wins.
    TermMap "term.map" "TERMS" [TERMS] -> [TERM] Pure;
    /// Whether the map has the key, and its value or else `undefined`.
    TermMapFind "term.map.find" "%m, %k" [TERM, TERM] -> [Is(I1), TERM] Pure;
    /// The map with this value for the key.
    TermMapPut "term.map.put" "%m, %k, %v" [TERM, TERM, TERM] -> [TERM] Pure;
    /// The same, for a key that the map must have.
    TermMapUpdate "term.map.update" "%m, %k, %v" [TERM, TERM, TERM] -> [TERM] Pure;
    /// Reads `size` bits as a `uint_be`, `uint_le`, `sint_be`, `sint_le`, `float_be`, `float_le` or `bits`, or one
    /// `utf8` character with no size. Gives whether that matched, the value and the rest; or else false,
    /// `undefined` and `bits`.
    TermTake "term.bits.take" "WORD, %bits SIZE" [TERM, Rest(Index)] -> [Is(I1), TERM, TERM] Pure;
    /// `bits` followed by such a segment. An integer is cut to the size. Appending to the latest result is cheap.
    TermAppend "term.bits.append" "WORD, %bits, %v SIZE" [TERM, TERM, Rest(Count)] -> [TERM] Pure;
    /// A record of a `term.record.decl`.
    TermRecord "term.record" "@R BRACKETED" [TERMS] -> [TERM] Pure;
    /// Whether `t` is such a record.
    TermRecordIs "term.record.is" "@R, %t" [TERM] -> [Is(I1)] Pure;
    /// A field.
    TermRecordGet "term.record.get" "@R[WORD], %t" [TERM] -> [TERM] Pure;
    /// The record with another value in a field.
    TermRecordWith "term.record.with" "@R[WORD], %t, %v" [TERM, TERM] -> [TERM] Pure;
    /// A new mutable array of `n` elements. It is equal only to itself.
    TermArray "term.array" "%n, %fill" [Is(Count), TERM] -> [TERM] Pure;
    /// An element of an array, from zero.
    TermArrayGet "term.array.get" "%a[I]" [TERM, INDEXES] -> [TERM] Reads;
    /// Changes an element of an array.
    TermArraySet "term.array.set" "%a[I], %v" [TERM, TERM, INDEXES] -> [] Writes;
    /// A closure. `f` takes its arguments and then the captured values, all `term`, and gives one `term`.
    TermFun "term.fun" "@f BRACKETED" [TERMS] -> [TERM] Pure;
    /// Calls a closure.
    TermApply "term.apply" "%f BRACKETED" [TERM, TERMS] -> [TERM] Writes;
    /// Calls a closure as `func.tail_call` does, in a function that gives one `term`.
    TermTailApply "term.tail_apply" "%f BRACKETED" [TERM, TERMS] -> [] Terminates;

    /// Runs the first region, and `catch` if that raises. `after` then runs on every way out.
    Try "exc.try" "RESULTS REGION HANDLERS" [] -> [ANY] Nests;
    /// Raises an exception of the class `error`, `exit` or `throw`. Ends any block; owners may be left.
    Raise "exc.raise" "WORD, %reason" [TERM] -> [] Terminates;
    /// Raises what a `catch` received, with its stack.
    Reraise "exc.reraise" "%class, %reason, %stack" [TERM, TERM, TERM] -> [] Terminates;
    /// Takes the first message for which `accept` yields a true `i1`, and waits for one for at most `ms`
    /// milliseconds, an `i64`. Gives whether there was one, and it or else `undefined`.
    Receive "proc.receive" "RECEIPT" [ANY] -> [Is(I1), TERM] Nests;

    /// Ends a case or a scenario.
    CheckReturn "check.return" "" [] -> [] Terminates;
    /// A parameter that takes each of the values.
    ParamChoice "check.param.choice" "values(LIST) «name(STRING)» : T" [] -> [t(AnyScalar)] Checks;
    /// A parameter that takes each value within the bounds, both included: by `step` if the word is `linear`,
    /// or each power of two if it is `po2`.
    ParamRange "check.param.range" "WORD bounds(RANGE) «step(LITERAL)» «name(STRING)» : T" [] -> [t(AnyScalar)] Checks;
    /// A parameter that takes `count` consecutive integers.
    ParamSeed "check.param.seed" "base(N) count(N) «name(STRING)» : T" [] -> [t(Integer)] Checks;
    /// Runs its region for each `n` from 0 to N-1. It ends in one `check.compare` or `check.invoke`.
    Trial "check.trial" "TRIAL" [] -> [] Checks;
    /// Builds the trial's values twice, and runs `f` on one set and `g`, or `f` again, on the other. In the region,
    /// `actual` reads the first set and `expected` the second. With no results, write `-> ()`.
    Compare "check.compare" "CALLEES COMPARISON" [ANY] -> [] Checks;
    /// Passes if the call does not fail.
    Invoke "check.invoke" "CALLEES CALL" [ANY] -> [ANY] Checks;
    /// Calls a function to compute scalars or fill tensors.
    Generate "check.generate" "CALLEES CALL" [ANY] -> [ANY] Checks;
    /// A number.
    CheckLiteral "check.literal" "value(LITERAL) : T" [] -> [t(AnyScalar)] Checks;
    /// The same value in every element.
    GenerateFill "check.generate.fill" "value(LITERAL) : T" [] -> [t(Sample)] Checks;
    /// Element k, in row-major order, is `offset + step * (k mod period)`.
    GenerateIota "check.generate.iota" "offset(LITERAL) step(LITERAL) «period(N)» : T" [] -> [t(Sample)] Checks;
    /// Random elements, which depend only on the seed, the range and the type. Integers include both ends.
    GenerateUniform "check.generate.random.uniform" "seed(%s) range(RANGE) : T" [Is(Integer)] -> [t(Sample)] Checks;
    /// An alias of a tensor, from a byte offset.
    TensorView "check.tensor.view" "%t offset(N) : T -> U" [t(Tensor)] -> [u(Tensor)] Checks;
    /// An independent stream of random words.
    EntropyFork "check.entropy.fork" "%e name(STRING) : T" [t(Entropy)] -> [t(Entropy)] Checks;
    /// One word of a stream.
    EntropyRead "check.entropy.read" "%e[I] : T -> U" [t(Entropy), INDEXES] -> [u(I64)] Checks;
    /// Expects equal elements, floats by `==`. Two buffers must be the same range of corresponding allocations.
    ExpectEqual "check.expect.equal" "actual(%a) expected(%b) : T" [t(Sample), t(Sample)] -> [] Checks;
    /// Expects equal bits.
    ExpectBitwise "check.expect.bitwise" "actual(%a) expected(%b) : T" [t(Sample), t(Sample)] -> [] Checks;
    /// Expects `a == b` or `abs(a - b) <= atol + rtol * abs(b)`. Two NaNs match unless `nan(different)`.
    /// `subnormal(flush)` also accepts zero where `b` is below the least normal of `T`.
    ExpectApproximate "check.expect.approximate"
        "actual(%a) expected(%b) atol(LITERAL) rtol(LITERAL) «nan(WORD)» «subnormal(WORD)» : T, U"
        [t(Sample), u(Sample)] -> [] Checks;
    /// `check.expect.approximate` with one type.
    ExpectClose "check.expect.close"
        "actual(%a) expected(%b) atol(LITERAL) rtol(LITERAL) «nan(WORD)» «subnormal(WORD)» : T"
        [t(Sample), t(Sample)] -> [] Checks;
    /// Expects signed integers at most N apart.
    ExpectCloseSigned "check.expect.close.signed" "actual(%a) expected(%b) max_distance(N) : T, U"
        [t(Sample), u(Sample)] -> [] Checks;
    /// Expects unsigned integers at most N apart.
    ExpectCloseUnsigned "check.expect.close.unsigned" "actual(%a) expected(%b) max_distance(N) : T, U"
        [t(Sample), u(Sample)] -> [] Checks;
    /// Expects these dimensions.
    ExpectShape "check.expect.shape" "value(%t) shape([I]) : T" [t(Sample), INDEXES] -> [] Checks;
    /// Skips the check, since loomvm meets no such condition.
    Requires "check.requires" "MODE «DICT»" [] -> [] Checks;
    /// Does nothing, since loomvm meets no such condition.
    SkipIf "check.skip_if" "MODE «DICT» «reason(STRING)»" [] -> [] Checks;

    /// `func.call`.
    LowCall "low.func.call" "MODS @f CALL" [ANY] -> [ANY] Calls;
    /// `func.return`. The types may be left out.
    LowReturn "low.return" "VALUES" [ANY] -> [] Terminates;
    /// `cfg.br`.
    LowBr "low.br" "^b ARGUMENTS" [ANY] -> [] Terminates;
    /// `cfg.cond_br`.
    LowCondBr "low.cond_br" "%c, ^yes, ^no : T" [t(I1)] -> [] Terminates;
    /// `ref.borrow`.
    LowBorrow "low.borrow" "%r : T -> U" [t(Owner)] -> [u(Any)] Pure;
    /// `ref.duplicate`. DICT is ignored.
    LowCopy "low.copy" "%h «DICT» : T -> U" [t(Handle)] -> [u(Handle)] Pure;
    /// Gives a handle a new name and ends the old one, in either mode. DICT is ignored.
    LowMove "low.move" "%h «DICT» : T -> U" [t(Handle)] -> [u(Handle)] Pure;
    /// `ref.release`.
    LowRelease "low.release" "%h : T" [t(Handle)] -> [] Writes;
    /// An integer; an `i32` unless a type is given.
    LowConstant "constant.i32" "LITERAL «TYPED»" [] -> [t(Integer)] Pure;
    /// The sum, wrapping.
    LowAdd "integer.add.i32" "%a, %b" [Is(I32), Is(I32)] -> [Is(I32)] Pure;
    /// Compares by a predicate of `scalar.cmpi`.
    LowCompare "integer.compare.i32" "%a, %b, STRING" [Is(I32), Is(I32)] -> [Is(I1)] Pure;
    /// The null handle.
    LowNull "ref.null" ": T" [] -> [t(Handle)] Pure;
    /// Whether a handle is null.
    LowIsNull "ref.compare.null" "%h" [Is(Handle)] -> [Is(I1)] Pure;
    /// Whether two handles name one object or are both null.
    LowEq "ref.compare.eq" "%a, %b" [Is(Handle), Is(Handle)] -> [Is(I1)] Pure;
    /// `scf.select` of handles.
    LowSelect "ref.select" "%c, %a, %b : T" [Is(I1), t(Handle), t(Handle)] -> [t(Handle)] Pure;
}

impl SourceOp {
    /// Whether it belongs in the body of a `low.func.def`, and only there. These rows come last.
    pub fn is_low(self) -> bool {
        self.meaning() != self || matches!(self, Self::LowMove | Self::LowAdd | Self::LowCompare)
    }

    /// The ordinary op that a Low op is another spelling of; otherwise the op itself.
    pub const fn meaning(self) -> Self {
        match self {
            Self::LowCall => Self::Call,
            Self::LowReturn => Self::Return,
            Self::LowBr => Self::Br,
            Self::LowCondBr => Self::CondBr,
            Self::LowBorrow => Self::RefBorrow,
            Self::LowCopy => Self::RefDuplicate,
            Self::LowRelease => Self::RefRelease,
            Self::LowConstant => Self::Constant,
            Self::LowNull => Self::RefNull,
            Self::LowIsNull => Self::RefIsNull,
            Self::LowEq => Self::RefEq,
            Self::LowSelect => Self::Select,
            other => other,
        }
    }
}
