//! Ops on numbers, buffers, views, vectors, globals and handles: what their rows cannot say.

use super::body::Verifier;
use super::items::{literal, resolve};
use super::{Verified, alignment, plural, reject, require};
use crate::ir::{Arithmetic, Data, Definition, Extent, Family, Layout, Op, Shape, SourceOp, Type, Value};
use loomvm_spec::diagnostic::{Code, Diagnostic};
use loomvm_spec::scalar::{Domain, Form};
use loomvm_spec::source_op::{Behavior, Class};
use loomvm_spec::{Scalar, ScalarOp};

impl Verifier<'_> {
    pub(super) fn data_op(&self, op: &Op) -> Verified {
        use SourceOp::*;
        let (operand, result) = (|position: usize| op.operands[position], || op.results.at(0));
        match op.kind.meaning() {
            Arithmetic(family, arithmetic) => self.arithmetic(op, family, arithmetic),
            _ if op.kind.row().behavior == Behavior::Identity => {
                let has_peers =
                    matches!(op.kind, RestrictBegin | AssumeSameRoot) && op.operands.len() > op.results.len();
                let passed = if has_peers { op.results.len() } else { op.operands.len() };
                self.passes(op, &op.operands[..passed], op.results, "the op gives")
            }
            Constant | IndexConstant | SplatInt | SplatFloat => self.constant(op),
            Lookup => {
                require(!op.results.is_empty(), Code::Count, op.span, || "`scf.lookup` needs a result".into())?;
                let mut rows = op.operands[1..].chunks(op.results.len());
                self.keys(op, rows.len())?;
                rows.try_for_each(|row| self.passes(op, row, op.results, "the op gives"))
            }
            IndexCast => {
                let has_position = self.ty(operand(0)).is(Class::Position) || self.ty(result()).is(Class::Position);
                require(has_position, Code::OperandKind, op.span, || {
                    "one side of `index.cast` must be `index` or `offset`".into()
                })
            }
            BufferCompareAddress => self.known(op, "predicate", op.text(), &["eq", "ne"]),
            LowCompare => require(op.low_predicate().is_some(), Code::UnknownName, op.span, || {
                format!("unknown predicate `{}`", op.text())
            }),
            BufferPack => {
                let fits = op.results.len() == op.operands.len() + 1 && op.keys().len() == op.operands.len();
                require(fits, Code::Count, op.span, || {
                    "`buffer.pack` gives the total and one start for each range".into()
                })?;
                op.keys().iter().try_for_each(|&align| alignment(align, op.span))
            }
            ViewLoad | AtomicLoad | VectorLoad => self.access(op, operand(0), result()),
            ViewStore | AtomicStore | VectorStore | AtomicRmw | AtomicReduce => self.access(op, operand(1), operand(0)),
            AtomicCmpxchg => self.access(op, operand(2), operand(0)),
            Prefetch => self.rank(op, self.shape(operand(0)).dims.len()),
            Subview | ViewRefine | ViewBitcast => self.retyped_view(op, self.shape(operand(0)), self.shape(result())),
            LayoutStrided => self.layout_rank(op.index_list().len(), op.span),
            FromElements | Splat => {
                let lanes = self.ty(result()).lanes();
                require(op.kind == Splat || op.operands.len() == lanes, Code::Count, op.span, || {
                    format!(
                        "the vector has {}, but the op has {}",
                        plural(lanes, "lane"),
                        plural(op.operands.len(), "operand")
                    )
                })?;
                op.operands.iter().try_for_each(|&element| self.lane(op, result(), element))
            }
            VectorExtract => self.rank(op, 1).and_then(|()| self.lane(op, operand(0), result())),
            VectorInsert => self.rank(op, 1).and_then(|()| self.lane(op, operand(1), operand(0))),
            GlobalLoad => self.global(op, result()),
            GlobalStore => self.global(op, operand(0)),
            RefBorrow => {
                let wanted = self.ty(operand(0)).payload().map_or(Type::Unknown, Type::Ptr);
                self.expect(result(), wanted, op.span, || "the borrow gives".into())
            }
            RefDuplicate | LowMove => self.expect(result(), self.ty(operand(0)), op.span, || "the operand is".into()),
            RefEq => require(
                self.ty(operand(0)).payload() == self.ty(operand(1)).payload(),
                Code::TypeMismatch,
                op.span,
                || {
                    let [a, b] = [0, 1].map(|position| self.spell(self.ty(operand(position))));
                    format!("`{a}` and `{b}` have different payload types, and cannot be compared")
                },
            ),
            _ => self.term_op(op),
        }
    }

    pub(super) fn known(&self, op: &Op, what: &str, word: &str, known: &[&str]) -> Verified {
        if known.contains(&word) {
            return Ok(());
        }
        let error =
            Diagnostic::error(Code::UnknownName, op.span, format!("`{}` has no {what} `{word}`", op.kind.name()));
        reject(if known.is_empty() { error } else { error.help(format!("write one of `{}`", known.join(" "))) })
    }

    fn constant(&self, op: &Op) -> Verified {
        let (Some(value), Some(lane)) = (op.literal(), self.ty(op.results.at(0)).lane()) else {
            return reject(Diagnostic::error(Code::Attribute, op.span, "the literal is missing"));
        };
        let wrong_splat = if lane.is_int() { SourceOp::SplatFloat } else { SourceOp::SplatInt };
        require(op.kind != wrong_splat, Code::ResultKind, op.span, || {
            format!("`{}` cannot make lanes of `{lane}`", op.kind.name())
        })?;
        literal(value, lane, op.span)
    }

    fn arithmetic(&self, op: &Op, family: Family, arithmetic: Arithmetic) -> Verified {
        op.flags().iter().try_for_each(|flag| self.known(op, "flag", flag, arithmetic.flags()))?;
        let (first, result) = (self.ty(op.operands[0]), self.ty(op.results.at(0)));
        let (Some(from), Some(to)) = (first.lane(), result.lane()) else { return Err(None) };
        let in_family = |ty: Type| match family {
            Family::Scalar => ty.is(Class::Number),
            Family::Vector => ty.is(Class::Vector),
            Family::Index => ty == Type::INDEX || (ty == Type::OFFSET && arithmetic.takes_offset()),
        };
        let in_domain = arithmetic.domain() != if from.is_int() { Domain::Float } else { Domain::Int };
        if !(in_family(first) && in_domain && arithmetic.name(family).is_some()) {
            let error = Diagnostic::error(
                Code::OperandKind,
                op.span,
                format!("`{}` does not work on `{}`", op.kind.name(), self.spell(first)),
            );
            let misplaced = family == Family::Scalar && first.is(Class::Position);
            return reject(if misplaced {
                error.help("use an `index.*` op, or `index.cast` to an integer")
            } else {
                error
            });
        }
        let with_lane = |value: Value, lane| {
            self.expect(value, first.with_lane(lane), op.span, || format!("`{}` needs", op.kind.name()))
        };
        let converts = |fits: bool| {
            require(fits && in_family(result), Code::ResultKind, op.span, || {
                format!("`{}` cannot turn `{}` into `{}`", op.kind.name(), self.spell(first), self.spell(result))
            })
        };
        match arithmetic {
            Arithmetic::Plain(ScalarOp::Bitcast) => {
                converts(first.lanes() * from.bits() as usize == result.lanes() * to.bits() as usize)
            }
            Arithmetic::Plain(plain) => match plain.form().result(from) {
                Some(_) if plain.form() == Form::Scale => with_lane(op.operands[1], Scalar::I32),
                Some(lane) => with_lane(op.results.at(0), lane),
                None => converts(plain.accepts(from.in_body(), to.in_body()) && first.lanes() == result.lanes()),
            },
            Arithmetic::AddExtended | Arithmetic::SubExtended => with_lane(op.results.at(1), Scalar::I1),
            Arithmetic::Frexp => with_lane(op.results.at(1), Scalar::I32),
            Arithmetic::ExtractU | Arithmetic::ExtractS => {
                converts(to.is_int() && first.lanes() == result.lanes())?;
                let fits = op
                    .bit_field()
                    .is_some_and(|(offset, width)| width > 0 && offset + width <= from.bits() && width <= to.bits());
                require(fits, Code::Attribute, op.span, || {
                    format!("`{{offset = N, width = N}}` must name a field of `{from}` that fits `{to}`")
                })
            }
            Arithmetic::GeluLogistic => {
                require(op.entry("scale").and_then(Data::literal).is_some(), Code::Attribute, op.span, || {
                    "`geluf<logistic>` needs `{scale = NUMBER}`".into()
                })
            }
            Arithmetic::DivRemS | Arithmetic::DivRemU => Ok(()),
        }
    }

    /// The shape of a value that its slot has shown to be a view or tensor.
    pub(super) fn shape(&self, view: Value) -> &Shape {
        self.module.shape(self.ty(view).shape().expect("the slot admits only shaped types"))
    }

    pub(super) fn rank(&self, op: &Op, rank: usize) -> Verified {
        let count = op.index_list().len();
        require(count == rank, Code::Count, op.span, || {
            format!("`{}` needs {} here, but has {count}", op.kind.name(), plural(rank, "index"))
        })
    }

    fn lane(&self, op: &Op, vector: Value, element: Value) -> Verified {
        self.expect(element, self.ty(vector).lane().map_or(Type::Unknown, Type::Scalar), op.span, || {
            "the lanes are".into()
        })
    }

    fn access(&self, op: &Op, view: Value, data: Value) -> Verified {
        let (shape, ty) = (self.shape(view), self.ty(data));
        self.rank(op, shape.dims.len())?;
        self.expect(data, ty.with_lane(shape.element), op.span, || "the view holds".into())?;
        require(ty.scalar().is_some() || !shape.dims.is_empty(), Code::OperandKind, op.span, || {
            "a view of rank 0 has no axis for a vector".into()
        })?;
        if !matches!(op.kind, SourceOp::AtomicRmw | SourceOp::AtomicReduce) {
            return op.flags().iter().try_for_each(|flag| self.known(op, "flag", flag, &["volatile"]));
        }
        let mode = op.flags().first().map_or("", String::as_str);
        self.known(op, "mode", mode, Op::ATOMIC_MODES)?;
        require(mode.ends_with('f') == shape.element.is_float(), Code::OperandKind, op.span, || {
            format!("`{mode}` does not work on `{}`", shape.element)
        })
    }

    fn retyped_view(&self, op: &Op, from: &Shape, to: &Shape) -> Verified {
        let keeps =
            |holds, what: &str| require(holds, Code::TypeMismatch, op.span, || format!("`{}` {what}", op.kind.name()));
        if op.kind == SourceOp::ViewBitcast {
            keeps(from.layout == Layout::Dense && to.layout == Layout::Dense, "needs dense views")?;
            return keeps(from.bytes().zip(to.bytes()).is_none_or(|(a, b)| a == b), "needs views of equal size");
        }
        keeps(from.dims.len() == to.dims.len() && from.element == to.element, "keeps the rank and the element type")?;
        if op.kind == SourceOp::ViewRefine {
            return Ok(());
        }
        self.rank(op, from.dims.len())?;
        require(op.results.len() <= 2, Code::Count, op.span, || {
            "`view.subview` gives a view and at most one layout".into()
        })?;
        if op.results.len() == 2 {
            self.layout_rank(from.dims.len(), op.span)?;
        }
        // Along a dimension of one, the stride is never used.
        let differs = |axis: usize| {
            to.dims[axis] != Extent::Fixed(1) && from.stride(axis).zip(to.stride(axis)).is_some_and(|(a, b)| a != b)
        };
        if (0..to.dims.len()).any(differs) {
            let error =
                Diagnostic::error(Code::TypeMismatch, op.span, "the subview's type has other strides than its source");
            return reject(error.help("take them as a second result: `%s, %l = view.subview … -> view<…, %l>`"));
        }
        Ok(())
    }

    fn global(&self, op: &Op, value: Value) -> Verified {
        let Some(symbol) = op.symbols().next() else {
            return reject(Diagnostic::error(Code::Count, op.span, "the global is missing"));
        };
        let stores = op.kind == SourceOp::GlobalStore;
        let wanted = if stores { "a global that can be stored to" } else { "a global" };
        let (ty, is_constant) = resolve(self.module, symbol, op.span, wanted, |item| match &item.definition {
            Definition::Global(global) => Some((global.ty, global.is_constant)),
            Definition::Rodata(_) if !stores => Some((Type::Buffer, true)),
            _ => None,
        })?;
        if !matches!(ty, Type::Scalar(_) | Type::Buffer | Type::Term) {
            return Err(None);
        }
        let name = self.module.name(symbol);
        self.expect(value, ty, op.span, || format!("`@{name}` is"))?;
        require(!(stores && is_constant) || self.calls.initializes(self.function), Code::Placement, op.span, || {
            format!("`@{name}` is a constant, and no `initializer` function reaches this store")
        })
    }
}
