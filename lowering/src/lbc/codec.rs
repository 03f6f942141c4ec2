//! Numbers, text and lists as `.lbc` files hold them.

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

/// On failure, what was expected.
pub(super) type Decoded<T> = Result<T, &'static str>;

pub(super) struct Reader<'a> {
    pub rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// A count of things that each take at least a byte.
    #[inline]
    pub fn count(&mut self) -> Decoded<usize> {
        let count = u64::read(self)?;
        if count <= self.rest.len() as u64 { Ok(count as usize) } else { Err("a count that fits the file") }
    }

    pub fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let (bytes, rest) = self.count().map(|length| self.rest.split_at(length))?;
        self.rest = rest;
        Ok(bytes)
    }
}

pub(super) fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as u64).write(out);
    out.extend_from_slice(bytes);
}

/// Something that a file holds.
pub(super) trait Codec: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(reader: &mut Reader<'_>) -> Decoded<Self>;
}

impl Codec for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(unsigned_varint::encode::u64(*self, &mut Default::default()));
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let (number, rest) = unsigned_varint::decode::u64(reader.rest).map_err(|_| "a number")?;
        reader.rest = rest;
        Ok(number)
    }
}

/// Implements [`Codec`] for a type that is stored as one number.
macro_rules! as_number {
    ($($ty:ty: $expected:literal, $encode:expr, $decode:expr;)*) => {$(
        impl Codec for $ty {
            fn write(&self, out: &mut Vec<u8>) {
                let encode: fn($ty) -> u64 = $encode;
                encode(*self).write(out);
            }

            #[inline]
            fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
                let decode: fn(u64) -> Option<$ty> = $decode;
                decode(u64::read(reader)?).ok_or($expected)
            }
        }
    )*};
}
pub(super) use as_number;

as_number! {
    u32: "a 32-bit number", u64::from, |number| number.try_into().ok();
    // The sign goes to the lowest bit, so that small negative numbers are short too.
    i64: "a number", |key| (key << 1 ^ key >> 63) as u64, |number| Some((number >> 1) as i64 ^ -(number as i64 & 1));
    bool: "0 or 1", u64::from, |number| (number <= 1).then_some(number == 1);
}

impl Codec for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), out);
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        str::from_utf8(reader.bytes()?).map(str::to_owned).map_err(|_| "UTF-8 text")
    }
}

impl Codec for Vec<u8> {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self, out);
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        reader.bytes().map(<[u8]>::to_vec)
    }
}

impl<T: Codec> Codec for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|present| present.write(out));
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        bool::read(reader)?.then(|| T::read(reader)).transpose()
    }
}

/// A count is trusted only this far before its items have been read.
const MOST_RESERVED: usize = 4096;

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty, $items:ident;)*) => {$(
        impl<T: Codec, $($generics)*> Codec for $list {
            fn write(&self, out: &mut Vec<u8>) {
                (self.len() as u64).write(out);
                self.$items().for_each(|item| item.write(out));
            }

            #[inline]
            fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
                let count = reader.count()?;
                let mut list = Self::with_capacity(count.min(MOST_RESERVED));
                for _ in 0..count {
                    list.push(T::read(reader)?);
                }
                Ok(list)
            }
        }
    )*};
}

lists! {
    [] Vec<T>, iter;
    [const N: usize] SmallVec<[T; N]>, iter;
    [K: EntityRef] PrimaryMap<K, T>, values;
}
