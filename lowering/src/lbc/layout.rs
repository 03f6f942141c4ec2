//! The order and numbers in which a module's parts are stored. Changing any needs a new format version.

use super::codec::{Codec, Decoded, Reader, as_number, write_bytes};
use crate::bytecode::*;
use loomvm_abi::kind;
use loomvm_spec::ids::{Block, FileId, Keys, Loc, Location, TypeId, Value};
use loomvm_spec::{Op, Scalar, Signature, Trap, Ty};

macro_rules! ids {
    ($($id:ident),*) => {
        as_number! {$(
            $id: "an index", |id| id.as_u32().into(), |number| (number < u32::MAX.into()).then(|| $id::from_u32(number as u32));
        )*}
    };
}
ids!(Block, FileId, Keys, Loc, TypeId, Value);

as_number! {
    Hints: "hints", |hints| hints.bits().into(), |number| Hints::from_bits(number.try_into().ok()?);
    Linkage: "a linkage", |linkage| linkage.bits().into(), |number| Linkage::from_bits(number.try_into().ok()?);
    Trap: "a trap", |trap| trap as u64, Trap::from_code;
}

/// Each struct is its listed fields in order. Those after `..` exist only in memory.
macro_rules! records {
    ($($record:ident { $($field:ident),* $(.. $unstored:ident)? })*) => {$(
        impl Codec for $record {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            #[inline]
            fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
                Ok(Self { $($field: Codec::read(reader)?,)* $($unstored: None)? })
            }
        }
    )*};
}

records! {
    QualifiedName { namespace, name }
    Signature { params, results }
    Location { file, line, column .. inlined }
    Import { symbol, target, signature, location }
    Data { symbol, align, bytes }
    Global { symbol, ty, initial }
    Function { symbol, export, linkage, hints, signature, shapes, body }
    Body { types, keys, locations, blocks }
    BlockData { params, insts, terminator }
    Inst { op, args, results, loc, hints }
    Terminator { exit, args, edges, loc }
    Edge { target, args }
}

/// A module is these sections in order, each a number, a length and a list.
macro_rules! sections {
    ($($number:literal $table:ident),*) => {
        impl Codec for Module {
            fn write(&self, out: &mut Vec<u8>) {
                $(
                    let mut section = Vec::new();
                    self.$table.write(&mut section);
                    u64::write(&$number, out);
                    write_bytes(&section, out);
                )*
            }

            fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
                let module = Self { $($table: read_section($number, reader)?,)* };
                if reader.rest.is_empty() { Ok(module) } else { Err("the end of the file") }
            }
        }
    };
}
sections!(1 files, 2 types, 3 imports, 4 data, 5 globals, 6 functions);

fn read_section<T: Codec>(number: u64, reader: &mut Reader<'_>) -> Decoded<T> {
    if u64::read(reader)? != number {
        return Err("the next section");
    }
    let length = reader.count()?;
    let after = reader.rest.len() - length;
    let table = T::read(reader)?;
    if reader.rest.len() == after { Ok(table) } else { Err("the end of a section") }
}

impl Codec for Ty {
    fn write(&self, out: &mut Vec<u8>) {
        let code = match *self {
            Self::Scalar(scalar) => scalar as u32,
            Self::Buffer => kind::BUFFER,
            Self::Ref(_) => kind::REF,
            Self::Ptr(_) => kind::PTR,
            // No reader accepts this.
            Self::HeldBuffer | Self::Covered => 0,
        };
        code.write(out);
        self.payload().iter().for_each(|payload| payload.write(out));
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        match u32::read(reader)? {
            kind::BUFFER => Ok(Self::Buffer),
            kind::REF => TypeId::read(reader).map(Self::Ref),
            kind::PTR => TypeId::read(reader).map(Self::Ptr),
            code => Scalar::from_code(code).map(Self::Scalar).ok_or("a type"),
        }
    }
}

impl Codec for Op {
    fn write(&self, out: &mut Vec<u8>) {
        u32::from(self.code()).write(out);
        self.immediate().iter().for_each(|&immediate| (immediate as i64).write(out));
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let code = u32::read(reader)?.try_into().map_err(|_| "an op")?;
        Self::decode(code, || i64::read(reader).ok().map(|immediate| immediate as u64)).ok_or("an op")
    }
}

impl Codec for Exit {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Jump => 1u32.write(out),
            Self::Branch => 2u32.write(out),
            Self::Switch(keys) => {
                3u32.write(out);
                keys.write(out);
            }
            Self::Return => 4u32.write(out),
            Self::Trap(trap) => {
                5u32.write(out);
                trap.write(out);
            }
        }
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        match u32::read(reader)? {
            1 => Ok(Self::Jump),
            2 => Ok(Self::Branch),
            3 => Keys::read(reader).map(Self::Switch),
            4 => Ok(Self::Return),
            5 => Trap::read(reader).map(Self::Trap),
            _ => Err("a terminator"),
        }
    }
}
