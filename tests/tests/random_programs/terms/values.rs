//! Expressions of each sort.

use super::Generator;
use super::Sort::{self, *};

const EDGES: &[&str] = &[
    "576460752303423487",
    "576460752303423488",
    "-576460752303423488",
    "-576460752303423489",
    "9223372036854775807",
    "-9223372036854775808",
    "9007199254740993",
    "4294967295",
    "1103515245",
    "340282366920938463463374607431768211456",
];
const FLOATS: &[&str] = &["0.0", "-0.0", "0.5", "1.0", "-2.25", "3.0e10", "9007199254740992.0", "1.0e300", "1.0e-300"];
const KEYS: &[&str] = &["a", "b", "c", "d", "1", "1.0", "<<1>>"];
const SEGMENTS: &[&str] = &["uint_be", "uint_be", "uint_le", "sint_be", "sint_le"];
const TESTS: &[&str] = &[
    "atom",
    "boolean",
    "integer",
    "float",
    "number",
    "tuple",
    "list",
    "cons",
    "nil",
    "map",
    "bitstring",
    "binary",
    "function",
    "pid",
    "reference",
    "array",
];

impl Generator {
    /// A value in scope, mostly a recent one of the sort.
    pub(super) fn pick(&mut self, sort: Sort) -> String {
        let is_wrong = self.chance(1) && !matches!(sort, Scalar | Number);
        let fits = |own: Sort| {
            own == sort
                || matches!((sort, own), (Number, Integer | Float) | (Scalar, Integer | Float | Number))
                || is_wrong && matches!(own, Integer | Float | Scalar)
        };
        let found: Vec<String> = self.scope.iter().filter(|value| fits(value.1)).map(|value| value.0.clone()).collect();
        match found.last() {
            Some(last) if self.chance(45) => last.clone(),
            Some(_) if self.chance(80) => self.one_of(&found),
            _ => self.constant(sort),
        }
    }

    fn integer_text(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => self.one_of(EDGES).into(),
            1 => self.rng.i64(-70000..70000).to_string(),
            _ => self.rng.i64(-2..12).to_string(),
        }
    }

    pub(super) fn constant(&mut self, sort: Sort) -> String {
        let text = match sort {
            Integer => self.integer_text(),
            Float => self.one_of(FLOATS).into(),
            Number => return if self.chance(70) { self.constant(Integer) } else { self.constant(Float) },
            Scalar => self.one_of(&["ok", "true", "false", "[]", "{}", "zebra", "7", "2.5"]).into(),
            Tuple => format!("{{{},1.5,{}}}", self.integer_text(), self.integer_text()),
            List => format!("[1,{},2.5]", self.integer_text()),
            Map if self.chance(20) => {
                format!("#{{{},a=>1,b=>2}}", (2..33).map(|key| format!("{key}=>0")).collect::<Vec<_>>().join(","))
            }
            Map => self.one_of(&["#{a=>1,b=>2.5}", "#{b=>7,c=>1,a=>0,1=>2}", "#{a=>3,b=>4,1.0=>5,<<1>>=>6}"]).into(),
            Bits => {
                let byte = |this: &mut Self| {
                    if this.chance(94) { this.rng.u8(b'a'..=b'f') } else { this.rng.u8(..) }.to_string()
                };
                let bytes: Vec<String> = (0..self.one_of(&[1, 9, 30, 70, 200])).map(|_| byte(self)).collect();
                format!("<<{}{}>>", bytes.join(","), if self.chance(15) { ",5:3" } else { "" })
            }
            Fun if self.bodies.is_empty() => "no_fun".into(),
            Record | Fun | Array => return self.container(sort),
        };
        self.literal(text)
    }

    /// A container of picked elements.
    fn container(&mut self, sort: Sort) -> String {
        let (a, b) = (self.pick(Number), self.pick(Number));
        let op = match sort {
            Tuple => format!("term.tuple {a}, {b}, {}", self.pick(Scalar)),
            List => format!("term.cons {a}, {}", self.pick(List)),
            Map => format!("term.map {}, {a}, {}, {b}, {}, {a}", self.literal("b"), self.literal("a"), self.key()),
            Record => format!("term.record @{}({a}, {b})", if self.chance(97) { "Point" } else { "Other" }),
            Array => format!("term.array {}, {a}", self.index(3)),
            _ => {
                let (body, captured) = self.one_of(&self.bodies.clone());
                format!("term.fun @{body}({})", self.pick_all(&vec![Number; captured]).join(", "))
            }
        };
        self.op(op)
    }

    fn key(&mut self) -> String {
        let key = if self.chance(70) { self.one_of(&KEYS[..2]) } else { self.one_of(KEYS) };
        if self.chance(90) { self.literal(key) } else { self.pick(Scalar) }
    }

    /// A literal or a value, mostly below three.
    fn position(&mut self) -> String {
        let most = if self.chance(3) { 5 } else { 3 };
        if self.chance(70) {
            return self.rng.u8(..most).to_string();
        }
        let (integer, mask) = (self.pick(Integer), self.literal(most - 1));
        let small = self.op(format!("term.band {integer}, {mask}"));
        self.op(format!("term.unbox {small} : index"))
    }

    /// A new value of the sort, which comes into scope.
    pub(super) fn make(&mut self, sort: Sort) -> String {
        let value = match sort {
            Integer | Float | Number => self.arithmetic(sort, 3),
            Scalar if self.rng.bool() => self.read(),
            Scalar => {
                let truth = self.condition();
                self.op(format!("term.box {truth} : i1"))
            }
            Bits => self.bits(),
            Tuple | Map | Record | List if self.chance(70) => self.updated(sort),
            Fun if self.bodies.is_empty() => self.constant(Fun),
            _ => self.container(sort),
        };
        self.scope.push((value.clone(), sort));
        value
    }

    fn arithmetic(&mut self, sort: Sort, depth: u8) -> String {
        if depth == 0 || depth < 3 && self.chance(45) {
            return if sort == Number && self.chance(30) { self.read() } else { self.pick(sort) };
        }
        let a = self.arithmetic(sort, depth - 1);
        let op = match (sort, self.rng.u8(..12)) {
            (_, 0) => format!("term.neg {a}"),
            (_, 1..=4) => format!("term.{} {a}, {}", self.one_of(&["add", "sub"]), self.arithmetic(sort, depth - 1)),
            (_, 5) => format!("term.mul {a}, {}", self.constant(if sort == Integer { Integer } else { Number })),
            (Integer, 6) => {
                let (b, bound) = (self.arithmetic(sort, depth - 1), self.one_of(EDGES));
                format!("term.rem {}, {}", self.op(format!("term.mul {a}, {b}")), self.literal(bound))
            }
            (Integer, 7) => {
                let (mask, b) = (self.one_of(&[7, 63, 127]), self.pick(Integer));
                let mask = self.literal(mask);
                let count = if self.rng.bool() {
                    self.op(format!("term.band {b}, {mask}"))
                } else {
                    self.one_of(&[-3, 0, 4, 31, 59, 64]).to_string()
                };
                let count = if count.starts_with('%') { count } else { self.literal(count) };
                format!("term.{} {a}, {count}", self.one_of(&["bsl", "bsr"]))
            }
            (Integer, 8) => return self.through_typed(&a),
            (Integer, _) => {
                let op = self.one_of(&["div", "rem", "band", "band", "bor", "bxor"]);
                format!("term.{op} {a}, {}", self.arithmetic(sort, depth - 1))
            }
            (Float, 6) => {
                let magnitude = self.call("abs", &[a]);
                return self.call("sqrt", &[magnitude]);
            }
            (Float, 7) => {
                let ty = self.one_of(&["f64", "f64", "f32"]);
                let float = self.op(format!("term.unbox {a} : {ty}"));
                format!("term.box {} : {ty}", self.op(format!("scalar.addf {float}, {float} : {ty}")))
            }
            (Float, 8 | 9) => {
                format!("term.{} {a}, {}", self.one_of(&["mul", "add", "fdiv"]), self.arithmetic(Number, depth - 1))
            }
            (Float, _) => format!("term.fdiv {}, {}", self.pick(Number), self.literal("3")),
            (_, 6 | 7) => {
                let fun = self.pick(Fun);
                if self.chance(85) {
                    format!("term.apply {fun}({a})")
                } else {
                    let nil = self.literal(if depth == 1 { "[1]" } else { "[]" });
                    let list = self.op(format!("term.cons {a}, {nil}"));
                    return self.call("apply", &[fun, list]);
                }
            }
            (_, 8) => {
                let (b, bound) = (self.pick(Number), self.literal(1000));
                let is_tame = self.op(format!("term.cmp lt, {b}, {bound}"));
                format!("term.mul {a}, {}", self.op(format!("scf.select {is_tame}, {b}, {bound} : term")))
            }
            _ => {
                let narrower = self.one_of(&[Integer, Float]);
                return self.arithmetic(narrower, depth);
            }
        };
        self.op(op)
    }

    fn through_typed(&mut self, integer: &str) -> String {
        let measured = self.one_of(&[Tuple, Map, Bits, Array]);
        let (typed, ty) = match self.rng.u8(..5) {
            0 | 1 => {
                let (builtin, sort) = self.one_of(&[("length", List), ("byte_size", Bits)]);
                let args = [self.pick(sort)];
                return self.call(builtin, &args);
            }
            2 => (format!("term.size {}", self.pick(measured)), "index"),
            3 => return self.op(format!("term.bnot {integer}")),
            _ => {
                let ty = self.one_of(&["i64", "i64", "i32", "i8"]);
                let number = self.op(format!("term.unbox {integer} : {ty}"));
                (format!("scalar.{} {number}, {number} : {ty}", self.one_of(&["muli", "addi", "divsi"])), ty)
            }
        };
        let typed = self.op(typed);
        self.op(format!("term.box {typed} : {ty}"))
    }

    /// An element of some container, which is mostly a number.
    fn read(&mut self) -> String {
        let op = match self.rng.u8(..8) {
            0 | 1 => format!(
                "term.element {}[{}]",
                self.pick(Tuple),
                if self.chance(80) { "0".into() } else { self.position() }
            ),
            2 => format!("term.head {}", self.pick(List)),
            3 => format!("term.record.get @Point[{}], {}", self.one_of(&["x", "y"]), self.pick(Record)),
            4 => format!("term.array.get {}[{}]", self.pick(Array), self.position()),
            5 => {
                let args = [self.key(), self.pick(Map)];
                return self.call("get", &args);
            }
            6 => {
                let args = [self.literal(2), self.pick(Tuple)];
                return self.call("element", &args);
            }
            _ => {
                let (map, key, other, [found, value]) =
                    (self.pick(Map), self.key(), self.pick(Number), [(); 2].map(|()| self.name()));
                self.line(format!("{found}, {value} = term.map.find {map}, {key}"));
                format!("scf.select {found}, {value}, {other} : term")
            }
        };
        self.op(op)
    }

    fn updated(&mut self, sort: Sort) -> String {
        let (old, new) = (self.pick(sort), self.arithmetic(Number, 2));
        let op = match sort {
            Tuple if self.chance(20) => {
                let args = [self.literal(1), old, new];
                return self.call("setelement", &args);
            }
            Tuple => format!("term.with {old}[{}], {new}", self.position()),
            Map => format!("term.map.{} {old}, {}, {new}", self.one_of(&["put", "put", "update"]), self.key()),
            Record => format!("term.record.with @Point[{}], {old}, {new}", self.one_of(&["x", "y"])),
            _ if self.rng.bool() => return self.call("reverse", &[old]),
            _ => format!("term.tail {}", self.op(format!("term.cons {new}, {old}"))),
        };
        self.op(op)
    }

    pub(super) fn set_in_array(&mut self) {
        let (array, position, new) = (self.pick(Array), self.position(), self.arithmetic(Number, 2));
        self.line(format!("term.array.set {array}[{position}], {new}"));
    }

    /// A segment's kind, and its size with the comma before it.
    fn segment(&mut self) -> (&'static str, String) {
        let (kind, size) = match self.rng.u8(..10) {
            0 => return ("utf8", String::new()),
            1 => (self.one_of(&["float_be", "float_le"]), self.one_of(&[64, 64, 32])),
            2 => ("bits", self.one_of(&[0, 3, 8, 16, 600])),
            _ => (self.one_of(SEGMENTS), self.one_of(&[0, 1, 3, 5, 8, 8, 8, 13, 16, 24, 32, 57, 58, 60, 64, 70])),
        };
        let size = if self.chance(85) {
            self.index(size)
        } else {
            let (integer, modulus) = (self.pick(Integer), self.literal(67));
            let small = self.op(format!("term.rem {integer}, {modulus}"));
            self.op(format!("term.unbox {small} : index"))
        };
        (kind, format!(", {size}"))
    }

    fn bits(&mut self) -> String {
        let (bits, (kind, size)) = (self.pick(Bits), self.segment());
        if self.chance(25) {
            let value = self.pick(if kind == "bits" { Bits } else { Integer });
            return self.op(format!("term.bits.append {kind}, {bits}, {value}{size}"));
        }
        let [matched, value, rest] = [(); 3].map(|()| self.name());
        self.line(format!("{matched}, {value}, {rest} = term.bits.take {kind}, {bits}{size}"));
        if self.chance(80) {
            let (sort, one) = (if kind == "bits" { Scalar } else { Number }, self.literal(1));
            self.line(format!("scf.if {matched} {{"));
            let seen = if sort == Number { self.op(format!("term.add {value}, {one}")) } else { value };
            self.see(&seen);
            self.line("}");
        }
        rest
    }

    pub(super) fn condition(&mut self) -> String {
        let sort =
            self.one_of(&[Integer, Integer, Integer, Float, Number, Number, Scalar, Tuple, Map, Bits, List, Record]);
        let a = if matches!(sort, Integer | Float | Number) { self.arithmetic(sort, 2) } else { self.pick(sort) };
        let op = match self.rng.u8(..12) {
            0..=2 => format!("term.is {}, {a}", self.one_of(TESTS)),
            3 => format!("term.record.is @Point, {a}"),
            4 => {
                let args = [a, self.pick(sort)];
                format!("term.unbox {} : i1", self.call("at_most", &args))
            }
            5 if sort == Bits => format!("term.cmp eq, {a}, {}", self.literal("<<>>")),
            5 => {
                let [is_tuple, size, result] = [self.op(format!("term.is tuple, {a}")), self.name(), self.name()];
                self.line(format!("{result} = scf.if {is_tuple} -> (i1) {{\n{size} = term.size {a}"));
                let wanted = self.one_of(&[0, 2, 3, 3]);
                let wanted = self.index(wanted);
                let fits = self.op(format!("index.cmp eq, {size}, {wanted} : index"));
                self.line(format!("scf.yield {fits} : i1\n}} else {{\nscf.yield {is_tuple} : i1\n}}"));
                return result;
            }
            _ => {
                let other = if self.chance(85) { sort } else { Scalar };
                format!(
                    "term.cmp {}, {a}, {}",
                    self.one_of(&["eq", "ne", "like", "unlike", "lt", "le", "gt", "ge"]),
                    self.pick(other)
                )
            }
        };
        self.op(op)
    }
}
