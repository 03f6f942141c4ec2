//! Numbers, text and lists as `.lbc` files hold them.

use crate::bytecode::Body;
use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;
use std::sync::Arc;

/// On failure, what was expected.
pub(super) type Decoded<T> = Result<T, &'static str>;

pub(super) struct Reader<'a> {
    pub file: &'a Arc<Vec<u8>>,
    pub rest: &'a [u8],
    /// The last body that was read. The next one reuses its memory.
    pub body: Body,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Arc<Vec<u8>>, offset: usize) -> Self {
        Self { file, rest: &file[offset..], body: Body::default() }
    }

    pub fn offset(&self) -> usize {
        self.file.len() - self.rest.len()
    }

    #[inline(never)]
    fn long_number(&mut self) -> Option<u64> {
        let (number, rest) = unsigned_varint::decode::u64(self.rest).ok()?;
        self.rest = rest;
        Some(number)
    }

    /// A count of things that each take at least a byte.
    #[inline(always)]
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

    /// The same as `read`, in the memory that `self` has.
    #[inline(always)]
    fn read_over(&mut self, reader: &mut Reader<'_>) -> Decoded<()> {
        Self::read(reader).map(|new| *self = new)
    }
}

impl Codec for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(unsigned_varint::encode::u64(*self, &mut Default::default()));
    }

    #[inline(always)]
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        match *reader.rest {
            [short @ ..0x80, ref rest @ ..] => {
                reader.rest = rest;
                Ok(short.into())
            }
            _ => reader.long_number().ok_or("a number"),
        }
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

            #[inline(always)]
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
pub(super) const MOST_RESERVED: usize = 8192;

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        impl<T: Codec, $($generics)*> Codec for $list {
            fn write(&self, out: &mut Vec<u8>) {
                write_list(self.iter(), out);
            }

            #[inline]
            fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
                let mut list = Self::new();
                list.read_over(reader).map(|()| list)
            }

            #[inline(always)]
            fn read_over(&mut self, reader: &mut Reader<'_>) -> Decoded<()> {
                let count = reader.count()?;
                self.truncate(count);
                for item in self.iter_mut() {
                    item.read_over(reader)?;
                }
                if self.len() < count {
                    self.reserve_exact((count - self.len()).min(MOST_RESERVED));
                    for _ in self.len()..count {
                        self.push(T::read(reader)?);
                    }
                }
                Ok(())
            }
        }
    )*};
}

lists! {
    [] Vec<T>;
    [const N: usize] SmallVec<[T; N]>;
}

impl<K: EntityRef, T: Codec> Codec for PrimaryMap<K, T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self.values(), out);
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Vec::read(reader).map(Self::from)
    }

    fn read_over(&mut self, reader: &mut Reader<'_>) -> Decoded<()> {
        let mut list = Vec::from(std::mem::take(self));
        list.read_over(reader).map(|()| *self = list.into())
    }
}

fn write_list<'a, T: Codec + 'a>(items: impl ExactSizeIterator<Item = &'a T>, out: &mut Vec<u8>) {
    (items.len() as u64).write(out);
    items.for_each(|item| item.write(out));
}
