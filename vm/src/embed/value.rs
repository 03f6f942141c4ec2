//! Values whose types are known only at run time, and calls with them.

use super::convert::{check_handle, take_handle};
use super::{Process, terms};
use crate::machine::Machine;
use crate::program::Linked;
use crate::provider::{Signature, Type};
use crate::runtime::{buffers, objects};
use crate::{Error, ErrorKind, Handle, OwnedTerm};
use hashbrown::HashMap;
use loomvm_spec::ids::FuncId;
use loomvm_spec::scalar::narrow;
use loomvm_spec::{Scalar, Ty};
use std::fmt;
use std::ops::Range;

/// An argument or result of [`Process::call`].
#[derive(Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value<'a> {
    I1(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    Index(i64),
    Offset(u64),
    F32(f32),
    F64(f64),
    /// The bits of a float of fewer than 32.
    Narrow(Scalar, u16),
    /// A `buffer` that is moved in or out, or null.
    Buffer(Option<Vec<u8>>),
    /// A read-only `buffer`, lent without a copy.
    Bytes(&'a [u8]),
    /// A writable `buffer`, lent without a copy.
    BytesMut(&'a mut [u8]),
    /// A writable `buffer` that is part of the memory given to [`Process::call_in`].
    Range(Range<usize>),
    /// Only as a result of [`Process::call_in`]: the very buffer that is the result at this earlier position.
    Same(usize),
    /// A `ref` or `ptr`, or null. As an argument it is moved into a `ref` and lent to a `ptr`.
    Handle(Option<Handle>),
    /// A `ptr` argument.
    Lent(&'a Handle),
    /// A `term`, which is copied.
    Term(OwnedTerm),
}

impl Value<'_> {
    /// The number of type `ty` in the low bits of `bits`.
    pub fn from_bits(ty: Scalar, bits: u64) -> Self {
        match ty {
            Scalar::I1 => Self::I1(bits & 1 == 1),
            Scalar::I8 => Self::I8(bits as i8),
            Scalar::I16 => Self::I16(bits as i16),
            Scalar::I32 => Self::I32(bits as i32),
            Scalar::I64 => Self::I64(bits as i64),
            Scalar::Index => Self::Index(bits as i64),
            Scalar::Offset => Self::Offset(bits),
            Scalar::F32 => Self::F32(f32::from_bits(bits as u32)),
            Scalar::F64 => Self::F64(f64::from_bits(bits)),
            narrow => Self::Narrow(narrow, narrow.unsigned(bits) as u16),
        }
    }

    /// The type and bits of a number. Integers but `i1` are sign-extended.
    pub fn to_bits(&self) -> Option<(Scalar, u64)> {
        Some(match *self {
            Self::I1(value) => (Scalar::I1, value.into()),
            Self::I8(value) => (Scalar::I8, value as u64),
            Self::I16(value) => (Scalar::I16, value as u64),
            Self::I32(value) => (Scalar::I32, value as u64),
            Self::I64(value) => (Scalar::I64, value as u64),
            Self::Index(value) => (Scalar::Index, value as u64),
            Self::Offset(value) => (Scalar::Offset, value),
            Self::F32(value) => (Scalar::F32, value.to_bits().into()),
            Self::F64(value) => (Scalar::F64, value.to_bits()),
            Self::Narrow(ty, bits) if ty.is_narrow_float() => (ty, ty.canonical(bits.into())),
            _ => return None,
        })
    }

    /// Why this cannot be an argument of type `ty`.
    fn check(&self, ty: Ty, linked: &Linked, memory: usize) -> Result<(), String> {
        match (self, ty) {
            (_, Ty::Scalar(wanted)) if self.to_bits().is_some_and(|(given, _)| given.in_body() == wanted.in_body()) => {
                Ok(())
            }
            (Self::Buffer(_) | Self::Bytes(_) | Self::BytesMut(_), Ty::Buffer)
            | (Self::Handle(None), Ty::Ref(_) | Ty::Ptr(_)) => Ok(()),
            (Self::Term(term), Ty::Term) => terms::check(term),
            (Self::Range(range), Ty::Buffer) if range.start <= range.end && range.end <= memory => Ok(()),
            (Self::Range(range), Ty::Buffer) => Err(format!("{range:?} is not within the {memory} bytes of memory")),
            (Self::Handle(Some(handle)), Ty::Ref(_) | Ty::Ptr(_)) | (&Self::Lent(handle), Ty::Ptr(_)) => {
                check_handle(handle, ty, linked)
            }
            _ => {
                let given = match self {
                    Self::Handle(_) => "a handle",
                    Self::Lent(_) => "a lent handle",
                    Self::Term(_) => "a term",
                    _ => self.to_bits().map_or("a buffer", |(scalar, _)| scalar.name()),
                };
                Err(format!("it is {given}, not {}", Type::of(&linked.module, ty)))
            }
        }
    }

    /// # Safety
    /// The value must have been checked, and it and `memory` stay as they are until the call is closed.
    unsafe fn pass(&mut self, ty: Ty, machine: &mut Machine, memory: *mut u8) -> u64 {
        // SAFETY: passed on from the caller.
        unsafe {
            match self {
                Self::Buffer(bytes) => {
                    bytes.take().map_or(buffers::null() as u64, |bytes| buffers::adopt(machine, bytes))
                }
                Self::Bytes(bytes) => {
                    buffers::lend(machine, std::ptr::from_ref(*bytes).cast_mut(), false, bytes.as_ptr())
                }
                Self::BytesMut(bytes) => {
                    let bytes = std::ptr::from_mut(*bytes);
                    buffers::lend(machine, bytes, true, bytes.cast())
                }
                Self::Range(range) => buffers::lend(
                    machine,
                    std::ptr::slice_from_raw_parts_mut(memory.add(range.start), range.len()),
                    true,
                    memory,
                ),
                Self::Handle(handle) if ty.is_owner() => handle.take().map_or(0, |handle| handle.into_raw() as u64),
                Self::Handle(handle) => handle.as_ref().map_or(0, |handle| handle.as_ptr() as u64),
                Self::Lent(handle) => handle.as_ptr() as u64,
                Self::Term(term) => terms::pass(machine, term),
                number => number.to_bits().map_or(0, |(_, bits)| bits),
            }
        }
    }
}

/// As `loomvm run` prints a result.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let float = |f: &mut fmt::Formatter<'_>, value: &dyn fmt::Debug| {
            f.write_str(&format!("{value:?}").replace("NaN", "nan"))
        };
        match self {
            Self::F32(value) => float(f, value),
            Self::F64(value) => float(f, value),
            &Self::Narrow(ty, bits) => float(f, &(narrow::to_f64(ty, bits.into()) as f32)),
            Self::Buffer(None) | Self::Handle(None) => f.write_str("null"),
            Self::Buffer(Some(bytes)) => f.write_str(&String::from_utf8_lossy(bytes)),
            Self::Bytes(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
            Self::BytesMut(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
            Self::Range(range) => write!(f, "<bytes {range:?}>"),
            Self::Same(position) => write!(f, "<result {position}>"),
            Self::Handle(Some(handle)) | &Self::Lent(handle) => write!(f, "<{}>", handle.type_name()),
            Self::Term(term) => term.fmt(f),
            integer => (integer.to_bits().map_or(0, |(_, bits)| bits) as i64).fmt(f),
        }
    }
}

macro_rules! conversions {
    ($($ty:ty => $make:expr;)*) => {$(
        impl<'a> From<$ty> for Value<'a> {
            fn from(value: $ty) -> Self {
                $make(value)
            }
        }
    )*};
}

conversions! {
    bool => Self::I1;
    i8 => Self::I8;
    i16 => Self::I16;
    i32 => Self::I32;
    i64 => Self::I64;
    f32 => Self::F32;
    f64 => Self::F64;
    Vec<u8> => |bytes| Self::Buffer(Some(bytes));
    &'a [u8] => Self::Bytes;
    &'a str => |text: &'a str| Self::Bytes(text.as_bytes());
    &'a mut [u8] => Self::BytesMut;
    Handle => |handle| Self::Handle(Some(handle));
    &'a Handle => Self::Lent;
    OwnedTerm => Self::Term;
}

pub(super) fn call(
    process: &mut Process,
    function: FuncId,
    args: &mut [Value<'_>],
    memory: Option<&mut [u8]>,
) -> Result<Vec<Value<'static>>, Error> {
    let (keeps_identity, memory) = (memory.is_some(), memory.unwrap_or_default());
    let has_ranges = args.iter().any(|arg| matches!(arg, Value::Range(_)));
    let start = pass_arguments(process, function, args, memory)?;
    // SAFETY: the arguments and the memory are borrowed until the call is closed.
    unsafe {
        let state = process.0.begin(&process.0.linked().functions[function]);
        process.drive(state, false)?;
        take_results(process, function, keeps_identity.then_some(has_ranges.then_some(start)))
    }
}

/// Checks the arguments, and puts them into the first frame. Gives the address of `memory`.
pub(super) fn pass_arguments(
    process: &mut Process,
    function: FuncId,
    args: &mut [Value<'_>],
    memory: &mut [u8],
) -> Result<*mut u8, Error> {
    let linked = process.0.linked();
    let callee = &linked.module.functions[function];
    let (params, results) = (&callee.signature.params, &callee.signature.results);
    let refuse = |cause: String| {
        let signature = Signature::of(&linked.module, &callee.signature);
        Error::new(ErrorKind::BadCall, format_args!("cannot call @{}{signature}: {cause}", callee.symbol))
    };
    if args.len() != params.len() {
        return Err(refuse(format!("it takes {} arguments, not {}", params.len(), args.len())));
    }
    for (position, (arg, &ty)) in args.iter().zip(params).enumerate() {
        arg.check(ty, linked, memory.len()).map_err(|cause| refuse(format!("argument {}: {cause}", position + 1)))?;
    }
    let (slots, memory) = (process.open_call(params.len().max(results.len()))?, memory.as_mut_ptr());
    for (position, (arg, &ty)) in args.iter_mut().zip(params).enumerate() {
        // SAFETY: the arguments were checked, and the callers keep them and the memory borrowed until the call is closed.
        unsafe { *slots.add(position) = arg.pass(ty, &mut process.0, memory) };
    }
    Ok(memory)
}

/// Closes a call. With `identities`, its buffers are told apart, and from the parts of the memory at that address.
///
/// # Safety
/// A call of `function` must just have returned, and its loans be valid.
pub(super) unsafe fn take_results(
    process: &mut Process,
    function: FuncId,
    identities: Option<Option<*mut u8>>,
) -> Result<Vec<Value<'static>>, Error> {
    let results = &process.0.linked().module.functions[function].signature.results;
    // SAFETY: each result is taken once, by its verified type.
    unsafe {
        let words = process.0.stack_base().add(loomvm_spec::frame::HEADER_SLOTS);
        // Buffers are told apart while the host's are still lent, and before any is freed.
        let mut first_seen = HashMap::new();
        let identify = |(position, &ty): (usize, &Ty)| {
            let word = *words.add(position);
            let buffer = Some(word as *const loomvm_abi::Buffer)
                .filter(|&buffer| identities.is_some() && ty == Ty::Buffer && buffer != buffers::null())?;
            let known = if let Some(memory) =
                identities.flatten().filter(|&memory| buffers::identity(buffer) == memory as usize)
            {
                let start = (*buffer).data as usize - memory as usize;
                Value::Range(start..start + (*buffer).readable)
            } else {
                Some(*first_seen.entry(word).or_insert(position)).filter(|&first| first != position).map(Value::Same)?
            };
            objects::release(process.0.as_call(), word, false);
            Some(known)
        };
        let parts: Vec<_> = results.iter().enumerate().map(identify).collect();
        process.close_call();
        let values = parts.into_iter().zip(results).enumerate().map(|(position, (part, ty))| {
            Ok(match (part, *ty, *words.add(position)) {
                (Some(part), ..) => part,
                (_, Ty::Scalar(scalar), bits) => Value::from_bits(scalar, bits),
                (_, Ty::Buffer, word) => Value::Buffer(buffers::take(&mut process.0, word)),
                (_, Ty::Term, word) => Value::Term(terms::take(&mut process.0, word)?),
                (_, _, word) => Value::Handle(take_handle(word)),
            })
        });
        // Every result is taken before any is found wanting, so none leaks.
        let values: Vec<_> = values.collect();
        process.0.trim_stack();
        values.into_iter().collect()
    }
}
