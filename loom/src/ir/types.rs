//! Source types.

use super::{Payload, ShapeId, Value};
use loomvm_spec::Scalar;
use loomvm_spec::source_op::Class;

/// The type of a value. Within one function, equal types are the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number, `index` or `offset`.
    Scalar(Scalar),
    /// So many lanes of a scalar.
    Vector(u16, Scalar),
    /// `buffer`
    Buffer,
    /// `view<…>`
    View(ShapeId),
    /// `encoding<layout>`
    Layout,
    /// `ref<@T>`
    Ref(Payload),
    /// `ptr<@T>`
    Ptr(Payload),
    /// `term`
    Term,
    /// `tensor<…>`, in checks.
    Tensor(ShapeId),
    /// `check.entropy`, in checks.
    Entropy,
    /// The type of a value whose definition has an error.
    Unknown,
}

#[allow(missing_docs)]
impl Type {
    pub const I1: Type = Type::Scalar(Scalar::I1);
    pub const I32: Type = Type::Scalar(Scalar::I32);
    pub const I64: Type = Type::Scalar(Scalar::I64);
    pub const F32: Type = Type::Scalar(Scalar::F32);
    pub const F64: Type = Type::Scalar(Scalar::F64);
    pub const INDEX: Type = Type::Scalar(Scalar::Index);
    pub const OFFSET: Type = Type::Scalar(Scalar::Offset);
}

impl Type {
    /// The one type of `class`, if it has only one.
    pub fn only_one_of(class: Class) -> Option<Self> {
        Some(match class {
            Class::I1 => Self::I1,
            Class::I32 => Self::I32,
            Class::I64 => Self::I64,
            Class::Index => Self::INDEX,
            Class::Offset => Self::OFFSET,
            Class::Buffer => Self::Buffer,
            Class::Layout => Self::Layout,
            Class::Entropy => Self::Entropy,
            Class::Term => Self::Term,
            _ => return None,
        })
    }

    /// Whether it is in `class`.
    pub fn is(self, class: Class) -> bool {
        let scalar = self.scalar();
        match class {
            Class::Any => true,
            Class::Position => matches!(self, Self::INDEX | Self::OFFSET),
            Class::Number => scalar.is_some() && !self.is(Class::Position),
            Class::AnyScalar => scalar.is_some(),
            Class::Integer => scalar.is_some_and(Scalar::is_int),
            Class::Element => scalar.is_some() && self != Self::I1,
            Class::Vector => matches!(self, Self::Vector(..)),
            Class::Lanes => self.lane().is_some(),
            Class::View => matches!(self, Self::View(_)),
            Class::Storage => matches!(self, Self::Buffer | Self::View(_)),
            Class::ViewPart => matches!(self, Self::View(_) | Self::INDEX | Self::Layout),
            Class::Handle => self.payload().is_some(),
            Class::Owner => matches!(self, Self::Ref(_)),
            Class::Boxable => self != Self::OFFSET && matches!(self, Self::Scalar(_) | Self::Buffer | Self::Ref(_)),
            Class::Count => matches!(self, Self::INDEX | Self::Term),
            Class::Tensor => matches!(self, Self::Tensor(_)),
            Class::Sample => matches!(self, Self::Scalar(_) | Self::Buffer | Self::Tensor(_) | Self::View(_)),
            _ => Self::only_one_of(class) == Some(self),
        }
    }

    /// The scalar that it is.
    pub fn scalar(self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = self { Some(scalar) } else { None }
    }

    /// The scalar that it is, or that its lanes are.
    pub fn lane(self) -> Option<Scalar> {
        if let Self::Scalar(lane) | Self::Vector(_, lane) = self { Some(lane) } else { None }
    }

    /// The number of lanes; one for anything but a vector.
    pub fn lanes(self) -> usize {
        if let Self::Vector(lanes, _) = self { lanes.into() } else { 1 }
    }

    /// As many lanes of `lane` as this has.
    pub fn with_lane(self, lane: Scalar) -> Self {
        if let Self::Vector(lanes, _) = self { Self::Vector(lanes, lane) } else { Self::Scalar(lane) }
    }

    /// The payload of a handle.
    pub fn payload(self) -> Option<Payload> {
        if let Self::Ref(payload) | Self::Ptr(payload) = self { Some(payload) } else { None }
    }

    /// The shape of a view or tensor.
    pub fn shape(self) -> Option<ShapeId> {
        if let Self::View(shape) | Self::Tensor(shape) = self { Some(shape) } else { None }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

/// A dimension, an index or a stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// A literal.
    Fixed(i64),
    /// An `index` value.
    Dynamic(Value),
}

impl Extent {
    /// The literal that it is.
    pub fn fixed(self) -> Option<i64> {
        if let Self::Fixed(literal) = self { Some(literal) } else { None }
    }

    /// The value that it is.
    pub fn value(self) -> Option<Value> {
        if let Self::Dynamic(value) = self { Some(value) } else { None }
    }
}

/// Where the elements of a view are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Row-major, with no gaps.
    Dense,
    /// At these strides, in elements.
    Strided(Vec<i64>),
    /// As an `encoding<layout>` value says.
    Dynamic(Value),
}

/// What a view or tensor type says. Its values are those of the function that uses it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The dimensions, outermost first.
    pub dims: Vec<Extent>,
    /// The element type.
    pub element: Scalar,
    /// The layout.
    pub layout: Layout,
}

impl Shape {
    /// The values that it names, each with the type that it must have.
    pub fn values(&self) -> impl Iterator<Item = (Value, Type)> {
        let dims = self.dims.iter().filter_map(|dim| Some((dim.value()?, Type::INDEX)));
        dims.chain(if let Layout::Dynamic(value) = self.layout { Some((value, Type::Layout)) } else { None })
    }

    /// The stride of a dimension in elements, if the type alone says it.
    pub fn stride(&self, axis: usize) -> Option<i64> {
        match &self.layout {
            Layout::Dense => product(&self.dims[axis + 1..]),
            Layout::Strided(strides) => strides.get(axis).copied(),
            Layout::Dynamic(_) => None,
        }
    }

    /// The size of its elements together, if the type alone says it.
    pub fn bytes(&self) -> Option<i64> {
        product(&self.dims)?.checked_mul(self.element.bytes().into())
    }

    /// The same shape over other values.
    #[must_use]
    pub fn substitute(&self, replace: impl Fn(Value) -> Value) -> Self {
        let dim = |dim: &Extent| if let Extent::Dynamic(value) = *dim { Extent::Dynamic(replace(value)) } else { *dim };
        let layout = match &self.layout {
            Layout::Dynamic(value) => Layout::Dynamic(replace(*value)),
            layout => layout.clone(),
        };
        Self { dims: self.dims.iter().map(dim).collect(), element: self.element, layout }
    }
}

fn product(dims: &[Extent]) -> Option<i64> {
    dims.iter().try_fold(1i64, |product, dim| product.checked_mul(dim.fixed()?))
}
