//! Random programs on terms, with closures, tail calls and handlers.
//!
//! Each value has a sort that it most likely is, so that most ops succeed and some raise. Containers hold
//! only scalars, which keeps every term small. What a program observes is kept in a list, and hashed at the
//! end: a term that was wrongly changed in place shows there.

mod control;
mod values;

use fastrand::Rng;

const PRELUDE: &str = r#"
type.decl import("probe", "item") @Item
func.decl import("probe", "create") @create(%id: i32) -> (ref<@Item>)
func.decl import("probe", "consume") @consume(%item: ref<@Item>)
func.decl import("probe", "id") @id(%item: ptr<@Item>) -> (i32)
func.decl import("probe", "check") @check(%number: i64) -> (i1)
func.decl import("erlang", "phash2") @phash2(%term: term) -> (term)
func.decl import("erlang", "apply") @apply(%fun: term, %args: term) -> (term)
func.decl import("erlang", "element") @element(%at: term, %tuple: term) -> (term)
func.decl import("erlang", "setelement") @setelement(%at: term, %tuple: term, %new: term) -> (term)
func.decl import("erlang", "length") @length(%list: term) -> (term)
func.decl import("erlang", "byte_size") @byte_size(%bits: term) -> (term)
func.decl import("erlang", "abs") @abs(%number: term) -> (term)
func.decl import("erlang", "float") @float(%number: term) -> (term)
func.decl import("erlang", "=<") @at_most(%a: term, %b: term) -> (term)
func.decl import("math", "sqrt") @sqrt(%number: term) -> (term)
func.decl import("maps", "get") @get(%key: term, %map: term) -> (term)
func.decl import("lists", "reverse") @reverse(%list: term) -> (term)
term.record.decl @Point [x, y]
term.record.decl @Other [x, y]
global.variable @log : term

func.def noinline @see(%seen: term) {
  %log = global.load @log : term
  %longer = term.cons %seen, %log
  global.store %longer, @log : term
  func.return
}

func.def public @show(%a: i64, %b: i64) -> (term) {
  %hash = func.call @main(%a, %b) : (i64, i64) -> (i64)
  %log = global.load @log : term
  func.return %log : term
}

func.def public @digest() -> (i64) {
  %log = global.load @log : term
  %hash = func.call @phash2(%log) : (term) -> (term)
  %digest = term.unbox %hash : i64
  func.return %digest : i64
}
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    Integer,
    Float,
    Number,
    /// A number or an atom.
    Scalar,
    Tuple,
    List,
    Map,
    Record,
    Bits,
    /// A closure of one argument.
    Fun,
    Array,
}

/// What functions, loops and handlers pass on.
const PASSED: [Sort; 11] = {
    use Sort::*;
    [Integer, Integer, Float, Number, Scalar, Tuple, List, Map, Record, Bits, Fun]
};

#[derive(Clone)]
struct Function {
    name: String,
    params: Vec<Sort>,
    result: Sort,
}

struct Generator {
    rng: Rng,
    text: String,
    names: usize,
    scope: Vec<(String, Sort)>,
    functions: Vec<Function>,
    /// The functions of a number and of some captured numbers.
    bodies: Vec<(String, usize)>,
    /// The statements that the current function may still have.
    budget: usize,
    depth: usize,
    /// What `func.exit` gives here, if it may be written.
    result: Option<Sort>,
}

pub fn program(seed: u64) -> String {
    let (scope, functions, bodies) = Default::default();
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        text: PRELUDE.into(),
        names: 0,
        scope,
        functions,
        bodies,
        budget: 0,
        depth: 0,
        result: None,
    };
    for _ in 0..generator.rng.usize(1..4) {
        generator.closure_body();
    }
    for _ in 0..generator.rng.usize(2..6) {
        if generator.rng.bool() { generator.function() } else { generator.recursion() }
    }
    generator.main();
    generator.text
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.depth), line.as_ref());
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Writes an op with one result, which no other statement will pick.
    fn op(&mut self, op: impl AsRef<str>) -> String {
        let name = self.name();
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }

    fn literal(&mut self, text: impl std::fmt::Display) -> String {
        self.op(format!("term.constant \"{text}\""))
    }

    fn index(&mut self, value: impl std::fmt::Display) -> String {
        self.op(format!("index.constant {value} : index"))
    }

    fn call(&mut self, callee: &str, args: &[String]) -> String {
        self.op(format!("func.call @{callee}({}) : ({}) -> (term)", args.join(", "), terms(args.len())))
    }

    fn see(&mut self, value: &str) {
        self.line(format!("func.call @see({value}) : (term)"));
    }

    /// Names for values of these sorts, which come into scope.
    fn bind(&mut self, sorts: &[Sort]) -> Vec<String> {
        let names: Vec<String> = sorts.iter().map(|_| self.name()).collect();
        self.scope.extend(names.iter().cloned().zip(sorts.iter().copied()));
        names
    }

    fn pick_all(&mut self, sorts: &[Sort]) -> Vec<String> {
        sorts.iter().map(|&sort| self.pick(sort)).collect()
    }

    fn sorts(&mut self, most: usize) -> Vec<Sort> {
        (0..self.rng.usize(1..=most)).map(|_| self.one_of(&PASSED)).collect()
    }

    fn begin(&mut self, name: &str, params: &[Sort], result: Sort, budget: usize) -> Vec<String> {
        (self.scope, self.budget, self.result) = (Vec::new(), budget, Some(result));
        let (names, hint) = (self.bind(params), self.one_of(&["", "", "noinline ", "inline ", "public "]));
        self.line(format!("\nfunc.def {hint}@{name}({}) -> (term) {{", declared(&names)));
        self.depth += 1;
        names
    }

    fn end(&mut self, last: impl AsRef<str>) {
        self.line(last);
        self.depth -= 1;
        self.line("}");
    }

    fn closure_body(&mut self) {
        let (name, captured) = (format!("body{}", self.bodies.len()), self.one_of(&[0, 1, 2, 7]));
        self.begin(&name, &vec![Sort::Number; 1 + captured], Sort::Number, 3);
        self.statements(3);
        let result = self.make(Sort::Number);
        self.end(format!("func.return {result} : term"));
        self.bodies.push((name, captured));
    }

    fn function(&mut self) {
        let function = Function {
            name: format!("f{}", self.functions.len()),
            params: self.sorts(8),
            result: self.one_of(&PASSED),
        };
        self.begin(&function.name, &function.params, function.result, 14);
        self.statements(8);
        let last = self.return_of(function.result);
        self.end(last);
        self.functions.push(function);
    }

    fn main(&mut self) {
        (self.scope, self.result) = (Vec::new(), None);
        self.line("\nfunc.def public @main(%a: i64, %b: i64) -> (i64) {");
        self.depth += 1;
        for (param, sort) in [("%a", Sort::Integer), ("%b", Sort::Integer)] {
            let boxed = self.op(format!("term.box {param} : i64"));
            self.scope.push((boxed, sort));
        }
        // Made from literals where nothing can fail, and kept from the optimizer.
        for sort in PASSED.into_iter().filter(|&sort| sort != Sort::Fun) {
            let literal = self.constant(sort);
            self.see(&literal);
            let log = self.op("global.load @log : term");
            let hidden = self.op(format!("term.head {log}"));
            self.scope.push((hidden, sort));
        }
        for _ in 0..self.rng.usize(4..9) {
            self.budget = 12;
            self.guarded(true);
        }
        self.budget = 2;
        self.statements(1);
        let digest = self.op("func.call @digest() : () -> (i64)");
        self.end(format!("func.return {digest} : i64"));
    }
}

fn terms(count: usize) -> String {
    vec!["term"; count].join(", ")
}

fn declared(names: &[String]) -> String {
    names.iter().map(|name| format!("{name}: term")).collect::<Vec<_>>().join(", ")
}
