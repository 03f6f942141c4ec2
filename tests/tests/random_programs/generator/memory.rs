//! Buffers and the ops on them.

use super::{BUFFER_BYTES, Generator, I1, I32, I64, Type};
use loomvm_spec::Scalar;

/// A view and its type.
#[derive(Clone)]
pub struct View {
    pub name: String,
    pub ty: String,
    pub element: Scalar,
}

impl Generator {
    pub fn index(&mut self, value: i64) -> String {
        self.op(format_args!("index.constant {value} : index"))
    }

    fn offset(&mut self, value: i64) -> String {
        self.op(format_args!("index.constant {value} : offset"))
    }

    /// An `index` below a power of two, unless the generator is reckless.
    pub fn index_below(&mut self, bound: i64) -> String {
        if self.one_in(4) {
            let value = self.rng.i64(0..bound);
            return self.index(value);
        }
        let ty = self.pick(&[Scalar::I32, Scalar::I64]);
        let value = self.value(Type::Number(ty));
        let mask = match self.rng.u8(..8) {
            _ if self.is_reckless() => self.pick(&[-1, bound * 2 - 1, bound * 16 - 1]),
            // Scaling the index drops these bits.
            0 if ty == Scalar::I64 && self.is_reckless() => (bound - 1) | i64::MIN,
            _ => bound - 1,
        };
        let masked = self.binary("andi", &value, mask, ty);
        self.op(format_args!("index.cast {masked} : {ty} to index"))
    }

    fn offset_below(&mut self, bound: i64) -> String {
        let index = self.index_below(bound);
        self.op(format_args!("index.cast {index} : index to offset"))
    }

    pub fn filled_buffer(&mut self) -> String {
        let mut size = self.offset(BUFFER_BYTES);
        if self.one_in(2) {
            let extra = self.index_below(16);
            let (extra, mask) = (self.op(format_args!("index.cast {extra} : index to i64")), 15);
            let extra = self.binary("andi", &extra, mask, Scalar::I64);
            let extra = self.op(format_args!("index.cast {extra} : i64 to offset"));
            size = self.op(format_args!("index.add {size}, {extra} : offset"));
        }
        let buffer = self.define(Type::Buffer, format_args!("buffer.alloca<private> align(8) {size} : buffer"));
        for start in [0, 200, 555] {
            let (pattern, start) = (self.value(I64), self.offset(start));
            let length = self.op(format_args!("index.sub {size}, {start} : offset"));
            self.line(format_args!("buffer.fill {pattern}, {buffer}[{start}], {length} : i64"));
        }
        buffer
    }

    pub fn new_buffer(&mut self) -> String {
        match self.rng.u8(..3) {
            0 if self.is_reckless() => self.define(Type::Buffer, "buffer.null : buffer"),
            1 if self.is_reckless() => {
                let bytes = "5a".repeat(BUFFER_BYTES as usize);
                self.define(Type::Buffer, format_args!("buffer.constant bytes(\"{bytes}\") : buffer"))
            }
            2 => self.filled_buffer(),
            _ => self.define(Type::Buffer, "global.load @memory : buffer"),
        }
    }

    /// A view that starts at most 64 bytes into its buffer.
    pub fn view(&mut self, element: Scalar) -> View {
        let buffer = self.value(Type::Buffer);
        let origin = match self.rng.u8(..4) {
            0 => self.offset_below(64),
            1 => {
                let origin = self.rng.i64(0..8) * i64::from(element.bytes());
                self.offset(origin)
            }
            _ => self.offset(0),
        };
        let ty = format!("view<64x{element}>");
        View { name: self.op(format_args!("buffer.view {buffer}[{origin}] : buffer -> {ty}")), ty, element }
    }

    pub fn load(&mut self, View { name, ty, element }: &View, index: &str) -> String {
        self.define(Type::Number(*element), format_args!("view.load {name}[{index}] : {ty} -> {element}"))
    }

    pub fn store(&mut self, View { name, ty, element }: &View, index: &str, value: &str) {
        let value = self.settled(value, *element);
        self.line(format_args!("view.store {value}, {name}[{index}] : {element}, {ty}"));
    }

    pub fn access(&mut self) {
        let element = Some(self.number_type()).filter(|&ty| ty != Scalar::I1).unwrap_or(Scalar::I8);
        let (view, mut index) = (self.view(element), self.index_below(64));
        for _ in 0..self.rng.u8(1..4) {
            if self.one_in(2) {
                self.load(&view, &index);
            } else {
                let value = self.value(Type::Number(element));
                self.store(&view, &index, &value);
            }
            if self.one_in(2) {
                let step = self.rng.i64(0..4);
                let step = self.index(step);
                index = self.op(format_args!("index.add {index}, {step} : index"));
            }
        }
    }

    pub fn bulk_op(&mut self) {
        let (a, b) = (self.value(Type::Buffer), self.value(Type::Buffer));
        let [from, to, length] = [512, 512, 64].map(|bound| self.offset_below(bound));
        match self.rng.u8(..6) {
            0 => self.line(format_args!("buffer.copy {a}[{from}], {b}[{to}], {length}")),
            1 => drop(self.define(I32, format_args!("buffer.compare {a}[{from}], {b}[{to}], {length}"))),
            2 => drop(self.define(I1, format_args!("buffer.compare.address eq, {a}[{from}], {b}[{from}]"))),
            3 => drop(self.define(I1, format_args!("buffer.compare.null {a} : buffer"))),
            4 => {
                let value = self.value(I32);
                self.line(format_args!("buffer.fill {value}, {a}[{from}], {length} : i32"));
            }
            _ => {
                let (zero, index, value) = (self.offset(0), self.index_below(64), self.value(I32));
                let view = self.op(format_args!("buffer.view {a}[{zero}] : buffer -> view<64xi32>"));
                let order = "{ordering = seq_cst, scope = system}";
                self.define(
                    I32,
                    format_args!("view.atomic.rmw<addi> {value}, {view}[{index}] {order} : i32, view<64xi32> -> i32"),
                );
            }
        }
    }
}
