//! Types by the names that are the same in every module and provider.

use super::interface::text;
use loomvm_abi::{Field, kind};
use loomvm_lowering::bytecode::{self, QualifiedName};
use loomvm_spec::{Scalar, Ty};
use std::fmt;

/// The type of a parameter or result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A number.
    Scalar(Scalar),
    /// Bytes, or null.
    Buffer,
    /// A dynamic value.
    Term,
    /// An owner.
    Ref(QualifiedName),
    /// A pointer.
    Ptr(QualifiedName),
}

impl Type {
    /// The type that a handle names.
    pub fn payload(&self) -> Option<&QualifiedName> {
        match self {
            Self::Ref(payload) | Self::Ptr(payload) => Some(payload),
            Self::Scalar(_) | Self::Buffer | Self::Term => None,
        }
    }

    pub(crate) fn of(module: &bytecode::Module, ty: Ty) -> Self {
        match ty {
            Ty::Scalar(scalar) => Self::Scalar(scalar),
            Ty::Ref(payload) => Self::Ref(module.types[payload].clone()),
            Ty::Ptr(payload) => Self::Ptr(module.types[payload].clone()),
            Ty::Buffer | Ty::HeldBuffer | Ty::Covered => Self::Buffer,
            Ty::Term => Self::Term,
        }
    }

    /// # Safety
    /// The text of a handle's field must be valid.
    unsafe fn read(field: &Field) -> Result<Self, String> {
        // SAFETY: passed on from the caller.
        let payload = || unsafe {
            Ok::<_, String>(QualifiedName { namespace: text(field.type_namespace)?, name: text(field.type_name)? })
        };
        match field.kind {
            kind::BUFFER => Ok(Self::Buffer),
            kind::TERM => Ok(Self::Term),
            kind::REF => payload().map(Self::Ref),
            kind::PTR => payload().map(Self::Ptr),
            code => {
                Scalar::from_code(code).map(Self::Scalar).ok_or_else(|| format!("{code} is not the kind of a type"))
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Buffer => f.write_str("buffer"),
            Self::Term => f.write_str("term"),
            Self::Ref(payload) => write!(f, "ref<{}.{}>", payload.namespace, payload.name),
            Self::Ptr(payload) => write!(f, "ptr<{}.{}>", payload.namespace, payload.name),
        }
    }
}

/// What a function takes and gives. A view is a buffer and then its origin, an `offset`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The parameter types.
    pub params: Vec<Type>,
    /// The result types.
    pub results: Vec<Type>,
}

impl Signature {
    pub(crate) fn of(module: &bytecode::Module, signature: &loomvm_spec::Signature) -> Self {
        let types = |types: &[Ty]| types.iter().map(|&ty| Type::of(module, ty)).collect();
        Self { params: types(&signature.params), results: types(&signature.results) }
    }

    /// # Safety
    /// The text of every field must be valid.
    pub(crate) unsafe fn read(params: &[Field], results: &[Field]) -> Result<Self, String> {
        // SAFETY: passed on from the caller.
        let types =
            |fields: &[Field]| fields.iter().map(|field| unsafe { Type::read(field) }).collect::<Result<_, _>>();
        Ok(Self { params: types(params)?, results: types(results)? })
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "({}) -> ({})", list(&self.params), list(&self.results))
    }
}
