//! One table of record declarations for the OS process. Equal declarations are one type.

use crate::{Atom, AtomQuota, Term};
use hashbrown::HashMap;
use loomvm_spec::term::{ATOM_SHIFT, RECORD_TYPE_TAG};
use std::sync::{LazyLock, Mutex, PoisonError};

/// Each is a name, then the names of the fields.
static DECLARATIONS: boxcar::Vec<&'static [Atom]> = boxcar::Vec::new();
static BY_NAMES: LazyLock<Mutex<HashMap<&'static [Atom], RecordType>>> = LazyLock::new(Mutex::default);

/// A record's name and the names of its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordType(pub(crate) usize);

impl RecordType {
    /// The type with these names. None if it is new and the quota is used up.
    pub fn intern(name: &str, fields: impl IntoIterator<Item: AsRef<str>>, quota: &AtomQuota) -> Option<Self> {
        let fields = fields.into_iter().map(|field| Atom::intern(field.as_ref(), quota));
        let names: Vec<_> = [Atom::intern(name, quota)].into_iter().chain(fields).collect::<Option<_>>()?;
        let mut by_names = BY_NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        by_names.get(&names[..]).copied().or_else(|| {
            quota.take(names.len())?;
            let names = &*names.leak();
            let ty = Self(DECLARATIONS.push(names));
            by_names.insert(names, ty);
            Some(ty)
        })
    }

    /// The type of a [`word`](Self::word).
    #[inline]
    pub const fn from_word(word: u64) -> Self {
        Self((word >> ATOM_SHIFT) as usize)
    }

    /// The word after a record's header.
    #[inline]
    pub const fn word(self) -> u64 {
        (self.0 as u64) << ATOM_SHIFT | RECORD_TYPE_TAG
    }

    pub(crate) const fn term(self) -> Term {
        Term::immediate(self.word())
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        DECLARATIONS[self.0][0].text()
    }

    /// The names of its fields.
    pub fn fields(self) -> impl ExactSizeIterator<Item = &'static str> + DoubleEndedIterator {
        DECLARATIONS[self.0][1..].iter().map(|field| field.text())
    }

    /// The name of the field at `index`.
    pub(crate) fn field(self, index: usize) -> &'static str {
        DECLARATIONS[self.0][index + 1].text()
    }
}
