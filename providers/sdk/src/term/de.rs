//! Terms to Rust values, by `serde`.

use super::{Term, TermError, View};
use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, Visitor};
use std::borrow::Cow;

/// Deserializing recurses, so a term that nests deeper is refused.
const DEEPEST: usize = 64;

impl<'a> Term<'a> {
    /// The value of a term in a form of [`Env::serialize`](crate::Env::serialize). A record also stands for a
    /// struct, an atom for text, and a list of characters for a `String`. It may nest 64 deep.
    pub fn deserialize<T: Deserialize<'a>>(self) -> Result<T, TermError> {
        T::deserialize(Source { term: self, depth: 0 })
    }
}

impl de::Error for TermError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

#[derive(Clone, Copy)]
struct Source<'a> {
    term: Term<'a>,
    depth: usize,
}

type Visited<'a, V> = Result<<V as Visitor<'a>>::Value, TermError>;

impl<'a> Source<'a> {
    fn child(self, term: Term<'a>) -> Self {
        Self { term, depth: self.depth + 1 }
    }

    fn view(self) -> Result<View<'a>, TermError> {
        if self.depth > DEEPEST {
            Err(TermError(format!("the term nests more than {DEEPEST} deep")))
        } else {
            Ok(self.term.view())
        }
    }

    fn sequence<V: Visitor<'a>>(self, elements: Vec<Term<'a>>, visitor: V) -> Visited<'a, V> {
        SeqDeserializer::new(elements.into_iter().map(|term| self.child(term))).deserialize_any(visitor)
    }

    fn mismatch(self, expected: &dyn de::Expected) -> TermError {
        TermError(format!("expected {expected}, found {:.80}", self.term))
    }
}

impl<'a> IntoDeserializer<'a, TermError> for Source<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn character(term: Term<'_>) -> Option<char> {
    char::from_u32(term.as_i64()?.try_into().ok()?)
}

impl<'a> Deserializer<'a> for Source<'a> {
    type Error = TermError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        match self.view()? {
            View::Integer(value) => visitor.visit_i64(value),
            View::Bignum(false, &[word]) => visitor.visit_u64(word),
            View::Bignum(is_negative, words @ ([_] | [_, _])) => {
                let magnitude = words.iter().rfold(0, |value: u128, &word| value << 64 | u128::from(word));
                match 0i128.checked_sub_unsigned(magnitude) {
                    _ if !is_negative => visitor.visit_u128(magnitude),
                    Some(value) => visitor.visit_i128(value),
                    None => Err(self.mismatch(&visitor)),
                }
            }
            View::Float(value) => visitor.visit_f64(value),
            View::Atom(text @ ("true" | "false")) => visitor.visit_bool(text == "true"),
            View::Atom("undefined") => visitor.visit_none(),
            View::Atom(text) => visitor.visit_borrowed_str(text),
            View::Binary(_) => match self.term.as_str() {
                Some(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
                Some(Cow::Owned(text)) => visitor.visit_string(text),
                None => self.deserialize_bytes(visitor),
            },
            View::Tuple(elements) if elements.is_empty() => visitor.visit_unit(),
            View::Tuple(elements) => self.sequence(elements, visitor),
            View::Nil | View::Cons(..) => {
                self.sequence(self.term.as_list().ok_or_else(|| self.mismatch(&visitor))?, visitor)
            }
            View::Map(_) => {
                let entries = self.term.entries().ok_or_else(|| self.mismatch(&visitor))?.into_iter();
                MapDeserializer::new(entries.map(|(key, value)| (self.child(key), self.child(value))))
                    .deserialize_any(visitor)
            }
            View::Record(_, fields) => {
                MapDeserializer::new(fields.into_iter().map(|(name, value)| (name, self.child(value))))
                    .deserialize_any(visitor)
            }
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        match (self.term.as_atom(), self.term.as_list().and_then(|list| list.into_iter().map(character).collect())) {
            (Some(text), _) => visitor.visit_borrowed_str(text),
            (_, Some(text)) => visitor.visit_string(text),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        let char = character(self.term).ok_or_else(|| self.mismatch(&visitor))?;
        visitor.visit_char(char)
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        match self.term.as_bytes() {
            Some(Cow::Borrowed(bytes)) => visitor.visit_borrowed_bytes(bytes),
            Some(Cow::Owned(bytes)) => visitor.visit_byte_buf(bytes),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        match self.view()? {
            View::Binary(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
            View::Tuple(elements) => self.sequence(elements, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Visited<'a, V> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &str, _: usize, visitor: V) -> Visited<'a, V> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        if self.term.as_atom() == Some("undefined") { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Visited<'a, V> {
        self.view().and_then(|_| visitor.visit_newtype_struct(self.child(self.term)))
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Visited<'a, V> {
        let mut data = if let View::Tuple(elements) = self.view()? { elements } else { vec![self.term] };
        let name = data.first().and_then(|tag| tag.as_atom()).ok_or_else(|| self.mismatch(&visitor))?;
        data.remove(0);
        visitor.visit_enum(Variant { whole: self, name, data })
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Visited<'a, V> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! { <V: Visitor<'a>> bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 unit unit_struct map struct }
}

struct Variant<'a> {
    whole: Source<'a>,
    name: &'a str,
    data: Vec<Term<'a>>,
}

impl<'a> Variant<'a> {
    fn only(self) -> Result<Source<'a>, TermError> {
        if let [only] = self.data[..] {
            Ok(self.whole.child(only))
        } else {
            Err(TermError::invalid_length(self.data.len(), &"one value"))
        }
    }
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = TermError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self), TermError> {
        seed.deserialize(BorrowedStrDeserializer::new(self.name)).map(|variant| (variant, self))
    }
}

impl<'a> de::VariantAccess<'a> for Variant<'a> {
    type Error = TermError;

    fn unit_variant(self) -> Result<(), TermError> {
        if self.data.is_empty() { Ok(()) } else { Err(self.whole.mismatch(&"an atom")) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, TermError> {
        seed.deserialize(self.only()?)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Visited<'a, V> {
        self.whole.sequence(self.data, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Visited<'a, V> {
        self.only()?.deserialize_any(visitor)
    }
}
