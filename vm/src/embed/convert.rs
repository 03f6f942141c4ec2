//! The Rust types of typed calls.

use super::{Process, terms};
use crate::program::Linked;
use crate::provider::Type;
use crate::runtime::buffers;
use crate::{Error, ErrorKind, Handle, OwnedTerm, Ref};
use loomvm_sdk::internal::Word;
use loomvm_sdk::{BF16, F8E4M3, F8E5M2, F16, HandleType, Number};
use loomvm_spec::types::PROTECTED_BIT;
use loomvm_spec::{Scalar, Ty};

/// Which Loom types a Rust type stands for.
#[derive(Clone, Copy)]
pub enum Shape {
    Scalar(Scalar),
    Buffer,
    Term,
    Handle {
        /// Whether it must be a `ref` or must be a `ptr`.
        is_owner: Option<bool>,
        /// Its namespace and name, if Rust knows them.
        payload: Option<(&'static str, &'static str)>,
    },
}

impl Shape {
    const fn number<N: Number>() -> Self {
        Self::Scalar(Scalar::from_code(N::KIND).expect("a number's kind is a scalar"))
    }

    const fn handle<T: HandleType>(is_owner: Option<bool>) -> Self {
        Self::Handle { is_owner, payload: Some((T::NAMESPACE, T::NAME)) }
    }

    /// A type that is passed in the same kind of register.
    const fn class(self) -> Ty {
        if let Self::Scalar(scalar) = self { Ty::Scalar(scalar) } else { Ty::I64 }
    }

    #[cfg(jit)]
    pub(super) const fn any_is_buffer(shapes: &[Self]) -> bool {
        matches!(shapes, [first, rest @ ..] if matches!(first, Self::Buffer) || Self::any_is_buffer(rest))
    }

    pub(super) fn fits(self, ty: &Type) -> bool {
        match (self, ty) {
            (Self::Scalar(given), Type::Scalar(wanted)) => given.in_body() == wanted.in_body(),
            (Self::Buffer, Type::Buffer) | (Self::Term, Type::Term) => true,
            (Self::Handle { is_owner, payload }, Type::Ref(name) | Type::Ptr(name)) => {
                is_owner.is_none_or(|is_owner| is_owner == matches!(ty, Type::Ref(_)))
                    && payload.is_none_or(|payload| payload == (&name.namespace, &name.name))
            }
            _ => false,
        }
    }
}

/// Linking tied each of the program's types to one provider's descriptor.
#[inline]
pub(super) fn check_handle(handle: &Handle, ty: Ty, linked: &Linked) -> Result<(), String> {
    if ty.payload().is_some_and(|payload| linked.types[payload] == handle.descriptor() as usize) {
        return Ok(());
    }
    Err(other_type(handle, ty, linked))
}

#[cold]
fn other_type(handle: &Handle, ty: Ty, linked: &Linked) -> String {
    format!(
        "its object is a `{}`, not the {} of this program's provider",
        handle.type_name(),
        Type::of(&linked.module, ty)
    )
}

/// # Safety
/// `word` must be a result of a handle type, which is taken once. A returned pointer is protected.
#[inline]
pub(super) unsafe fn take_handle(word: u64) -> Option<Handle> {
    // SAFETY: passed on from the caller.
    unsafe { Handle::from_raw((word & !PROTECTED_BIT) as *mut _) }
}

/// A type that a typed call can pass.
///
/// | Rust | Loom |
/// |---|---|
/// | a [`Number`] | that scalar; any 64-bit integer also stands for `index` and `offset` |
/// | `&[u8]`, `&str` | a read-only `buffer`, lent without a copy |
/// | `&mut [u8]` | a writable `buffer`, lent without a copy |
/// | `Vec<u8>` | a writable `buffer`, moved |
/// | [`Handle`], [`Ref<T>`] | `ref`, moved |
/// | `&Handle`, `&Ref<T>` | `ptr`, lent |
/// | [`OwnedTerm`], `&OwnedTerm` | `term`, copied |
/// | `Option` of a handle or buffer type | the same, and `None` is null |
///
/// If the program keeps lent bytes in a global, it gets a copy when the call ends.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Arg {
    /// This type, with whatever it borrows borrowed for `'a`.
    type Item<'a>;
    #[doc(hidden)]
    const SHAPE: Shape;

    #[doc(hidden)]
    fn handle<'b>(_: &'b Self::Item<'_>) -> Option<&'b Handle> {
        None
    }

    #[doc(hidden)]
    fn term<'b>(_: &'b Self::Item<'_>) -> Option<&'b OwnedTerm> {
        None
    }

    /// # Safety
    /// What the item borrows must stay borrowed until the call is closed.
    #[doc(hidden)]
    unsafe fn pass(item: Self::Item<'_>, process: &mut Process) -> u64;
}

/// A type that a typed call can give: a [`Number`]; `Vec<u8>` or `String` for a `buffer`; [`Handle`]
/// or [`Ref<T>`] for a `ref` or a `ptr`; [`OwnedTerm`] for a `term`; or an `Option` of a buffer or handle type, which admits null.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Output: Sized {
    #[doc(hidden)]
    const SHAPE: Shape;

    /// None for null.
    ///
    /// # Safety
    /// `word` must be a result that fits the shape, and is taken once.
    #[doc(hidden)]
    unsafe fn take(word: u64, process: &mut Process) -> Result<Option<Self>, Error>;
}

/// What can be null.
pub trait Nullable {}

macro_rules! args {
    ($([$($generics:tt)*] $ty:ty => $item:ty, $shape:expr, $(handle |$held:ident| $handle:expr,)? $(term |$owned:ident| $term:expr,)? |$value:ident, $process:pat_param| $pass:expr;)*) => {$(
        // SAFETY: the word is of the shape's type, and an owner's reference goes with it.
        unsafe impl<$($generics)*> Arg for $ty {
            type Item<'a> = $item;
            const SHAPE: Shape = $shape;

            $(
                #[inline(always)]
                fn handle<'b>($held: &'b Self::Item<'_>) -> Option<&'b Handle> {
                    Some($handle)
                }
            )?

            $(
                fn term<'b>($owned: &'b Self::Item<'_>) -> Option<&'b OwnedTerm> {
                    Some($term)
                }
            )?

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn pass($value: Self::Item<'_>, $process: &mut Process) -> u64 {
                // SAFETY: the caller keeps what is lent borrowed.
                unsafe { $pass }
            }
        }
    )*};
}

macro_rules! outputs {
    ($([$($generics:tt)*] $ty:ty, $shape:expr, |$word:ident, $process:pat_param| $take:expr;)*) => {$(
        // SAFETY: the word's reference, if it carries one, is taken over or released.
        unsafe impl<$($generics)*> Output for $ty {
            const SHAPE: Shape = $shape;

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn take($word: u64, $process: &mut Process) -> Result<Option<Self>, Error> {
                // SAFETY: passed on from the caller.
                unsafe { $take }
            }
        }
    )*};
}

macro_rules! numbers {
    ($($ty:ty),*) => {
        args! { $([] $ty => $ty, Shape::number::<$ty>(), |value, _| value.to_slot();)* }
        outputs! { $([] $ty, Shape::number::<$ty>(), |word, _| Ok(Some(Number::from_abi(Word::from_slot(word))));)* }
    };
}
numbers!(bool, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64, F16, BF16, F8E5M2, F8E4M3);

const fn any_handle(is_owner: Option<bool>) -> Shape {
    Shape::Handle { is_owner, payload: None }
}

args! {
    [] &[u8] => &'a [u8], Shape::Buffer, |bytes, process| buffers::lend(&mut process.0, std::ptr::from_ref(bytes).cast_mut(), false, bytes.as_ptr());
    [] &str => &'a str, Shape::Buffer, |text, process| <&[u8]>::pass(text.as_bytes(), process);
    [] &mut [u8] => &'a mut [u8], Shape::Buffer, |bytes, process| {
        let bytes = std::ptr::from_mut(bytes);
        buffers::lend(&mut process.0, bytes, true, bytes.cast())
    };
    [] Vec<u8> => Vec<u8>, Shape::Buffer, |bytes, process| buffers::adopt(&mut process.0, bytes);
    [] OwnedTerm => OwnedTerm, Shape::Term, term |term| term, |owned, process| terms::pass(&mut process.0, &owned);
    [] &OwnedTerm => &'a OwnedTerm, Shape::Term, term |term| term, |owned, process| terms::pass(&mut process.0, owned);
    [] Handle => Handle, any_handle(Some(true)), handle |handle| handle, |handle, _| handle.into_raw() as u64;
    [] &Handle => &'a Handle, any_handle(Some(false)), handle |handle| handle, |handle, _| handle.as_ptr() as u64;
    [T: HandleType] Ref<T> => Ref<T>, Shape::handle::<T>(Some(true)), handle |owner| owner.as_handle(), |owner, _| Handle::from(owner).into_raw() as u64;
    [T: HandleType] &Ref<T> => &'a Ref<T>, Shape::handle::<T>(Some(false)), handle |owner| owner.as_handle(), |owner, _| owner.as_handle().as_ptr() as u64;
}

outputs! {
    [] Vec<u8>, Shape::Buffer, |word, process| Ok(buffers::take(&mut process.0, word));
    [] String, Shape::Buffer, |word, process| buffers::take(&mut process.0, word).map(String::from_utf8).transpose().map_err(bad_result);
    [] OwnedTerm, Shape::Term, |word, process| terms::take(&mut process.0, word).map(Some);
    [] Handle, any_handle(None), |word, _| Ok(take_handle(word));
    [T: HandleType] Ref<T>, Shape::handle::<T>(None), |word, _| {
        take_handle(word).map(Ref::checked).transpose().map_err(|_| bad_result("its object comes from another copy of the provider"))
    };
    [O: Output + Nullable] Option<O>, O::SHAPE, |word, process| O::take(word, process).map(Some);
}

impl Nullable for &[u8] {}
impl Nullable for &mut [u8] {}
impl Nullable for &str {}
impl Nullable for Vec<u8> {}
impl Nullable for String {}
impl Nullable for Handle {}
impl Nullable for &Handle {}
impl<T> Nullable for Ref<T> {}
impl<T> Nullable for &Ref<T> {}

// SAFETY: null has the shape's type, and the rest is left to `A`.
unsafe impl<A: Arg + Nullable> Arg for Option<A> {
    type Item<'a> = Option<A::Item<'a>>;
    const SHAPE: Shape = A::SHAPE;

    #[inline(always)]
    fn handle<'b>(item: &'b Self::Item<'_>) -> Option<&'b Handle> {
        A::handle(item.as_ref()?)
    }

    #[inline(always)]
    unsafe fn pass(item: Self::Item<'_>, process: &mut Process) -> u64 {
        let null = if let Shape::Buffer = A::SHAPE { buffers::null() as u64 } else { 0 };
        // SAFETY: passed on from the caller.
        item.map_or(null, |item| unsafe { A::pass(item, process) })
    }
}

fn bad_result(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BadResult, format_args!("a result does not fit its Rust type: {cause}"))
}

/// The parameters of a typed call: one [`Arg`], or a tuple of up to eight.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Args {
    /// These types, with whatever they borrow borrowed for `'a`.
    type Items<'a>;
    #[doc(hidden)]
    const SHAPES: &[Shape];
    #[doc(hidden)]
    const CLASSES: &[Ty];

    /// Visits each handle with its position, until one is refused.
    #[doc(hidden)]
    fn try_handles<E>(items: &Self::Items<'_>, visit: impl FnMut(usize, &Handle) -> Result<(), E>) -> Result<(), E>;

    /// Visits each term with its position, until one is refused.
    #[doc(hidden)]
    fn try_terms<E>(items: &Self::Items<'_>, visit: impl FnMut(usize, &OwnedTerm) -> Result<(), E>) -> Result<(), E>;

    /// # Safety
    /// That of [`Arg::pass`], and `slots` must have room.
    #[doc(hidden)]
    unsafe fn pass_all(items: Self::Items<'_>, process: &mut Process, slots: *mut u64);
}

/// The results of a typed call: one [`Output`], or a tuple of up to eight.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Outputs: Sized {
    #[doc(hidden)]
    const SHAPES: &[Shape];
    #[doc(hidden)]
    const CLASSES: &[Ty];

    /// # Safety
    /// That of [`Output::take`], for each slot.
    #[doc(hidden)]
    unsafe fn take_all(slots: *const u64, process: &mut Process) -> Result<Self, Error>;
}

macro_rules! lists {
    ($(($($T:ident $position:tt)*))*) => {$(
        lists!(@impl [$($T)*] ($($T,)*), ($($T::Item<'a>,)*), items [$($T $position (items.$position))*], |all| all);
    )*};
    (@impl [$($generic:ident)*] $ty:ty, $items_ty:ty, $items:ident [$($T:ident $position:tt $item:tt)*], |$all:pat_param| $result:expr) => {
        // SAFETY: each member goes to the slot of its position.
        #[allow(unused_variables, unused_mut, unused_unsafe, unused_parens)]
        unsafe impl<$($generic: Arg),*> Args for $ty {
            type Items<'a> = $items_ty;
            const SHAPES: &[Shape] = &[$($T::SHAPE),*];
            const CLASSES: &[Ty] = &[$($T::SHAPE.class()),*];

            #[inline(always)]
            fn try_handles<Refusal>($items: &Self::Items<'_>, mut visit: impl FnMut(usize, &Handle) -> Result<(), Refusal>) -> Result<(), Refusal> {
                $($T::handle(&$item).map(|handle| visit($position, handle)).transpose()?;)*
                Ok(())
            }

            #[inline(always)]
            fn try_terms<Refusal>($items: &Self::Items<'_>, mut visit: impl FnMut(usize, &OwnedTerm) -> Result<(), Refusal>) -> Result<(), Refusal> {
                $($T::term(&$item).map(|term| visit($position, term)).transpose()?;)*
                Ok(())
            }

            #[inline(always)]
            unsafe fn pass_all($items: Self::Items<'_>, process: &mut Process, slots: *mut u64) {
                // SAFETY: passed on from the caller.
                unsafe { $(*slots.add($position) = $T::pass($item, process);)* }
            }
        }

        // SAFETY: every member is taken before any is found wanting, so none leaks.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($generic: Output),*> Outputs for $ty {
            const SHAPES: &[Shape] = &[$($T::SHAPE),*];
            const CLASSES: &[Ty] = &[$($T::SHAPE.class()),*];

            #[inline(always)]
            unsafe fn take_all(slots: *const u64, process: &mut Process) -> Result<Self, Error> {
                // SAFETY: passed on from the caller.
                let taken = unsafe { ($($T::take(*slots.add($position), process),)*) };
                let $all = ($(taken.$position?.ok_or_else(|| bad_result("it is null; ask for an `Option`"))?,)*);
                Ok($result)
            }
        }
    };
}
loomvm_sdk::for_each_arity!(lists);
lists!(@impl [A] A, A::Item<'a>, item [A 0 (item)], |(only,)| only);
