//! Reads and checks a provider's C tables.

use super::Signature;
use crate::runtime::imports::{Entry, Waiting};
use crate::{Error, ErrorKind, Provider};
use hashbrown::{HashMap, HashSet};
use loomvm_abi::{self as abi, ABI_MAJOR, ABI_MINOR, Field, FunctionDescriptor, Str, TypeDescriptor};
use std::mem::{MaybeUninit, offset_of};

/// More rows than this in one table are taken for a sign of a broken provider.
const MOST_ROWS: usize = 1 << 20;

/// What a provider offers.
pub struct Interface {
    /// What `import("namespace", ...)` names.
    pub namespace: String,
    /// Its documentation.
    pub doc: String,
    /// Its types.
    pub types: Vec<PayloadType>,
    /// Its functions.
    pub exports: Vec<Export>,
    /// Where it came from, for messages.
    pub(crate) origin: String,
    /// The address by which the provider names itself.
    pub(super) address: usize,
    /// A copy of its entry, in which fields that it does not have are null.
    pub(super) tables: abi::Provider,
    /// What an adapter has in place of the `load` hook.
    pub(super) prepare: Option<super::adapter::Prepare>,
    positions: HashMap<(String, usize), usize>,
}

// SAFETY: the raw pointers name tables and code that the ABI keeps valid and unchanged for good.
unsafe impl Send for Interface {}
// SAFETY: as for `Send`.
unsafe impl Sync for Interface {}

/// A type of a provider.
pub struct PayloadType {
    /// The name within the namespace.
    pub name: String,
    /// Its documentation.
    pub doc: String,
    /// The address of its row, which each of its objects holds.
    pub(crate) descriptor: usize,
}

/// A function of a provider.
pub struct Export {
    /// The name within the namespace.
    pub name: String,
    /// Its documentation.
    pub doc: String,
    /// What it takes and gives.
    pub signature: Signature,
    /// One for each parameter; any may be empty.
    pub param_names: Vec<String>,
    /// The ABI's `FLAG_` constants.
    pub flags: u32,
    pub(crate) entry: Entry,
}

impl Export {
    /// Whether calling it has no observable effect.
    pub fn is_pure(&self) -> bool {
        self.flags & abi::FLAG_PURE != 0
    }
}

impl Interface {
    /// What a provider that is linked into the host offers.
    pub fn of(provider: &Provider) -> Result<Self, Error> {
        // SAFETY: a `Provider` has tables that follow the ABI.
        unsafe { Self::read(provider.tables(), format!("the built-in provider {:?}", provider.namespace())) }
    }

    /// The first function of this name.
    pub fn export(&self, name: &str) -> Option<&Export> {
        self.exports.iter().find(|export| export.name == name)
    }

    /// The function of this name that has `arity` parameters.
    pub fn overload(&self, name: &str, arity: usize) -> Option<&Export> {
        self.positions.get(&(name.to_owned(), arity)).map(|&position| &self.exports[position])
    }

    /// # Safety
    /// `provider` must point at its two version numbers, and if those are supported, at tables whose
    /// pointers are null or valid.
    pub(crate) unsafe fn read(provider: *const abi::Provider, origin: String) -> Result<Self, Error> {
        // SAFETY: passed on from the caller.
        unsafe { Self::read_tables(provider) }
            .map(|interface| Self { origin: origin.clone(), ..interface })
            .map_err(|cause| Error::new(ErrorKind::Registration, format_args!("cannot use {origin}: {cause}")))
    }

    unsafe fn read_tables(provider: *const abi::Provider) -> Result<Self, String> {
        // SAFETY: every version starts with these fields.
        let (major, minor) = unsafe { ((*provider).abi_major, (*provider).abi_minor) };
        if major != ABI_MAJOR || minor > ABI_MINOR {
            return Err(format!(
                "it is built for provider ABI {major}.{minor}, but this loomvm has ABI {ABI_MAJOR}.{ABI_MINOR}"
            ));
        }
        // SAFETY: the version is supported, so the caller vouches for the tables. All of their types
        // are valid when zeroed, except for the finalizer, which is tested before it is read as one.
        unsafe {
            let tables =
                rows(provider, 1, (*provider).size, offset_of!(abi::Provider, load))?.remove(0).1.assume_init();
            let namespace = name(tables.namespace).map_err(|cause| format!("its namespace {cause}"))?;
            let mut types = Vec::new();
            for (descriptor, row) in
                rows(tables.types, tables.type_count, tables.type_size, offset_of!(TypeDescriptor, doc))?
            {
                if row.as_ptr().cast::<usize>().read() == 0 {
                    return Err("a type has no finalizer".to_owned());
                }
                let row = row.assume_init();
                types.push(PayloadType {
                    name: name(row.name).map_err(|cause| format!("a type's name {cause}"))?,
                    doc: text(row.doc)?,
                    descriptor,
                });
            }
            let functions = rows(
                tables.functions,
                tables.function_count,
                tables.function_size,
                offset_of!(FunctionDescriptor, direct),
            )?;
            let exports = functions
                .into_iter()
                .map(|(_, row)| read_export(&row.assume_init(), tables.field_size))
                .collect::<Result<Vec<_>, _>>()?;
            let (doc, address) = (text(tables.doc)?, provider as usize);
            Self { doc, types, address, tables, ..Self::of_exports(namespace, exports) }.checked()
        }
    }

    /// One with no types and no hooks.
    pub(super) fn of_exports(namespace: String, exports: Vec<Export>) -> Self {
        let key = |export: &Export| (export.name.clone(), export.signature.params.len());
        let positions = exports.iter().map(key).zip(0..).collect();
        // SAFETY: it has only numbers, raw pointers and optional hooks.
        let tables = unsafe { std::mem::zeroed() };
        let (doc, origin) = Default::default();
        Self { namespace, doc, types: Vec::new(), exports, origin, address: 0, tables, prepare: None, positions }
    }

    pub(super) fn checked(self) -> Result<Self, String> {
        let mut type_names = HashSet::new();
        if let Some(ty) = self.types.iter().find(|ty| !type_names.insert(ty.name.as_str())) {
            return Err(format!("it has two types named {:?}", ty.name));
        }
        for (position, export) in self.exports.iter().enumerate() {
            if self.positions[&(export.name.clone(), export.signature.params.len())] != position {
                return Err(format!("it has two functions named {:?}, with as many parameters", export.name));
            }
            for ty in export.signature.params.iter().chain(&export.signature.results) {
                if let Some(payload) = ty.payload()
                    && payload.namespace == self.namespace
                    && !type_names.contains(payload.name.as_str())
                {
                    return Err(format!("its function {:?} uses {ty}, a type that it does not have", export.name));
                }
            }
        }
        drop(type_names);
        Ok(self)
    }
}

/// # Safety
/// The pointers of `row` must be null or valid.
unsafe fn read_export(row: &FunctionDescriptor, field_size: u32) -> Result<Export, String> {
    // SAFETY: passed on from the caller; a zeroed field is valid.
    unsafe {
        let name = name(row.name).map_err(|cause| format!("a function's name {cause}"))?;
        let in_function = |cause: String| format!("its function {name:?}: {cause}");
        let fields = |first: *const Field, count: usize| -> Result<Vec<Field>, String> {
            Ok(rows(first, count, field_size, offset_of!(Field, name))?
                .into_iter()
                .map(|(_, field)| field.assume_init())
                .collect())
        };
        let params = fields(row.params, row.param_count).map_err(in_function)?;
        let results = fields(row.results, row.result_count).map_err(in_function)?;
        let uniform = row.uniform.ok_or_else(|| in_function("it has no uniform entry".to_owned()))?;
        Ok(Export {
            doc: text(row.doc).map_err(in_function)?,
            signature: Signature::read(&params, &results).map_err(in_function)?,
            param_names: params.iter().map(|param| text(param.name)).collect::<Result<_, _>>().map_err(in_function)?,
            flags: row.flags,
            entry: Entry::Native { uniform, direct: row.direct, waiting: waiting(row.flags) },
            name,
        })
    }
}

pub(super) fn waiting(flags: u32) -> Option<Waiting> {
    let ways = [
        (abi::FLAG_MAY_YIELD, Waiting::Yields),
        (abi::FLAG_DIRTY_IO, Waiting::DirtyIo),
        (abi::FLAG_DIRTY_CPU, Waiting::DirtyCpu),
    ];
    ways.into_iter().find(|way| flags & way.0 != 0).map(|way| way.1)
}

/// The address and a copy of each row of a table whose rows take `size` bytes in the provider.
/// Fields that the provider does not have are zero, but it must have the first `required` bytes.
///
/// # Safety
/// `first` must be null, or point at that many rows.
unsafe fn rows<T>(
    first: *const T,
    count: usize,
    size: u32,
    required: usize,
) -> Result<Vec<(usize, MaybeUninit<T>)>, String> {
    let (size, table) = (size as usize, std::any::type_name::<T>().rsplit("::").next().unwrap_or_default());
    if count > 0 && (first.is_null() || count > MOST_ROWS) {
        return Err(format!("its table of {count} `{table}` rows is null or too long"));
    }
    if count > 0 && (size < required || !size.is_multiple_of(align_of::<T>())) {
        return Err(format!("it gives {size} bytes as the size of a `{table}`, which has {} here", size_of::<T>()));
    }
    let copy = |index: usize| {
        let mut row = MaybeUninit::<T>::zeroed();
        // SAFETY: the caller vouches for the source, and neither row is overrun.
        unsafe {
            let source = first.cast::<u8>().add(index * size);
            source.copy_to_nonoverlapping(row.as_mut_ptr().cast(), size.min(size_of::<T>()));
            (source as usize, row)
        }
    };
    Ok((0..count).map(copy).collect())
}

/// # Safety
/// `raw` must be valid.
pub(super) unsafe fn text(raw: Str) -> Result<String, String> {
    // SAFETY: passed on from the caller.
    str::from_utf8(unsafe { raw.bytes() }).map(str::to_owned).map_err(|_| "is not UTF-8".to_owned())
}

/// # Safety
/// `raw` must be valid.
unsafe fn name(raw: Str) -> Result<String, String> {
    // SAFETY: passed on from the caller.
    let name = unsafe { text(raw) }?;
    if name.is_empty() || name.contains('\0') { Err("is empty or contains NUL".to_owned()) } else { Ok(name) }
}
