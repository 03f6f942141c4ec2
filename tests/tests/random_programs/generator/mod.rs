//! Writes random Loom programs that are valid, end, and have one right outcome.
//!
//! `@main` folds much of what it computes into a global, and `@digest` gives that with the contents of
//! the global buffer, so that the state is seen after a failure too. NaNs, whose bits may differ between
//! tiers, are replaced before anything reads their bits.

mod control;
mod handles;
mod loops;
mod memory;
mod numbers;
mod shapes;

use loomvm_spec::Scalar;
use std::fmt::{self, Write};

/// The least length of every buffer that is not null.
const BUFFER_BYTES: i64 = 1024;

const PRELUDE: &str = r#"
type.decl import("probe", "item") @Item
func.decl import("probe") @create(i32) -> (ref<@Item>)
func.decl import("probe") @id(ptr<@Item>) -> (i32)
func.decl import("probe") @consume(ref<@Item>)
func.decl import("probe") @check(i64) -> (i1)
func.decl import("probe") @blend(i8, f64, i16, i32, i1, f32, i64, i64, i32, i64) -> (f64, i16, i1)
global.variable @sum : i64 = 1
global.variable @count : i32 = 7
global.variable @ratio : f64 = 0.5
global.variable @memory : buffer

func.def @observe(%x: i64) {
  %old = global.load @sum : i64
  %k = scalar.constant 1099511628211 : i64
  %new = scalar.fmai %old, %k, %x : i64
  global.store %new, @sum : i64
  func.return
}

func.def noinline @observe_bytes(%b: buffer) {
  %zero = index.constant 0 : offset
  %one = index.constant 1 : offset
  %n = buffer.length %b
  scf.for %i = [%zero to %n step %one] {
    %byte = buffer.load.i8.u %b[%i]
    %wide = scalar.extui %byte : i32 to i64
    func.call @observe(%wide) : (i64)
  }
  func.return
}

func.def public @digest() -> (i64) {
  %b = global.load @memory : buffer
  func.call @observe_bytes(%b) : (buffer)
  %sum = global.load @sum : i64
  func.return %sum : i64
}
"#;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Number(Scalar),
    Buffer,
    Pointer,
}

const I1: Type = Type::Number(Scalar::I1);
const I32: Type = Type::Number(Scalar::I32);
const I64: Type = Type::Number(Scalar::I64);

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number(scalar) => scalar.name(),
            Self::Buffer => "buffer",
            Self::Pointer => "ptr<@Item>",
        })
    }
}

#[derive(Clone)]
struct Signature {
    params: Vec<Type>,
    results: Vec<Type>,
}

struct Generator {
    rng: fastrand::Rng,
    text: String,
    names: u32,
    scope: Vec<(String, Type)>,
    /// The functions so far; the last is the one being written.
    functions: Vec<Signature>,
    /// Regions around the next op.
    depth: u32,
    /// Roughly how often the next op runs in one call.
    trips: u32,
    /// Owners that a return would have to end.
    owners: u32,
    /// One in this many operands is left unguarded, and may make its op fail.
    caution: u32,
}

/// The program of this seed. Its `@main` takes two `i64` and gives one.
pub fn program(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let caution = [40, 400, 100_000][rng.usize(..3)];
    let (scope, functions) = (Vec::new(), Vec::new());
    let mut generator =
        Generator { rng, text: PRELUDE.into(), names: 0, scope, functions, depth: 0, trips: 1, owners: 0, caution };
    for _ in 0..generator.rng.u8(..5) {
        generator.function();
    }
    generator.main();
    generator.text
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `%a: T, %b: U`
fn annotated(names: &[String], types: &[Type]) -> String {
    list(names.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")))
}

/// `%a, %b : T, U`, or nothing.
fn operands(names: &[String], types: &[Type]) -> String {
    if names.is_empty() { String::new() } else { format!("{} : {}", list(names), list(types)) }
}

fn arrow(types: &[Type]) -> String {
    if types.is_empty() { String::new() } else { format!("-> ({})", list(types)) }
}

impl Generator {
    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn is_reckless(&mut self) -> bool {
        self.one_in(self.caution)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn line(&mut self, text: impl fmt::Display) {
        writeln!(self.text, "{:1$}{text}", "", 2 * self.depth as usize).expect("a string takes any text");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    /// Writes an op whose result nothing else will pick.
    fn op(&mut self, text: impl fmt::Display) -> String {
        let name = self.name();
        self.line(format_args!("{name} = {text}"));
        name
    }

    /// Writes an op and offers its result to later ones.
    fn define(&mut self, ty: Type, text: impl fmt::Display) -> String {
        let name = self.op(text);
        self.scope.push((name.clone(), ty));
        name
    }

    fn names_for(&mut self, types: &[Type]) -> Vec<String> {
        types.iter().map(|_| self.name()).collect()
    }

    fn offer(&mut self, names: &[String], types: &[Type]) {
        self.scope.extend(names.iter().cloned().zip(types.iter().copied()));
    }

    /// Writes an op, perhaps with regions, that has these results.
    fn defining(&mut self, types: &[Type], write: impl FnOnce(&mut Self, String)) -> Vec<String> {
        let names = self.names_for(types);
        write(self, if names.is_empty() { String::new() } else { list(&names) + " = " });
        self.offer(&names, types);
        names
    }

    fn region(&mut self, opening: impl fmt::Display, write: impl FnOnce(&mut Self)) {
        let (visible, trips) = (self.scope.len(), self.trips);
        self.line(format_args!("{opening} {{"));
        self.depth += 1;
        write(self);
        (self.depth, self.trips) = (self.depth - 1, trips);
        self.scope.truncate(visible);
        self.line("}");
    }

    fn any_type(&mut self) -> Type {
        match self.rng.u8(..12) {
            0 => Type::Buffer,
            1 => Type::Pointer,
            _ => Type::Number(self.number_type()),
        }
    }

    fn any_types(&mut self, most: usize) -> Vec<Type> {
        let most = if self.one_in(8) { most * 5 } else { most };
        (0..self.rng.usize(..=most)).map(|_| self.any_type()).collect()
    }

    /// A value in scope, more likely a recent one, or else a new one.
    fn value(&mut self, ty: Type) -> String {
        let reach = self.pick(&[1, 3, 8, usize::MAX]);
        let candidates: Vec<&String> =
            self.scope.iter().rev().filter(|entry| entry.1 == ty).map(|entry| &entry.0).take(reach).collect();
        if !candidates.is_empty() && self.rng.u8(..8) != 0 {
            return candidates[self.rng.usize(..candidates.len())].clone();
        }
        match ty {
            Type::Number(scalar) => self.new_number(scalar),
            Type::Buffer => self.new_buffer(),
            Type::Pointer => self.new_pointer(),
        }
    }

    fn values(&mut self, types: &[Type]) -> Vec<String> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn statements(&mut self) {
        let most = [30, 30, 9, 5, 3][self.depth.min(4) as usize];
        for _ in 0..self.rng.u32(..most) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        match self.rng.u8(..if self.depth < 5 { 42 } else { 30 }) {
            0..=13 => self.computation(),
            14..=15 => drop(self.condition()),
            16..=17 => self.choice(),
            18..=22 => self.access(),
            23 => self.bulk_op(),
            24 => self.global(),
            25..=27 => self.observe_recent(),
            28 => self.provider_call(),
            29 => self.call(),
            30..=32 => self.branch(),
            33 => self.switch(),
            34 => self.early_exit(),
            35 => self.ownership(),
            36..=37 => self.any_loop(),
            40 => self.vector_loop(),
            41 => self.small_shape(),
            _ => self.array_loop(),
        }
    }

    fn observe_recent(&mut self) {
        let back = self.rng.usize(..4);
        if let Some((name, ty)) = self.scope.iter().rev().nth(back).cloned() {
            self.observe(&name, ty);
        }
    }

    fn observe(&mut self, value: &str, ty: Type) {
        let word = match ty {
            Type::Number(scalar) => self.bits(value, scalar),
            Type::Buffer if self.trips == 1 => {
                return self.line(format_args!("func.call @observe_bytes({value}) : (buffer)"));
            }
            Type::Buffer => {
                let length = self.op(format_args!("buffer.length {value}"));
                self.op(format_args!("index.cast {length} : offset to i64"))
            }
            Type::Pointer => {
                let id = self.id_of(value);
                self.bits(&id, Scalar::I32)
            }
        };
        self.line(format_args!("func.call @observe({word}) : (i64)"));
    }

    fn call(&mut self) {
        let earlier = self.functions.len() - 1;
        if earlier > 0 && self.trips <= 8 {
            let callee = self.rng.usize(..earlier);
            let args = self.values(&self.functions[callee].params.clone());
            self.call_with(callee, &args);
        }
    }

    fn call_with(&mut self, callee: usize, args: &[String]) {
        let Signature { params, results } = self.functions[callee].clone();
        self.defining(&results, |this, names| {
            this.line(format_args!(
                "{names}func.call @f{callee}({}) : ({}) {}",
                list(args),
                list(&params),
                arrow(&results)
            ));
        });
    }

    fn function(&mut self) {
        let (mut params, results) = (self.any_types(4), self.any_types(2));
        params.insert(0, I32);
        let hint = self.pick(&["", "", "inline", "noinline", "noinline", "cold"]);
        self.define_function(
            &format!("{hint} @f{}", self.functions.len()),
            Signature { params, results },
            |this, params| match this.rng.u8(..5) {
                0 => this.graph(),
                1 => this.recursion(&params[0]),
                _ => this.statements(),
            },
        );
    }

    fn main(&mut self) {
        self.define_function("public @main", Signature { params: vec![I64, I64], results: vec![I64] }, |this, _| {
            let memory = this.filled_buffer();
            this.line(format_args!("global.store {memory}, @memory : buffer"));
            for callee in 0..this.functions.len() - 1 {
                this.statements();
                let args = this.values(&this.functions[callee].params.clone());
                this.call_with(callee, &args);
                this.observe_recent();
            }
            this.statements();
            for (name, ty) in this.scope.clone() {
                if this.one_in(3) {
                    this.observe(&name, ty);
                }
            }
        });
    }

    fn define_function(&mut self, heading: &str, signature: Signature, write: impl FnOnce(&mut Self, &[String])) {
        let params = self.names_for(&signature.params);
        let opening =
            format!("\nfunc.def {heading}({}) {}", annotated(&params, &signature.params), arrow(&signature.results));
        self.region(opening, |this| {
            this.offer(&params, &signature.params);
            this.functions.push(signature);
            write(this, &params);
            this.leave();
        });
    }

    fn leave(&mut self) {
        let types = self.functions[self.functions.len() - 1].results.clone();
        let results = self.values(&types);
        self.line(format_args!("func.return {}", operands(&results, &types)));
    }
}
