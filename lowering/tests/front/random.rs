//! Random valid modules, made with the builder.

use fastrand::Rng;
use loomvm_loom::FunctionBuilder;
use loomvm_loom::ir::{Attr, Data, Extent, Layout, Literal, Module, Origin, Shape, SourceOp, Type, Value, ValueList};
use loomvm_spec::{Scalar, ScalarOp};

pub fn module(seed: u64) -> Module {
    let (mut module, mut generator) = (Module::default(), Generator { rng: Rng::with_seed(seed), visible: Vec::new() });
    for number in 0..3 {
        let (params, results) = (generator.types(), generator.types());
        let export = format!("{number}{}", generator.text());
        let mut builder =
            FunctionBuilder::new(&mut module, &format!("f.{number}"), &params, &results).exported_as(&export);
        generator.visible = (0..params.len()).map(|position| builder.param(position)).collect();
        for _ in 0..generator.rng.usize(..3) {
            let types = generator.types();
            let (args, (next, params)) = (generator.ops(&mut builder, 3, &types), builder.block(&types));
            builder.br(next, &args);
            builder.enter(next);
            generator.visible.extend(params.iter());
        }
        let results = generator.ops(&mut builder, 3, &results);
        builder.ret(&results);
        builder.finish();
    }
    module
}

struct Generator {
    rng: Rng,
    visible: Vec<Value>,
}

impl Generator {
    fn scalar(&mut self) -> Scalar {
        *self.rng.choice(Scalar::ALL).unwrap()
    }

    fn types(&mut self) -> Vec<Type> {
        let ty = |_| {
            if self.rng.u8(..5) == 0 { Type::Vector(self.rng.u16(1..5), self.scalar()) } else { self.scalar().into() }
        };
        (0..3).map(ty).collect::<Vec<_>>().split_off(self.rng.usize(..=3))
    }

    fn text(&mut self) -> String {
        (0..self.rng.usize(..6))
            .map(|_| self.rng.choice(['a', '"', '\\', '\n', '\r', '\0', '/', 'é', '語', '😀']).unwrap())
            .collect()
    }

    fn literal(&mut self, ty: Scalar) -> Literal {
        match ty {
            Scalar::I1 => self.rng.bool().into(),
            Scalar::Offset => self.rng.i64(0..).into(),
            _ if ty.is_int() => ty.signed(self.rng.u64(..)).into(),
            _ if self.rng.bool() => f64::from_bits(self.rng.u64(..)).into(),
            _ => self.rng.choice([0.0, -0.0, 1e16, 5e-324, f64::NAN, f64::NEG_INFINITY]).unwrap().into(),
        }
    }

    fn value(&mut self, builder: &mut FunctionBuilder, ty: Type) -> Value {
        let candidates: Vec<_> = self.visible.iter().copied().filter(|&value| builder.ty(value) == ty).collect();
        self.rng.choice(candidates).unwrap_or_else(|| {
            let lane = ty.lane().unwrap();
            let constant = builder.constant(self.literal(lane), lane.into());
            if ty.scalar().is_some() { constant } else { builder.op(SourceOp::Splat, &[constant], [], &[ty]).at(0) }
        })
    }

    fn values(&mut self, builder: &mut FunctionBuilder, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(builder, ty)).collect()
    }

    /// Adds a few ops, and gives values of the `wanted` types.
    fn ops(&mut self, builder: &mut FunctionBuilder, depth: u32, wanted: &[Type]) -> Vec<Value> {
        for _ in 0..self.rng.usize(..6) {
            let results = match self.rng.u8(..8) {
                0 | 1 if depth > 0 => self.structured(builder, depth - 1).iter().collect(),
                2 => vec![self.access(builder)],
                _ => self.arithmetic(builder).into_iter().collect(),
            };
            self.visible.extend(results);
        }
        self.values(builder, wanted)
    }

    fn region(
        &mut self,
        builder: &mut FunctionBuilder,
        depth: u32,
        params: &[Type],
        terminator: SourceOp,
        types: &[Type],
    ) -> Attr {
        builder.region(params, |builder, params| {
            let outer = self.visible.len();
            self.visible.extend(params.iter());
            let operands = self.ops(builder, depth, types);
            builder.op(terminator, &operands, [], &[]);
            self.visible.truncate(outer);
        })
    }

    fn structured(&mut self, builder: &mut FunctionBuilder, depth: u32) -> ValueList {
        use SourceOp::*;
        let (types, other) = (self.types(), self.types());
        let keys = Attr::Keys([self.rng.i64(..0), self.rng.i64(0..)].into());
        let with = |first: &[Type]| [first, &types].concat();
        let kind = self.rng.choice([If, Switch, For, While, Lookup]).unwrap();
        let mut region =
            |params: &[Type], terminator, types: &[Type]| self.region(builder, depth, params, terminator, types);
        let (operands, attrs) = match kind {
            If => (vec![Type::I1], vec![region(&[], Yield, &types), region(&[], Yield, &types)]),
            Switch => (vec![Type::INDEX], (0..3).map(|_| region(&[], Yield, &types)).chain([keys]).collect()),
            For => (with(&[Type::OFFSET; 3]), vec![region(&with(&[Type::OFFSET]), Yield, &types)]),
            While => {
                (other.clone(), vec![region(&other, Condition, &with(&[Type::I1])), region(&types, Yield, &other)])
            }
            _ if types.is_empty() => return ValueList::default(),
            _ => ([vec![Type::INDEX], types.repeat(3)].concat(), vec![keys]),
        };
        let operands = self.values(builder, &operands);
        builder.op(kind, &operands, attrs, &types)
    }

    fn arithmetic(&mut self, builder: &mut FunctionBuilder) -> Option<Value> {
        let op = *self.rng.choice(ScalarOp::ALL).filter(|op| op.name() != "frexpf")?;
        let (from, to) =
            std::iter::repeat_with(|| (self.scalar(), self.scalar())).find(|&(from, to)| op.accepts(from, to))?;
        let lanes = if self.rng.bool() { Type::Vector(2, from) } else { from.into() };
        let types: Vec<_> =
            (0..op.form().arity()).map(|position| lanes.with_lane(op.form().operand(position, from))).collect();
        let operands = self.values(builder, &types);
        Some(match op.form().result(from) {
            Some(_) => builder.compute(op, &operands),
            None => builder.convert(op, operands[0], lanes.with_lane(to)),
        })
    }

    fn access(&mut self, builder: &mut FunctionBuilder) -> Value {
        let bytes = if self.rng.bool() { self.text().into_bytes() } else { self.rng.u64(..).to_le_bytes().into() };
        let origin = Origin { file: self.text(), line: self.rng.u32(..), column: 1 };
        let align = Attr::Clause(("align", Data::Literal(8.into())).into());
        let buffer = builder.op(
            SourceOp::BufferConstant,
            &[],
            [align, Attr::Bytes(bytes.into()), Attr::Origin(origin.into())],
            &[Type::Buffer],
        );
        let rank = self.rng.usize(..4);
        let mut extents = || -> Vec<_> {
            let extent = |_| {
                if self.rng.bool() {
                    Extent::Fixed(self.rng.i64(0..20))
                } else {
                    Extent::Dynamic(self.value(builder, Type::INDEX))
                }
            };
            (0..rank).map(extent).collect()
        };
        let (dims, indexes, strides) = (extents(), extents(), extents());
        let layout = match self.rng.u8(..3) {
            0 => Layout::Dense,
            1 => Layout::Strided((0..rank).map(|_| self.rng.i64(-9..9)).collect()),
            _ => Layout::Dynamic(builder.indexed(SourceOp::LayoutStrided, &[], &strides, &[Type::Layout]).at(0)),
        };
        let (element, start) = (*self.rng.choice(&Scalar::ALL[1..]).unwrap(), self.value(builder, Type::OFFSET));
        let view = builder.view(buffer.at(0), start, Shape { dims, element, layout });
        builder.load(view, &indexes)
    }
}
