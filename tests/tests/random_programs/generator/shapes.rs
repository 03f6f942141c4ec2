//! Shapes that one pass or another looks for, and that chance would rarely make.

use super::loops::{LANE_OPS, bindings};
use super::{Generator, I1, I32, Type, annotated, list};
use loomvm_spec::{Scalar, ScalarOp};

impl Generator {
    /// A loop of `vector` ops through views that may overlap, which may carry a vector.
    pub fn vector_loop(&mut self) {
        if self.trips > 20 {
            return;
        }
        let element = self.pick(&[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64]);
        let lanes = self.pick(&[2, 3, 4, 4, 8, 8, 16]);
        let (ty, number) = (format!("vector<{lanes}x{element}>"), Type::Number(element));
        let views = [(); 2].map(|()| self.view(element));
        let elements = self.values(&vec![number; lanes]);
        let mut values = vec![
            self.op(format_args!("vector.splat {} : {ty}", elements[0])),
            self.op(format_args!("vector.from_elements {} : {ty}", list(&elements))),
        ];
        let span = if self.is_reckless() { 2048 } else { 512 / i64::from(element.bytes()) };
        let step = self.pick(&[lanes as i64, lanes as i64, 1, 5]);
        let [low, high, step] = [self.index_below(4), self.index_below(span), self.index(step)];
        let [counter, sum, total] = [(); 3].map(|()| self.name());
        let initial = values[1].clone();
        let opening =
            format!("{total} = scf.for {counter} = [{low} to {high} step {step}]({sum} = {initial} : {ty}) -> ({ty})");
        self.region(opening, |this| {
            for turn in 0..this.rng.u8(1..6) {
                let (view, last) = (&views[this.rng.usize(..2)], values[values.len() - 1].clone());
                let shift = this.pick(&[0, 0, 1, lanes as i64]);
                let shift = this.index(shift);
                let place = format!("{}[{}]", view.name, this.op(format_args!("index.add {counter}, {shift} : index")));
                match this.rng.u8(..4) {
                    kind if kind == 0 || turn == 0 => {
                        values.push(this.op(format_args!("vector.load {place} : {} -> {ty}", view.ty)));
                    }
                    1 => {
                        let last = this.without_nans(&last, element, lanes);
                        this.line(format_args!("vector.store {last}, {place} : {ty}, {}", view.ty));
                    }
                    _ => {
                        let other = values[this.rng.usize(..values.len())].clone();
                        values.push(this.vector_op([&last, &other], element, &ty));
                    }
                }
            }
            let next = if this.one_in(3) {
                sum.clone()
            } else {
                this.vector_op([&sum, &values[values.len() - 1]], element, &ty)
            };
            this.line(format_args!("scf.yield {next} : {ty}"));
        });
        for lane in 0..lanes {
            let value = self.op(format_args!("vector.extract {total}[{lane}] : {ty} -> {element}"));
            self.observe(&value, number);
        }
    }

    fn vector_op(&mut self, [a, b]: [&str; 2], element: Scalar, ty: &str) -> String {
        let mut ops = std::iter::repeat_with(|| if self.one_in(12) { ScalarOp::FmaF } else { self.pick(&LANE_OPS) });
        let op = ops.find(|op| op.accepts(element, element)).unwrap_or(ScalarOp::Add);
        let b =
            if element.is_int() && self.one_in(3) { self.op(format_args!("vector.splati 3 : {ty}")) } else { b.into() };
        self.op(format_args!("vector.{} {} : {ty}", op.name(), list(&[a, &b, a][..op.form().arity()])))
    }

    fn without_nans(&mut self, vector: &str, element: Scalar, lanes: usize) -> String {
        let ty = format!("vector<{lanes}x{element}>");
        let settle = |lane| {
            let value = self.op(format_args!("vector.extract {vector}[{lane}] : {ty} -> {element}"));
            self.settled(&value, element)
        };
        let settled: Vec<String> = (0..lanes).map(settle).collect();
        self.op(format_args!("vector.from_elements {} : {ty}", list(settled)))
    }

    pub fn small_shape(&mut self) {
        match self.rng.u8(..3) {
            0 if self.trips <= 100 => self.count_bits(),
            1 => self.choose_a_store(),
            _ => self.test_range(),
        }
    }

    fn count_bits(&mut self) {
        let [word, count] = [(); 2].map(|()| self.pick(&[Scalar::I32, Scalar::I64]));
        let types = [word, count].map(Type::Number);
        let (initial, tested, params) = (self.values(&types), self.names_for(&types), self.names_for(&types));
        let results = self.defining(&types, |this, names| {
            this.region(format_args!("{names}scf.while{}", bindings(&tested, &initial, &types)), |this| {
                let zero = this.int(word, 0);
                let any = this.op(format_args!("scalar.cmpi ne, {}, {zero} : {word}", tested[0]));
                this.line(format_args!("scf.condition {any}, {} : i1, {}", list(&tested), list(types)));
            });
            this.region(format_args!("do({})", annotated(&params, &types)), |this| {
                let (below, more) =
                    (this.binary("subi", &params[0], 1, word), this.binary("addi", &params[1], 1, count));
                let rest = this.op(format_args!("scalar.andi {below}, {} : {word}", params[0]));
                this.line(format_args!("scf.yield {rest}, {more} : {}", list(types)));
            });
        });
        self.observe(&results[1], types[1]);
    }

    /// A branch on data whose sides only store.
    fn choose_a_store(&mut self) {
        let (view, index) = (self.view(Scalar::I32), self.index_below(64));
        let (loaded, bound) = (self.load(&view, &index), self.value(I32));
        let holds = self.op(format_args!("scalar.cmpi slt, {loaded}, {bound} : i32"));
        let sides = [(); 2].map(|()| (self.index_below(64), self.value(I32)));
        for (opening, (index, value)) in [format!("scf.if {holds}"), "else".into()].into_iter().zip(sides) {
            self.region(opening, |this| this.store(&view, &index, &value));
        }
    }

    /// `x >= low and x <= high`
    fn test_range(&mut self) {
        let ty = self.pick(&[Scalar::I8, Scalar::I32, Scalar::I64]);
        let (value, [low, high]) = (self.value(Type::Number(ty)), [(); 2].map(|()| self.constant(ty)));
        let above = self.op(format_args!("scalar.cmpi sge, {value}, {low} : {ty}"));
        self.region(format_args!("scf.if {above}"), |this| {
            let below = this.op(format_args!("scalar.cmpi sle, {value}, {high} : {ty}"));
            this.region(format_args!("scf.if {below}"), |this| this.observe(&below, I1));
        });
    }
}
