//! What a heap needs from whoever runs it.

use crate::{AtomQuota, Heap};
use loomvm_abi::Object;
use std::io::Write;
use std::sync::Arc;

/// The quota and the hooks of many heaps. A hook is given the address of the heap that calls it, from
/// which it may find the process around that.
#[derive(Clone)]
pub struct Environment {
    /// What new atoms are charged to.
    pub atoms: Arc<AtomQuota>,
    /// Asked now and then during long work, which fails as [`Cause::Interrupted`](crate::Cause) if
    /// this gives true. It may use [`Heap::take_work`].
    pub must_stop: unsafe fn(*mut Heap) -> bool,
    /// Finalizes an object whose last reference a term held. The heap is null if that term was in a
    /// [`Fragment`](crate::Fragment). It must not use the heap.
    pub finalize: unsafe fn(*mut Heap, *mut Object),
    /// Writes to the standard output. If it gives false, the built-in fails as interrupted.
    pub write: unsafe fn(*mut Heap, &[u8]) -> bool,
}

impl Environment {
    /// An environment for heaps outside any process, whose work nothing stops. Output shares the
    /// buffer of [`std::io::stdout`] with all else in the executable, which keeps it in order.
    pub fn detached(atoms: Arc<AtomQuota>, finalize: unsafe fn(*mut Heap, *mut Object)) -> Self {
        Self { atoms, must_stop: |_| false, finalize, write: |_, text| std::io::stdout().write_all(text).is_ok() }
    }
}
