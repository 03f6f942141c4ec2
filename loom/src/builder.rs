//! Making modules in Rust, with no text in between.
//!
//! ```
//! use loomvm_loom::FunctionBuilder;
//! use loomvm_loom::ir::{Modifiers, Module, Type};
//! use loomvm_spec::ScalarOp;
//!
//! let mut module = Module::default();
//! let mut square = FunctionBuilder::new(&mut module, "square", &[Type::I64], &[Type::I64]).with(Modifiers::PUBLIC);
//! let x = square.param(0);
//! let product = square.compute(ScalarOp::Mul, &[x, x]);
//! square.ret(&[product]);
//! square.finish();
//! assert!(loomvm_loom::verify(&mut module).is_empty());
//! ```

use crate::ir::{
    Arithmetic, Attr, Block, BlockData, Data, Definition, Extent, Family, Function, FunctionKind, Item, Literal,
    Modifiers, Module, Op, Shape, SourceOp, Symbol, Type, Value, ValueList,
};
use crate::limits::descend;
use loomvm_spec::ScalarOp;
use loomvm_spec::diagnostic::Span;
use loomvm_spec::source_op::Class;

/// Adds one function to a module. It checks nothing: [`verify`](crate::verify) does, as it does for text.
///
/// Values and blocks belong to the builder that made them, and methods may panic on those of another.
pub struct FunctionBuilder<'m> {
    module: &'m mut Module,
    function: Function,
    current: Block,
    span: Span,
}

impl<'m> FunctionBuilder<'m> {
    /// Starts the private function `@name`. Ops go into its entry block.
    pub fn new(module: &'m mut Module, name: &str, params: &[Type], results: &[Type]) -> Self {
        let function = Function::new(module.symbol(name), FunctionKind::Definition);
        let mut builder = Self { module, function, current: Block::from_u32(0), span: Span::default() };
        let params = builder.values(params);
        builder.function.params = params;
        builder.function.results = builder.values(results);
        builder.current = builder.function.blocks.push(BlockData { params, ..BlockData::default() });
        builder.function.body.push(builder.current);
        builder
    }

    /// Adds modifiers such as [`Modifiers::PUBLIC`].
    #[must_use]
    pub fn with(mut self, modifiers: Modifiers) -> Self {
        self.function.modifiers |= modifiers;
        self
    }

    /// Lets the host call the function by `name`, which may be any text.
    #[must_use]
    pub fn exported_as(mut self, name: &str) -> Self {
        self.function.export = Some(name.into());
        self
    }

    /// Adds the function, with the body that was built.
    pub fn finish(self) -> Symbol {
        let (symbol, span) = (self.function.symbol, self.function.span);
        self.module.push(Item { symbol, span, definition: Definition::Function(self.function.into()) });
        symbol
    }

    /// Adds it as a declaration, which linking satisfies.
    pub fn declare(mut self) -> Symbol {
        self.function.kind = FunctionKind::Declaration;
        self.function.body.clear();
        self.function.blocks.clear();
        self.finish()
    }

    /// Adds it as the import of a provider's function.
    pub fn import(mut self, namespace: &str, name: &str) -> Symbol {
        self.function.import = Some((namespace.into(), name.into()));
        self.declare()
    }

    /// The module, for its symbols and types.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// Says which bytes of the front end's own source the next ops come from. Diagnostics and stack traces
    /// then point there. The first span that is given is also that of the function.
    pub fn at(&mut self, span: Span) {
        self.span = span;
        if self.function.span == Span::default() {
            self.function.span = span;
        }
    }

    /// A parameter of the function.
    pub fn param(&self, position: usize) -> Value {
        self.function.params.at(position)
    }

    /// A value's type.
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Makes `value` a view of `shape`. This is how a parameter's dimensions come to name its siblings.
    pub fn set_shape(&mut self, value: Value, shape: Shape) {
        self.function.set_type(value, Type::View(self.module.intern(shape)));
    }

    fn values(&mut self, types: &[Type]) -> ValueList {
        let mut list = self.function.new_list();
        for &ty in types {
            self.function.push_value(&mut list, "", ty, self.span);
        }
        list
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Adds any op of the reference, with its operands and attributes in the order of its form.
    pub fn op(
        &mut self,
        kind: SourceOp,
        operands: &[Value],
        attrs: impl IntoIterator<Item = Attr>,
        results: &[Type],
    ) -> ValueList {
        let results = self.values(results);
        let op = Op { kind, operands: operands.into(), results, attrs: attrs.into_iter().collect(), span: self.span };
        self.function.blocks[self.current].ops.push(op);
        results
    }

    /// A constant of a scalar type.
    pub fn constant(&mut self, value: impl Into<Literal>, ty: Type) -> Value {
        let kind = if ty.is(Class::Position) { SourceOp::IndexConstant } else { SourceOp::Constant };
        self.op(kind, &[], [Attr::Literal(value.into())], &[ty]).at(0)
    }

    /// Arithmetic or a comparison: a `scalar.*`, `index.*` or `vector.*` op, by the type of the first operand.
    pub fn compute(&mut self, op: ScalarOp, operands: &[Value]) -> Value {
        let first = operands.first().map_or(Type::Unknown, |&first| self.ty(first));
        let result = first.lane().and_then(|lane| op.form().result(lane)).map_or(first, |lane| first.with_lane(lane));
        self.arithmetic(op, first, operands, result)
    }

    /// A conversion such as [`ScalarOp::ExtS`].
    pub fn convert(&mut self, op: ScalarOp, value: Value, to: Type) -> Value {
        self.arithmetic(op, self.ty(value), &[value], to)
    }

    fn arithmetic(&mut self, op: ScalarOp, first: Type, operands: &[Value], result: Type) -> Value {
        let family = match first {
            Type::Vector(..) => Family::Vector,
            Type::INDEX | Type::OFFSET => Family::Index,
            _ => Family::Scalar,
        };
        self.op(SourceOp::Arithmetic(family, Arithmetic::Plain(op)), operands, [], &[result]).at(0)
    }

    /// `index.cast`
    pub fn cast(&mut self, value: Value, to: Type) -> Value {
        self.op(SourceOp::IndexCast, &[value], [], &[to]).at(0)
    }

    /// `scf.select`
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(SourceOp::Select, &[condition, if_true, if_false], [], &[self.ty(if_true)]).at(0)
    }

    /// Calls `@callee`, which may be added to the module later.
    pub fn call(&mut self, callee: &str, args: &[Value], results: &[Type]) -> ValueList {
        let callee = self.module.symbol(callee);
        self.op(SourceOp::Call, args, [Attr::Symbol(callee)], results)
    }

    /// A new zeroed buffer of `length` bytes, an `offset`.
    pub fn alloca(&mut self, length: Value, align: i64) -> Value {
        let align = Attr::Clause(("align", Data::Literal(align.into())).into());
        self.op(SourceOp::Alloca, &[length], [align], &[Type::Buffer]).at(0)
    }

    /// A view of `buffer` from the byte `origin`.
    pub fn view(&mut self, buffer: Value, origin: Value, shape: Shape) -> Value {
        let view = Type::View(self.module.intern(shape));
        self.op(SourceOp::BufferView, &[buffer, origin], [], &[view]).at(0)
    }

    /// Reads an element of a view.
    pub fn load(&mut self, view: Value, indexes: &[Extent]) -> Value {
        let element = self.ty(view).shape().map_or(Type::Unknown, |shape| self.module.shape(shape).element.into());
        self.indexed(SourceOp::ViewLoad, &[view], indexes, &[element]).at(0)
    }

    /// Writes an element of a view.
    pub fn store(&mut self, value: Value, view: Value, indexes: &[Extent]) {
        self.indexed(SourceOp::ViewStore, &[value, view], indexes, &[]);
    }

    /// Adds any op whose form has `[I]` as its only attribute.
    pub fn indexed(&mut self, kind: SourceOp, operands: &[Value], indexes: &[Extent], results: &[Type]) -> ValueList {
        let operands: Vec<_> =
            operands.iter().copied().chain(indexes.iter().filter_map(|index| index.value())).collect();
        self.op(kind, &operands, [Attr::Indexes(indexes.iter().map(|index| index.fixed()).collect())], results)
    }

    /// A region for [`op`](Self::op). `build` gets its parameters and adds its ops, the terminator included.
    pub fn region(&mut self, params: &[Type], build: impl FnOnce(&mut Self, ValueList)) -> Attr {
        let (region, params) = self.block(params);
        let outer = (std::mem::replace(&mut self.current, region), self.span);
        descend(|| build(self, params));
        (self.current, self.span) = outer;
        Attr::Region(region)
    }

    fn yielding(&mut self, params: &[Type], build: impl FnOnce(&mut Self, ValueList) -> Vec<Value>) -> Attr {
        self.region(params, |builder, params| {
            let yielded = build(builder, params);
            builder.op(SourceOp::Yield, &yielded, [], &[]);
        })
    }

    /// `scf.if`. Each closure adds the ops of its arm, and gives the values that the arm yields.
    pub fn if_else(
        &mut self,
        condition: Value,
        results: &[Type],
        then: impl FnOnce(&mut Self) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> ValueList {
        let arms =
            [self.yielding(&[], |builder, _| then(builder)), self.yielding(&[], |builder, _| otherwise(builder))];
        self.op(SourceOp::If, &[condition], arms, results)
    }

    /// `scf.for` over `[low, high, step]`. `body` gets the counter and the carried values, and gives the next ones.
    pub fn for_loop(
        &mut self,
        bounds: [Value; 3],
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, ValueList) -> Vec<Value>,
    ) -> ValueList {
        let params = self.types(&[&bounds[..1], initial].concat());
        let body = self.yielding(&params, |builder, params| body(builder, params.at(0), params.skip(1)));
        self.op(SourceOp::For, &[&bounds, initial].concat(), [body], &params[1..])
    }

    /// `scf.while`. `test` gets the carried values and gives the condition; `body` gets them and gives the next ones.
    pub fn while_loop(
        &mut self,
        initial: &[Value],
        test: impl FnOnce(&mut Self, ValueList) -> Value,
        body: impl FnOnce(&mut Self, ValueList) -> Vec<Value>,
    ) -> ValueList {
        let types = self.types(initial);
        let test = self.region(&types, |builder, carried| {
            let operands: Vec<_> = std::iter::once(test(builder, carried)).chain(carried.iter()).collect();
            builder.op(SourceOp::Condition, &operands, [], &[]);
        });
        let body = self.yielding(&types, body);
        self.op(SourceOp::While, initial, [test, body], &types)
    }

    /// A new block and its parameters. It becomes part of the body when it is [entered](Self::enter).
    pub fn block(&mut self, params: &[Type]) -> (Block, ValueList) {
        let params = self.values(params);
        (self.function.blocks.push(BlockData { params, span: self.span, ..BlockData::default() }), params)
    }

    /// Adds ops to `block` from here on. Enter each block once, after those whose values it uses.
    pub fn enter(&mut self, block: Block) {
        self.current = block;
        self.function.body.push(block);
    }

    /// `cfg.br`
    pub fn br(&mut self, target: Block, args: &[Value]) {
        self.op(SourceOp::Br, args, [Attr::Successor(target)], &[]);
    }

    /// `cfg.cond_br`
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.op(SourceOp::CondBr, &[condition], [if_true, if_false].map(Attr::Successor), &[]);
    }

    /// `func.return`
    pub fn ret(&mut self, values: &[Value]) {
        self.op(SourceOp::Return, values, [], &[]);
    }
}
