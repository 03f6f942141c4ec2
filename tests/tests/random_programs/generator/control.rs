//! Choices, branches, recursion and graphs of blocks.

use super::{Generator, I1, I32, Type, annotated, arrow, list, operands};
use loomvm_spec::Scalar;

impl Generator {
    pub fn yield_any(&mut self, types: &[Type]) {
        let values = self.values(types);
        self.line(format_args!("scf.yield {}", operands(&values, types)));
    }

    fn arm(&mut self, opening: impl std::fmt::Display, types: &[Type]) {
        self.region(opening, |this| {
            match this.rng.u8(..3) {
                0 => this.computation(),
                1 => this.statements(),
                _ => {}
            }
            this.yield_any(types);
        });
    }

    /// Increasing keys, dense or sparse, and an `index` that is often among them.
    fn keys(&mut self) -> (Vec<i64>, String) {
        let (first, spread) = (self.rng.i64(-2..3), self.pick(&[1, 2, 3, 40]));
        let steps: Vec<i64> = (0..self.rng.u8(1..9)).map(|_| self.rng.i64(1..=spread)).collect();
        let keys = steps.iter().scan(first, |key, step| Some(std::mem::replace(key, *key + step))).collect();
        (keys, self.index_below(8))
    }

    pub fn choice(&mut self) {
        let ty = self.any_type();
        if self.one_in(4) {
            let (keys, key) = self.keys();
            let is_table = self.one_in(2);
            let mut row = || match ty {
                Type::Number(scalar) if is_table => self.constant(scalar),
                _ => self.value(ty),
            };
            let (rows, default) =
                (list(keys.iter().map(|key| format!("{key} = ({})", row())).collect::<Vec<_>>()), row());
            self.define(ty, format_args!("scf.lookup {key} {{ {rows} }} default({default}) : {ty}"));
        } else {
            let (yes, no, condition) = (self.value(ty), self.value(ty), self.condition());
            self.define(ty, format_args!("scf.select {condition}, {yes}, {no} : {ty}"));
        }
    }

    pub fn branch(&mut self) {
        let (condition, types) = (self.condition(), self.any_types(2));
        self.defining(&types, |this, names| {
            this.arm(format_args!("{names}scf.if {condition} {}", arrow(&types)), &types);
            this.arm("else", &types);
        });
    }

    /// `and` or `or`, as front ends write them.
    pub fn short_circuit(&mut self) -> String {
        // Some are tests of whether one value is in a range.
        let ranged = self
            .one_in(3)
            .then(|| self.index_below(16))
            .map(|index| self.op(format_args!("index.cast {index} : index to i32")));
        let test = |this: &mut Self| match &ranged {
            Some(value) => {
                let (test, bound) =
                    (this.pick(&["cmpi slt,", "cmpi sle,", "cmpi sgt,", "cmpi sge,"]), this.rng.i64(0..16));
                this.binary(test, value, bound, Scalar::I32)
            }
            None => this.condition(),
        };
        let (first, is_and) = (test(self), self.one_in(2));
        let results = self.defining(&[I1], |this, names| {
            for (opening, goes_on) in [(format!("{names}scf.if {first} -> (i1)"), is_and), ("else".into(), !is_and)] {
                this.region(opening, |this| {
                    let value = if goes_on { test(this) } else { first.clone() };
                    this.line(format_args!("scf.yield {value} : i1"));
                });
            }
        });
        results[0].clone()
    }

    pub fn switch(&mut self) {
        let ((keys, key), types) = (self.keys(), self.any_types(2));
        self.defining(&types, |this, names| {
            this.region(format_args!("{names}scf.switch {key} {}", arrow(&types)), |this| {
                keys.iter().for_each(|key| this.arm(format_args!("case {key}"), &types));
                this.arm("default", &types);
            });
        });
    }

    pub fn early_exit(&mut self) {
        if self.owners == 0 && (self.depth > 1 || self.one_in(4)) {
            let value = self.value(I32);
            let low = self.binary("andi", &value, 15, Scalar::I32);
            let condition = self.binary("cmpi eq,", &low, 9, Scalar::I32);
            self.region(format_args!("func.exit {condition} : i1"), Self::leave);
        }
    }

    /// The function calls itself, at most three deep.
    pub fn recursion(&mut self, counter: &str) {
        let level = self.binary("andi", counter, 3, Scalar::I32);
        let is_last = self.binary("cmpi eq,", &level, 0, Scalar::I32);
        self.region(format_args!("func.exit {is_last} : i1"), Self::leave);
        (self.trips, self.depth) = (16, self.depth + 1);
        let itself = self.functions.len() - 1;
        for _ in 0..self.rng.u8(1..3) {
            self.statements();
            let mut args = self.values(&self.functions[itself].params.clone());
            args[0] = self.binary("subi", &level, 1, Scalar::I32);
            self.call_with(itself, &args);
        }
        self.depth -= 1;
    }

    /// Blocks that branch to each other at random, often irreducibly, until a counter runs out.
    pub fn graph(&mut self) {
        let mut types = self.any_types(3);
        types.insert(0, I32);
        let (blocks, steps) = (self.rng.u8(2..7), self.rng.i64(1..30));
        let steps = self.int(Scalar::I32, steps);
        (self.trips, self.depth) = (16, self.depth + 1);
        self.statements();
        self.fork("entry", &steps, blocks, &types);
        for block in 0..blocks {
            let (visible, params) = (self.scope.len(), self.names_for(&types));
            self.line(format_args!("^b{block}({}):", annotated(&params, &types)));
            self.offer(&params, &types);
            self.statements();
            let left = self.binary("subi", &params[0], 1, Scalar::I32);
            let is_done = self.binary("cmpi slt,", &left, 0, Scalar::I32);
            self.line(format_args!("cfg.cond_br {is_done}, ^done{block}, ^more{block}\n^done{block}:"));
            self.pass("^exit", &left, &types);
            self.line(format_args!("^more{block}:"));
            self.fork(&format!("b{block}"), &left, blocks, &types);
            self.scope.truncate(visible);
        }
        let params = self.names_for(&types);
        self.line(format_args!("^exit({}):", annotated(&params, &types)));
        self.offer(&params, &types);
        self.depth -= 1;
    }

    /// Goes to one of two blocks, of which the first keeps them all reachable.
    fn fork(&mut self, from: &str, steps: &str, blocks: u8, types: &[Type]) {
        let next = from[1..].parse::<u8>().map_or(0, |block| (block + 1) % blocks);
        let condition = self.condition();
        self.line(format_args!("cfg.cond_br {condition}, ^{from}_0, ^{from}_1"));
        for (side, target) in [next, self.rng.u8(..blocks)].into_iter().enumerate() {
            self.line(format_args!("^{from}_{side}:"));
            self.pass(&format!("^b{target}"), steps, types);
        }
    }

    fn pass(&mut self, target: &str, steps: &str, types: &[Type]) {
        let visible = self.scope.len();
        let mut args = self.values(types);
        args[0] = steps.into();
        self.line(format_args!("cfg.br {target}({})", annotated(&args, types)));
        self.scope.truncate(visible);
    }
}
