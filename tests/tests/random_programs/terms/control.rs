//! Statements: branches, loops, calls, recursion and handlers.

use super::Sort::{self, *};
use super::{Function, Generator, PASSED, terms};

impl Generator {
    pub(super) fn statements(&mut self, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            let Some(rest) = self.budget.checked_sub(1) else { return };
            self.budget = rest;
            match self.rng.u8(..if self.depth < 4 { 24 } else { 15 }) {
                0..=9 => {
                    let sort = self.one_of(&PASSED);
                    self.make(sort);
                }
                10 | 11 => self.observe(),
                12 if self.rng.bool() => _ = self.make(Array),
                12 => self.set_in_array(),
                13 | 14 => self.call_function(),
                15 | 16 => self.choice(),
                17..=19 => self.counted_loop(),
                20 => self.byte_loop(),
                21 => self.leave_early(),
                22 => self.guarded(false),
                _ => self.with_owner(),
            }
        }
    }

    fn observe(&mut self) {
        let sort = self.one_of(&PASSED[..10]);
        let value = self.pick(sort);
        self.see(&value);
    }

    fn call_function(&mut self) {
        // Calls within nested loops would multiply without bound.
        if !self.functions.is_empty() && (self.depth < 3 || self.result.is_none()) {
            let Function { name, params, result } = self.one_of(&self.functions.clone());
            let args = self.pick_all(&params);
            let value = self.call(&name, &args);
            self.scope.push((value, result));
        }
    }

    /// The last op of a function.
    pub(super) fn return_of(&mut self, result: Sort) -> String {
        let callee = self.functions.iter().rfind(|function| function.result == result).cloned();
        match callee {
            Some(callee) if self.rng.bool() => {
                format!(
                    "func.tail_call @{}({}) : ({})",
                    callee.name,
                    self.pick_all(&callee.params).join(", "),
                    terms(callee.params.len())
                )
            }
            _ if result == Number && self.rng.bool() => {
                format!("term.tail_apply {}({})", self.pick(Fun), self.pick(Number))
            }
            _ => format!("func.return {} : term", self.pick(result)),
        }
    }

    /// The statements of a region whose first line is written, and its yield.
    fn region(&mut self, params: &[(String, Sort)], yields: &[Sort], write: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        self.scope.extend_from_slice(params);
        self.depth += 1;
        write(self);
        let values: Vec<String> =
            yields.iter().map(|&sort| if self.chance(60) { self.make(sort) } else { self.pick(sort) }).collect();
        if !yields.is_empty() {
            self.line(format!("scf.yield {} : {}", values.join(", "), terms(yields.len())));
        }
        self.depth -= 1;
        self.scope.truncate(outer);
    }

    /// Writes an op with regions, whose results come into scope after those, and are often observed.
    fn with_results(&mut self, sorts: &[Sort], header: &str, write: impl FnOnce(&mut Self)) {
        let names: Vec<String> = sorts.iter().map(|_| self.name()).collect();
        self.line(format!("{} = {header} -> ({}) {{", names.join(", "), terms(sorts.len())));
        write(self);
        self.line("}");
        for (name, &sort) in names.into_iter().zip(sorts) {
            if sort != Fun && self.chance(60) {
                self.see(&name);
            }
            self.scope.push((name, sort));
        }
    }

    fn choice(&mut self) {
        let (condition, sorts) = (self.condition(), self.sorts(2));
        self.with_results(&sorts, &format!("scf.if {condition}"), |this| {
            this.region(&[], &sorts, |this| this.statements(3));
            this.line("} else {");
            this.region(&[], &sorts, |this| this.statements(2));
        });
    }

    fn counted_loop(&mut self) {
        let (sorts, trips) = (self.sorts(3), self.rng.u8(1..6));
        let ([zero, one, trips], counter, initial) =
            ([0, 1, trips].map(|bound| self.index(bound)), self.name(), self.pick_all(&sorts));
        let carried: Vec<(String, Sort)> = sorts.iter().map(|&sort| (self.name(), sort)).collect();
        let bindings: Vec<String> =
            carried.iter().zip(initial).map(|((name, _), first)| format!("{name} = {first} : term")).collect();
        self.with_results(
            &sorts,
            &format!("scf.for {counter} = [{zero} to {trips} step {one}]({})", bindings.join(", ")),
            |this| {
                let boxed = this.op(format!("term.box {counter} : index"));
                this.region(&[&[(boxed, Integer)], &carried[..]].concat(), &sorts, |this| {
                    if this.rng.bool() {
                        this.statements(3);
                    }
                });
            },
        );
    }

    /// Counts the leading bytes of a class.
    fn byte_loop(&mut self) {
        let (bits, start, eight) = (self.pick(Bits), self.one_of(&[Integer, Number]), self.index(8));
        let bounds = [self.one_of(&[0, 97, 98]), self.one_of(&[102, 127, 255]), self.one_of(&[1, -2])];
        let (start, [low, high, step]) = (self.pick(start), bounds.map(|bound| self.literal(bound)));
        let [rest, count, a, b, c, d, ok, byte, next] = [(); 9].map(|()| self.name());
        let (take, [goes_on, above, below, later, sum]) = (
            if self.chance(80) { format!("uint_be, {a}, {eight}") } else { format!("utf8, {a}") },
            [(); 5].map(|()| self.name()),
        );
        let both = self.name();
        self.line(format!(
            "{rest}, {count} = scf.while({a} = {bits} : term, {b} = {start} : term) -> (term, term) {{
{ok}, {byte}, {next} = term.bits.take {take}
{above} = term.cmp ge, {byte}, {low}
{below} = term.cmp le, {byte}, {high}
{both} = scalar.andi {above}, {below} : i1
{goes_on} = scalar.andi {ok}, {both} : i1
{later} = scf.select {goes_on}, {next}, {a} : term
scf.condition {goes_on}, {later}, {b} : i1, term, term
}} do({c}: term, {d}: term) {{
{sum} = term.add {d}, {step}
scf.yield {c}, {sum} : term, term
}}"
        ));
        self.see(&count);
        self.scope.extend([(rest, Bits), (count, Number)]);
    }

    fn leave_early(&mut self) {
        let condition = self.condition();
        let result = self.result.filter(|_| self.rng.bool());
        self.line(if result.is_some() {
            format!("func.exit {condition} : i1 {{")
        } else {
            format!("scf.if {condition} {{")
        });
        self.region(&[], &[], |this| {
            let (value, class) = (this.pick(result.unwrap_or(Tuple)), this.one_of(&["error", "exit", "throw"]));
            this.line(if result.is_some() {
                format!("func.return {value} : term")
            } else {
                format!("exc.raise {class}, {value}")
            });
        });
        self.line("}");
    }

    /// An `exc.try`. One that `catches_all` lets nothing out.
    pub(super) fn guarded(&mut self, catches_all: bool) {
        let sorts = self.sorts(2);
        self.with_results(&sorts, "exc.try", |this| {
            this.region(&[], &sorts, |this| this.statements(6));
            if catches_all || this.chance(70) {
                let [class, reason, stack] = [(); 3].map(|()| this.name());
                this.line(format!("}} catch({class}: term, {reason}: term, {stack}: term) {{"));
                [&class, &reason, &stack].into_iter().take(this.rng.usize(1..4)).for_each(|seen| this.see(seen));
                if !catches_all && this.chance(30) {
                    let condition = this.condition();
                    this.line(format!("scf.if {condition} {{\nexc.reraise {class}, {reason}, {stack}\n}}"));
                }
                let values: Vec<String> = sorts.iter().map(|&sort| this.constant(sort)).collect();
                this.line(format!("scf.yield {} : {}", values.join(", "), terms(sorts.len())));
            }
            if this.chance(30) {
                this.line("} after {");
                this.region(&[], &[], |this| if catches_all { this.observe() } else { this.statements(2) });
            }
        });
    }

    /// An owner that lives across statements: borrowed by a guarded region and closed by its `after`, or moved into it.
    fn with_owner(&mut self) {
        let id = self.op(format!("scalar.constant {} : i32", self.names));
        let (owner, is_moved, result) =
            (self.op(format!("func.call @create({id}) : (i32) -> (ref<@Item>)")), self.rng.bool(), self.result);
        let consume = format!("func.call @consume({owner}) : (ref<@Item>)");
        self.line("exc.try {");
        self.result = result.filter(|_| !is_moved);
        self.region(&[], &[], |this| {
            this.statements(3);
            let pointer = this.op(format!("ref.borrow {owner} : ref<@Item> -> ptr<@Item>"));
            this.op(format!("func.call @id({pointer}) : (ptr<@Item>) -> (i32)"));
            let number = this.pick(Integer);
            let number = this.op(format!("term.unbox {number} : i64"));
            this.op(format!("func.call @check({number}) : (i64) -> (i1)"));
        });
        self.result = result;
        self.line(if is_moved { format!("{consume}\n}} after {{\n}}") } else { format!("}} after {{\n{consume}\n}}") });
    }

    /// A function that counts down, by a call, a tail call, or a tail call of a partner, and a caller that starts it.
    pub(super) fn recursion(&mut self) {
        let (name, mut params) = (format!("f{}", self.functions.len()), self.sorts(7));
        let (result, form) = (params[0], self.rng.u8(..3));
        params.insert(0, Scalar);
        let earlier = std::mem::take(&mut self.functions);
        for (own, other) in [("a", if form == 2 { "b" } else { "a" }), ("b", "a")] {
            let names = self.begin(&format!("{name}{own}"), &params, result, 3);
            self.scope.remove(0);
            let [zero, one] = [0, 1].map(|number| self.literal(number));
            let is_done = self.op(format!("term.cmp le, {}, {zero}", names[0]));
            self.line(format!(
                "cfg.cond_br {is_done}, ^done, ^again\n^done:\nfunc.return {} : term\n^again:",
                names[1]
            ));
            self.depth += 3;
            self.statements(2);
            let mut args = vec![self.op(format!("term.sub {}, {one}", names[0]))];
            args.extend(
                params[1..].iter().map(|&sort| if self.rng.bool() { self.make(sort) } else { self.pick(sort) }),
            );
            let last = if form == 0 {
                let value = self.call(&format!("{name}{other}"), &args);
                self.scope.push((value, result));
                format!("func.return {} : term", self.make(result))
            } else {
                format!("func.tail_call @{name}{other}({}) : ({})", args.join(", "), terms(args.len()))
            };
            self.depth -= 3;
            self.end(last);
        }
        let (mut args, depth) = (self.begin(&name, &params[1..], result, 0), self.one_of(&[2, 5, 9, 70]));
        args.insert(0, self.literal(depth));
        let value = self.call(&format!("{name}a"), &args);
        self.end(format!("func.return {value} : term"));
        self.functions = earlier;
        self.functions.push(Function { name, params: params.split_off(1), result });
    }
}
