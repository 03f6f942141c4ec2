//! Types.

use super::lexer::Kind;
use super::{Gap, Parsed, Parser, fail, unknown};
use crate::ir::{Definition, Extent, Health, Layout, Payload, Shape, Type, Value, register_class};
use crate::limits;
use loomvm_spec::Scalar;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        if !self.function.is_low {
            return self.plain_type();
        }
        if !self.eat("reg") {
            return Err(self.unexpected("a register type such as `reg<vm.value : i32>`"));
        }
        self.angled(|parser| {
            let class = parser.expect_kind(Kind::Word)?;
            parser.expect(":")?;
            let ty = parser.plain_type()?;
            if class.text == register_class(ty) {
                return Ok(ty);
            }
            fail(Code::TypeMismatch, class.span(), format!("this type needs a `{}` register", register_class(ty)))
        })
    }

    /// A result's type, which may be tied to an operand as `%a as T`. The tie means nothing here.
    pub(super) fn result_type(&mut self) -> Parsed<Type> {
        if self.token.kind == Kind::Value {
            self.value()?;
            self.expect("as")?;
        }
        self.ty()
    }

    /// Reads the annotation of an operand, and notes an error at `op_start` if it is wrong.
    pub(super) fn annotation(&mut self, value: Value, op_start: u32) -> Parsed {
        let start = self.token.start;
        let written = self.ty()?;
        self.check_annotation(value, written, self.since(start), op_start);
        Ok(())
    }

    pub(super) fn check_annotation(&mut self, value: Value, written: Type, span: Span, op_start: u32) {
        let (function, actual) = (&self.function, self.function.ty(value));
        if actual == written || actual == Type::Unknown {
            return;
        }
        let name = function.spelling(value);
        let [is, written_as] = [actual, written].map(|ty| self.module.spell(ty, function));
        let message = format!("`{name}` is `{is}`, but is written here as `{written_as}`");
        let error = Diagnostic::error(Code::TypeMismatch, Span { start: op_start, end: span.end }, message)
            .note(function.value_span(value), format!("`{name}` is defined here as `{is}`"));
        self.diagnostics.push(crate::verify::advise_conversion(error, &name, actual, written));
        self.function.health = self.function.health.max(Health::Faulty);
    }

    fn angled<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("<")?;
        let value = inner(self)?;
        self.expect(">")?;
        Ok(value)
    }

    fn plain_type(&mut self) -> Parsed<Type> {
        if self.token.kind != Kind::Word || (self.token.starts_line && self.at_op()) {
            return Err(self.unexpected("a type"));
        }
        let token = self.take();
        if let Some(scalar) = Scalar::from_name(token.text) {
            return Ok(scalar.into());
        }
        match token.text {
            "buffer" => Ok(Type::Buffer),
            "term" => Ok(Type::Term),
            "ref" => self.angled(Self::payload).map(Type::Ref),
            "ptr" => self.angled(Self::payload).map(Type::Ptr),
            "view" => self.angled(Self::view).map(|shape| Type::View(self.module.intern(shape))),
            "vector" => self.angled(Self::vector),
            "encoding" if self.at("<") && self.after(self.token).text == "layout" => {
                self.angled(|parser| parser.expect("layout")).map(|()| Type::Layout)
            }
            "encoding" => {
                fail(Code::Unsupported, token.span(), "encodings other than `encoding<layout>` are unsupported")
            }
            "tensor" | "check.entropy" if !self.function.is_check() => {
                fail(Code::Unsupported, token.span(), format!("`{}` is unsupported outside checks", token.text))
            }
            "tensor" => self.angled(Self::shape).map(|shape| Type::Tensor(self.module.intern(shape))),
            "check.entropy" => Ok(Type::Entropy),
            "reg" => fail(Code::Placement, token.span(), "`reg` types belong in a `low.func.def` or `low.func.decl`"),
            _ => Err(unknown::ty(token).into()),
        }
    }

    fn payload(&mut self) -> Parsed<Payload> {
        let token = self.expect_kind(Kind::Symbol)?;
        let symbol = self.module.symbol(token.name());
        match self.module.item(symbol).map(|item| &item.definition) {
            Some(Definition::Type(payload)) => Ok(*payload),
            Some(_) => fail(Code::SymbolMismatch, token.span(), format!("`{}` is not a type", token.text)),
            None => {
                let error = Diagnostic::error(
                    Code::Undefined,
                    token.span(),
                    format!("the type `{}` is not declared", token.text),
                );
                Err(error
                    .help(format!("write `type.decl import(\"namespace\", \"name\") {}` before its uses", token.text))
                    .into())
            }
        }
    }

    /// `DIMx...xT`
    fn shape(&mut self) -> Parsed<Shape> {
        let mut dims = Vec::new();
        while let Some(dim) = self.dimension()? {
            dims.push(dim);
            self.within_rank(dims.len())?;
            if !self.token.text.starts_with('x') {
                return Err(self.unexpected("`x` after a dimension"));
            }
            self.gap = Gap::Nothing;
            self.take_bytes(1);
            self.gap = Gap::Nothing;
        }
        let token = self.expect_kind(Kind::Word)?;
        let element = Scalar::from_name(token.text).ok_or_else(|| unknown::ty(token))?;
        Ok(Shape { dims, element, layout: Layout::Dense })
    }

    fn within_rank(&self, rank: usize) -> Parsed {
        if rank <= limits::RANK {
            return Ok(());
        }
        fail(Code::Limit, self.token.span(), format!("the rank is above the limit of {}", limits::RANK))
    }

    fn dimension(&mut self) -> Parsed<Option<Extent>> {
        if self.eat("[") {
            let value = self.sibling_or_value()?;
            return self.expect("]").map(|()| Some(Extent::Dynamic(value)));
        }
        let token = self.token;
        let digits = token.text.bytes().take_while(u8::is_ascii_digit).count();
        if digits == 0 {
            return Ok(None);
        }
        self.take_bytes(digits);
        let size = token.text[..digits].parse();
        size.map(|size| Some(Extent::Fixed(size)))
            .or_else(|_| fail(Code::Literal, token.span(), "the dimension does not fit `i64`"))
    }

    fn vector(&mut self) -> Parsed<Type> {
        let start = self.token.start;
        let shape = self.shape()?;
        let [Extent::Fixed(lanes)] = shape.dims[..] else {
            return fail(
                Code::Unsupported,
                self.since(start),
                "vectors are unsupported unless they have one literal dimension",
            );
        };
        Ok(Type::Vector(u16::try_from(lanes).unwrap_or(u16::MAX), shape.element))
    }

    /// `DIMx...xT«, LAYOUT»«, align(N)»`. The alignment is a promise, and no part of the type.
    fn view(&mut self) -> Parsed<Shape> {
        let mut shape = self.shape()?;
        if self.at(",") && self.after(self.token).text != "align" {
            self.take();
            shape.layout = match self.token.kind {
                Kind::Value => Layout::Dynamic(self.sibling_or_value()?),
                _ => self.layout()?,
            };
        }
        if self.eat(",") {
            self.alignment()?;
        }
        Ok(shape)
    }

    /// An encoding attribute, or an alias of one.
    pub(super) fn layout(&mut self) -> Parsed<Layout> {
        if self.token.kind != Kind::Attribute {
            return Err(self.unexpected("a layout such as `#encoding.layout.strided<strides=[8, 1]>`"));
        }
        let token = self.take();
        match token.text {
            "#encoding.layout.dense" => Ok(Layout::Dense),
            "#encoding.layout.strided" => self.angled(|parser| {
                parser.expect("strides")?;
                parser.expect_close("=")?;
                parser.gap = Gap::Nothing;
                let strides = parser.list(["[", "]"], Self::integer)?;
                parser.within_rank(strides.len()).map(|()| Layout::Strided(strides))
            }),
            alias => self.aliases.get(alias).cloned().ok_or_else(|| {
                let message = format!("the alias `{alias}` is not defined before this use");
                unknown::unsupported(token).unwrap_or(Diagnostic::error(Code::Undefined, token.span(), message)).into()
            }),
        }
    }
}
