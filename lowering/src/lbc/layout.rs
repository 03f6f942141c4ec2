//! The order and numbers in which a module's parts are stored. Changing any needs a new format version.

use super::Encoded;
use super::codec::{Codec, Decoded, MOST_RESERVED, Reader, as_number, write_bytes};
use crate::bytecode::*;
use loomvm_abi::kind;
use loomvm_spec::ids::{Block, FileId, FuncId, ImportId, Keys, Loc, Location, TypeId, Value};
use loomvm_spec::{Op, Scalar, Signature, Trap, Ty};

macro_rules! ids {
    ($($id:ident),*) => {
        as_number! {$(
            $id: "an index", |id| id.as_u32().into(), |number| (number < u32::MAX.into()).then(|| $id::from_u32(number as u32));
        )*}
    };
}
ids!(Block, FileId, FuncId, ImportId, Keys, Loc, TypeId, Value);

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

            #[inline(always)]
            fn read_over(&mut self, reader: &mut Reader<'_>) -> Decoded<()> {
                $(self.$field.read_over(reader)?;)*
                Ok(())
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
    Record { name, fields }
    Function { symbol, export, linkage, hints, signature, shapes, body }
    Body { types, keys, locations, blocks }
    BlockData { params, insts, terminator }
    Inst { op, args, results, loc, hints }
    Terminator { exit, args, edges, loc }
    Edge { target, args }
}

impl Codec for StoredBody {
    fn write(&self, out: &mut Vec<u8>) {
        Body::write(self, out);
    }

    /// Leaves the body itself in the reader.
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let encoded = Encoded { file: reader.file.clone(), offset: reader.offset() };
        let mut body = std::mem::take(&mut reader.body);
        body.read_over(reader)?;
        reader.body = body;
        Ok(Self::encoded(encoded, &reader.body))
    }
}

/// A module is these sections in order, each a number, a length and a list. The functions come last.
/// Those of the second group are left out when they are empty, and version 1 has none of them.
macro_rules! sections {
    ($($number:literal $table:ident),*; $($optional:literal $rare:ident),*; $last:literal functions) => {
        pub(super) fn write_module(module: &Module, out: &mut Vec<u8>) {
            $(write_section($number, &module.$table, out);)*
            $(if !module.$rare.is_empty() {
                write_section($optional, &module.$rare, out);
            })*
            write_section($last, &module.functions, out);
        }

        /// Shows `visit` each body as it is read, with the module up to its function.
        pub(super) fn read_module(
            reader: &mut Reader<'_>,
            visit: impl FnMut(&Module, FuncId, &Body),
        ) -> Decoded<Module> {
            let mut module = Module { $($table: read_section($number, reader, Codec::read)?,)* ..Module::default() };
            $(if reader.rest.first() == Some(&$optional) {
                module.$rare = read_section($optional, reader, Codec::read)?;
            })*
            read_section($last, reader, |reader| read_functions(&mut module, reader, visit))?;
            if reader.rest.is_empty() { Ok(module) } else { Err("the end of the file") }
        }
    };
}
sections!(1 files, 2 types, 3 imports, 4 data, 5 globals; 7 literals, 8 records, 9 yielding; 6 functions);

fn write_section(number: u64, table: &impl Codec, out: &mut Vec<u8>) {
    let mut section = Vec::new();
    table.write(&mut section);
    number.write(out);
    write_bytes(&section, out);
}

fn read_section<T>(
    number: u64,
    reader: &mut Reader<'_>,
    read: impl FnOnce(&mut Reader<'_>) -> Decoded<T>,
) -> Decoded<T> {
    if u64::read(reader)? != number {
        return Err("the next section");
    }
    let length = reader.count()?;
    let after = reader.rest.len() - length;
    let table = read(reader)?;
    if reader.rest.len() == after { Ok(table) } else { Err("the end of a section") }
}

fn read_functions(
    module: &mut Module,
    reader: &mut Reader<'_>,
    mut visit: impl FnMut(&Module, FuncId, &Body),
) -> Decoded<()> {
    let count = reader.count()?;
    module.functions.reserve(count.min(MOST_RESERVED));
    for _ in 0..count {
        let id = module.functions.push(Function::read(reader)?);
        if module.functions[id].body.is_some() {
            visit(module, id, &reader.body);
        }
    }
    Ok(())
}

impl Codec for Ty {
    fn write(&self, out: &mut Vec<u8>) {
        let code = match *self {
            Self::Scalar(scalar) => scalar as u32,
            Self::Buffer => kind::BUFFER,
            Self::Term => kind::TERM,
            Self::Ref(_) => kind::REF,
            Self::Ptr(_) => kind::PTR,
            // No reader accepts this.
            Self::HeldBuffer | Self::Covered => 0,
        };
        code.write(out);
        self.payload().iter().for_each(|payload| payload.write(out));
    }

    #[inline(always)]
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        match u32::read(reader)? {
            kind::BUFFER => Ok(Self::Buffer),
            kind::TERM => Ok(Self::Term),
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

    #[inline(always)]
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
            Self::TailCall(callee) => {
                6u32.write(out);
                callee.write(out);
            }
            Self::TailApply => 7u32.write(out),
        }
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        match u32::read(reader)? {
            1 => Ok(Self::Jump),
            2 => Ok(Self::Branch),
            3 => Keys::read(reader).map(Self::Switch),
            4 => Ok(Self::Return),
            5 => Trap::read(reader).map(Self::Trap),
            6 => FuncId::read(reader).map(Self::TailCall),
            7 => Ok(Self::TailApply),
            _ => Err("a terminator"),
        }
    }
}
