//! Rust values to terms, by `serde`.

use super::{Env, OwnedTerm, Term, TermError};
use serde::ser::{self, Serialize};

impl<'a> Env<'a> {
    /// The term for a value. [`Term::deserialize`] is the inverse.
    ///
    /// | Rust | Term |
    /// |---|---|
    /// | numbers, `bool`, `char` | a number, a boolean, a code point |
    /// | text, bytes | a binary |
    /// | `None`, `Some(x)` | `undefined`, `x` |
    /// | a sequence; a tuple or `()` | a list; a tuple |
    /// | a map; a struct | a map; a map whose keys are atoms |
    /// | a variant | its name as an atom, or with data a tuple that starts with that |
    pub fn serialize(self, value: &(impl Serialize + ?Sized)) -> Result<Term<'a>, TermError> {
        value.serialize(Serializer(self))
    }
}

impl OwnedTerm {
    /// The term for a value; see [`Env::serialize`].
    pub fn serialize(value: &(impl Serialize + ?Sized)) -> Result<Self, TermError> {
        Self::try_build(|env| env.serialize(value))
    }
}

impl ser::Error for TermError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

struct Serializer<'a>(Env<'a>);

/// The children so far. A map has keys and values in turn.
struct Parts<'a> {
    env: Env<'a>,
    variant: Option<&'static str>,
    parts: Vec<Term<'a>>,
}

impl<'a> Parts<'a> {
    fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), TermError> {
        self.env.serialize(value).map(|term| self.parts.push(term))
    }

    fn list(self) -> Term<'a> {
        self.env.list(self.parts)
    }

    fn tuple(self) -> Term<'a> {
        self.env.tuple(self.variant.map(|name| self.env.atom(name)).into_iter().chain(self.parts))
    }

    fn map(self) -> Term<'a> {
        let map = self.env.map(self.parts.chunks_exact(2).map(|pair| (pair[0], pair[1])));
        self.variant.map_or(map, |name| self.env.make((self.env.atom(name), map)))
    }
}

macro_rules! leaves {
    ($env:ident; $($method:ident($($arg:tt: $ty:ty),*) => $term:expr;)*) => {$(
        fn $method(self, $($arg: $ty),*) -> Result<Self::Ok, TermError> {
            let $env = self.0;
            Ok($term)
        }
    )*};
    ($($method:ident $ty:ty)*) => { leaves! { env; $($method(value: $ty) => env.make(value);)* } };
}

macro_rules! parents {
    ($($associated:ident $method:ident($($arg:tt: $ty:ty),*) => $variant:expr;)*) => {$(
        type $associated = Parts<'a>;

        fn $method(self, $($arg: $ty),*) -> Result<Parts<'a>, TermError> {
            Ok(Parts { env: self.0, variant: $variant, parts: Vec::new() })
        }
    )*};
}

type Name = &'static str;

impl<'a> ser::Serializer for Serializer<'a> {
    type Ok = Term<'a>;
    type Error = TermError;

    leaves!(serialize_bool bool serialize_i8 i8 serialize_i16 i16 serialize_i32 i32 serialize_i64 i64 serialize_i128 i128);
    leaves!(serialize_u8 u8 serialize_u16 u16 serialize_u32 u32 serialize_u64 u64 serialize_u128 u128);
    leaves!(serialize_f32 f32 serialize_f64 f64 serialize_str &str);
    leaves! { env;
        serialize_char(char: char) => env.make(u32::from(char));
        serialize_bytes(bytes: &[u8]) => env.binary(bytes);
        serialize_none() => env.atom("undefined");
        serialize_unit() => env.make(());
        serialize_unit_struct(_: Name) => env.make(());
        serialize_unit_variant(_: Name, _: u32, variant: Name) => env.atom(variant);
    }
    parents! {
        SerializeSeq serialize_seq(_: Option<usize>) => None;
        SerializeTuple serialize_tuple(_: usize) => None;
        SerializeTupleStruct serialize_tuple_struct(_: Name, _: usize) => None;
        SerializeTupleVariant serialize_tuple_variant(_: Name, _: u32, variant: Name, _: usize) => Some(variant);
        SerializeMap serialize_map(_: Option<usize>) => None;
        SerializeStruct serialize_struct(_: Name, _: usize) => None;
        SerializeStructVariant serialize_struct_variant(_: Name, _: u32, variant: Name, _: usize) => Some(variant);
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Term<'a>, TermError> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<Term<'a>, TermError> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result<Term<'a>, TermError> {
        Ok(self.0.make((self.0.atom(variant), self.0.serialize(value)?)))
    }
}

macro_rules! compounds {
    ($($compound:ident $end:ident: $($method:ident($($key:ident)?))*;)*) => {$(
        impl<'a> ser::$compound for Parts<'a> {
            type Ok = Term<'a>;
            type Error = TermError;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), TermError> {
                $(self.parts.push(self.env.atom($key));)?
                self.push(value)
            })*

            fn end(self) -> Result<Term<'a>, TermError> {
                Ok(self.$end())
            }
        }
    )*};
}

compounds! {
    SerializeSeq list: serialize_element();
    SerializeTuple tuple: serialize_element();
    SerializeTupleStruct tuple: serialize_field();
    SerializeTupleVariant tuple: serialize_field();
    SerializeMap map: serialize_key() serialize_value();
    SerializeStruct map: serialize_field(key);
    SerializeStructVariant map: serialize_field(key);
}
