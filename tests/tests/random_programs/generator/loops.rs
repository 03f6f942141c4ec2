//! Loops: any at all, and those over arrays that a compiler hopes to speed up.

use super::memory::View;
use super::{Generator, Type, annotated, arrow, list, operands};
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::{self, *};

pub const LANE_OPS: [ScalarOp; 22] = [
    Add, Add, Sub, Mul, And, Or, Xor, MinS, MaxS, MinU, MaxU, Shl, ShrS, ShrU, RotL, Abs, AddF, SubF, MulF, DivF,
    SqrtF, NegF,
];

/// The counter of a loop, and its type.
type Counter<'a> = (&'a str, Scalar);

pub fn bindings(names: &[String], initial: &[String], types: &[Type]) -> String {
    let each = names.iter().zip(initial).zip(types).map(|((name, value), ty)| format!("{name} = {value} : {ty}"));
    if names.is_empty() { String::new() } else { format!("({}) {}", list(each), arrow(types)) }
}

impl Generator {
    pub fn any_loop(&mut self) {
        if self.trips > 100 {
            return;
        }
        let types = self.any_types(3);
        // Some counters come close to wrapping.
        let ty = self.pick(&[Scalar::I32, Scalar::I64]);
        let origin = self.pick(&[0, 0, 0, -4, ty.min_signed() + 40, !ty.min_signed() - 40]);
        self.counted(ty, origin, 8, &types, |this, _, _| {
            this.statements();
            this.values(&types)
        });
    }

    /// A loop whose counter stays within about `span` of `origin`. `trip` gets the carried values and gives the next.
    pub fn counted(
        &mut self,
        ty: Scalar,
        origin: i64,
        span: i64,
        types: &[Type],
        trip: impl FnOnce(&mut Self, Counter<'_>, &[String]) -> Vec<String>,
    ) {
        let [low, high] = [4, span].map(|bound| {
            let index = self.index_below(bound);
            let number = self.op(format_args!("index.cast {index} : index to {ty}"));
            let number = self.binary("andi", &number, bound - 1, ty);
            self.binary("addi", &number, origin, ty)
        });
        let (step, initial) = (self.pick(&[1, 1, 1, 1, 2, 3]), self.values(types));
        let (counter, carried) = (self.name(), self.names_for(types));
        let trip = |this: &mut Self, counter: &str, carried: &[String]| {
            this.trips *= span as u32;
            this.scope.push((counter.into(), Type::Number(ty)));
            this.offer(carried, types);
            trip(this, (counter, ty), carried)
        };
        if self.one_in(2) {
            let [low, high] = [low, high].map(|bound| self.op(format_args!("index.cast {bound} : {ty} to index")));
            let mut step = self.index(step);
            if self.one_in(6) {
                let extra = self.index_below(2);
                step = self.op(format_args!("index.add {step}, {extra} : index"));
            }
            self.defining(types, |this, names| {
                let carrying = bindings(&carried, &initial, types);
                this.region(
                    format_args!("{names}scf.for {counter} = [{low} to {high} step {step}]{carrying}"),
                    |this| {
                        let counter = this.op(format_args!("index.cast {counter} : index to {ty}"));
                        let next = trip(this, &counter, &carried);
                        this.line(format_args!("scf.yield {}", operands(&next, types)));
                    },
                );
            });
            return;
        }
        let (start, end, step, test) = match self.rng.u8(..6) {
            0 | 1 => (low, high, step, "slt"),
            2 => (low, high, step, "sle"),
            3 if origin == 0 => (low, high, step, "ult"),
            4 => (high, low, -step, "sgt"),
            _ => (high, low, -step, "sge"),
        };
        let with = |first: &str, rest: &[String]| [&[first.to_owned()], rest].concat();
        let (all, tested) = ([&[Type::Number(ty)], types].concat(), with(&counter, &carried));
        self.defining(&all, |this, names| {
            this.region(format_args!("{names}scf.while{}", bindings(&tested, &with(&start, &initial), &all)), |this| {
                let mut goes_on = this.op(format_args!("scalar.cmpi {test}, {counter}, {end} : {ty}"));
                if this.one_in(6) {
                    this.offer(&tested, &all);
                    let other = this.condition();
                    goes_on = this.op(format_args!("scalar.andi {goes_on}, {other} : i1"));
                }
                this.line(format_args!("scf.condition {goes_on}, {} : i1, {}", list(&tested), list(&all)));
            });
            let params = this.names_for(&all);
            this.region(format_args!("do({})", annotated(&params, &all)), |this| {
                let next = trip(this, &params[0], &params[1..]);
                let counter = this.binary("addi", &params[0], step, ty);
                this.line(format_args!("scf.yield {}", operands(&with(&counter, &next), &all)));
            });
        });
    }

    /// Loads, computes and stores at positions that follow the counter, through views that may overlap.
    pub fn array_loop(&mut self) {
        if self.trips > 20 {
            return;
        }
        let element =
            self.pick(&[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64]);
        let (ty, number) = (self.pick(&[Scalar::I32, Scalar::I64]), Type::Number(element));
        let views: Vec<View> = (0..self.rng.u8(1..4)).map(|_| self.view(element)).collect();
        let (shift, types) = (self.index_below(8), vec![number; self.rng.usize(..2)]);
        let shift = self.op(format_args!("index.cast {shift} : index to {ty}"));
        let span =
            if self.is_reckless() || self.is_reckless() { 2048 } else { 128 / i64::from(element.bytes()).max(2) * 4 };
        let invariant = self.value(number);
        self.counted(ty, 0, span, &types, |this, counter, carried| {
            let mut values = vec![invariant];
            for _ in 0..this.rng.u8(1..7) {
                let view = views[this.rng.usize(..views.len())].clone();
                let [a, b] =
                    [values.len() - 1, this.rng.usize(..values.len())].map(|position| values[position].clone());
                match this.rng.u8(..16) {
                    0..=4 => {
                        let index = this.following(counter, &shift);
                        values.push(this.load(&view, &index));
                    }
                    5..=7 => {
                        let index = this.following(counter, &shift);
                        this.store(&view, &index, &a);
                    }
                    8 if this.one_in(2) => this.statement(),
                    11 => {
                        let (index, test) =
                            (this.following(counter, &shift), if element.is_int() { "i sgt" } else { "f ogt" });
                        let old = this.load(&view, &index);
                        let holds = this.op(format_args!("scalar.cmp{test}, {a}, {old} : {element}"));
                        let side = this.pick(&["", "{ } else"]);
                        this.region(format_args!("scf.if {holds} {side}"), |this| this.store(&view, &index, &b));
                    }
                    10 => values.push(this.two_sided(&view, [&a, &b], counter, &shift)),
                    9 if element == counter.1 => values.push(counter.0.into()),
                    _ => values.push(this.lane_op(&a, &b, element)),
                }
            }
            let last = &values[values.len() - 1];
            carried.iter().map(|sum| this.lane_op(sum, last, element)).collect()
        });
    }

    /// A branch on data whose sides both load, or both store.
    fn two_sided(&mut self, view: &View, [a, b]: [&str; 2], counter: Counter<'_>, shift: &str) -> String {
        let (ty, index) = (view.element, self.following(counter, shift));
        let (loaded, stores) = (self.load(view, &index), self.one_in(2));
        let holds =
            self.op(format_args!("scalar.cmp{}, {loaded}, {a} : {ty}", if ty.is_int() { "i slt" } else { "f olt" }));
        let results = self.defining(&[Type::Number(ty)], |this, names| {
            for (opening, value) in [(format!("{names}scf.if {holds} -> ({ty})"), a), ("else".into(), b)] {
                this.region(opening, |this| {
                    let index = this.following(counter, shift);
                    let result = if stores {
                        this.store(view, &index, value);
                        value.into()
                    } else {
                        this.load(view, &index)
                    };
                    this.line(format_args!("scf.yield {result} : {ty}"));
                });
            }
        });
        results[0].clone()
    }

    fn following(&mut self, (counter, ty): Counter<'_>, shift: &str) -> String {
        let position = match self.rng.u8(..10) {
            0 | 1 => self.op(format_args!("scalar.addi {counter}, {shift} : {ty}")),
            2 | 3 => {
                let distance = if self.is_reckless() { -1 } else { self.rng.i64(1..10) };
                self.binary("addi", counter, distance, ty)
            }
            4 => {
                let end = self.int(ty, 256);
                let back = self.op(format_args!("scalar.subi {end}, {counter} : {ty}"));
                self.binary("shrui", &back, 2, ty)
            }
            5 if self.caution < 1000 => self.op(format_args!("scalar.muli {counter}, {shift} : {ty}")),
            6 if self.one_in(3) => shift.into(),
            _ => counter.into(),
        };
        self.op(format_args!("index.cast {position} : {ty} to index"))
    }

    fn lane_op(&mut self, a: &str, b: &str, ty: Scalar) -> String {
        if self.one_in(5) {
            let tests: &[&str] =
                if ty.is_int() { &["i slt", "i eq", "i uge", "i ne", "i sle"] } else { &["f olt", "f oeq", "f uge"] };
            let (test, other) = (self.pick(tests), self.constant(ty));
            let holds = self.op(format_args!("scalar.cmp{test}, {a}, {b} : {ty}"));
            return self.op(format_args!("scf.select {holds}, {other}, {a} : {ty}"));
        }
        let op = std::iter::repeat_with(|| self.pick(&LANE_OPS)).find(|op| op.accepts(ty, ty)).unwrap_or(Add);
        let b = if self.one_in(3) { self.constant(ty) } else { b.into() };
        self.op(format_args!("scalar.{} {} : {ty}", op.name(), list(&[a, &b][..op.form().arity()])))
    }
}
