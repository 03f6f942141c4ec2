//! The references that terms hold to objects and to the bytes of binaries.

use super::{Heap, WANTS_COLLECTION};
use crate::Term;
use crate::bits::{STORAGE_WORD, Storage};
use crate::term::has_kind;
use loomvm_abi::Object;
use loomvm_spec::term::{BOXED_TAG, Kind, PRIMARY_MASK};
use std::sync::Arc;

/// What an object counts toward the next collection. Its real cost is unknown, and may be a scarce handle.
const OBJECT_PRESSURE: usize = 4096;

/// One reference.
#[derive(Clone, Copy)]
pub(crate) enum Resource {
    Object(*mut Object),
    Bytes(*const Storage),
}

impl Resource {
    /// The reference that a boxed term holds.
    ///
    /// # Safety
    /// `term` must be the address of a header.
    #[inline]
    pub unsafe fn of(term: *const u64) -> Option<Self> {
        // SAFETY: passed on from the caller.
        unsafe {
            let object = has_kind(*term, Kind::Object).then(|| Self::Object(*term.add(1) as *mut Object));
            object.or_else(|| {
                has_kind(*term, Kind::SharedBinary).then(|| Self::Bytes(*term.add(STORAGE_WORD) as *const _))
            })
        }
    }

    /// # Safety
    /// The reference must be held.
    pub unsafe fn retain(self) {
        // SAFETY: passed on from the caller.
        unsafe {
            match self {
                Self::Object(object) => (*object).retain(),
                Self::Bytes(storage) => Arc::increment_strong_count(storage),
            }
        }
    }

    /// # Safety
    /// The reference must be held, and is not used again. `finalize` must be sound for `heap`.
    pub unsafe fn release(self, finalize: unsafe fn(*mut Heap, *mut Object), heap: *mut Heap) {
        // SAFETY: passed on from the caller.
        unsafe {
            match self {
                Self::Object(object) if (*object).release() => finalize(heap, object),
                Self::Object(_) => {}
                Self::Bytes(storage) => Arc::decrement_strong_count(storage),
            }
        }
    }
}

/// What some references cost.
#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    /// Toward the budget.
    pub bytes: usize,
    /// Toward the next collection.
    pub pressure: usize,
}

/// The terms of a heap that hold a reference.
#[derive(Default)]
pub(super) struct OffHeap {
    /// The address of each and its reference, the old ones first.
    holders: Vec<(*mut u64, Resource)>,
    old_count: usize,
    pub old: Weight,
    young_pressure: usize,
}

/// # Safety
/// The reference must be held.
unsafe fn weight(resource: Resource) -> Weight {
    match resource {
        Resource::Object(_) => Weight { bytes: 0, pressure: OBJECT_PRESSURE },
        // SAFETY: passed on from the caller.
        Resource::Bytes(storage) => unsafe { Weight { bytes: (*storage).cost(), pressure: (*storage).cost() } },
    }
}

impl OffHeap {
    /// Follows the holders that were copied, and gives the references of the others.
    ///
    /// # Safety
    /// The young space must just have been evacuated, and if `is_major` the old too. Neither is freed yet.
    pub unsafe fn sweep(&mut self, is_major: bool) -> Vec<Resource> {
        if is_major {
            (self.old_count, self.old) = (0, Weight::default());
        }
        let old = &mut self.old;
        // SAFETY: a holder's first word is its header, or else its new word.
        let is_dead = |(term, resource): &mut (*mut u64, Resource)| unsafe {
            let is_dead = **term & PRIMARY_MASK == 0;
            if !is_dead {
                let Weight { bytes, pressure } = weight(*resource);
                (*term, old.bytes, old.pressure) =
                    ((**term - BOXED_TAG) as *mut u64, old.bytes + bytes, old.pressure + pressure);
            }
            is_dead
        };
        let dead = self.holders.extract_if(self.old_count.., is_dead).map(|(_, resource)| resource).collect();
        (self.old_count, self.young_pressure) = (self.holders.len(), 0);
        dead
    }

    pub fn into_resources(self) -> impl Iterator<Item = Resource> {
        self.holders.into_iter().map(|(_, resource)| resource)
    }
}

impl Heap {
    /// Has the reference of a new term released when that dies.
    ///
    /// # Safety
    /// `term` must be a young term that holds `resource`, and is tracked once.
    pub(crate) unsafe fn track(&mut self, term: *mut u64, resource: Resource) {
        // SAFETY: passed on from the caller.
        let Weight { bytes, pressure } = unsafe { weight(resource) };
        self.used += bytes;
        let (budget, mature) = (self.budget, self.mature());
        mature.off_heap.holders.push((term, resource));
        mature.off_heap.young_pressure += pressure;
        if mature.off_heap.young_pressure > mature.sizing.pressure_limit(budget) || self.used > budget {
            self.attention |= WANTS_COLLECTION;
        }
    }

    /// A term for a provider's object.
    ///
    /// # Safety
    /// The caller gives up one reference to `object`.
    pub unsafe fn object(&mut self, object: *mut Object) -> Term {
        let term = self.boxed_words(Kind::Object, [object as u64]);
        // SAFETY: the term has the caller's reference.
        unsafe { self.track(term.address(), Resource::Object(object)) };
        term
    }
}
