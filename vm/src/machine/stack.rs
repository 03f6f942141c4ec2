//! A process's stack, which starts small and grows by moving.

use super::{Limits, Machine};
use crate::{Error, ErrorKind};
use loomvm_spec::frame::SLOT_BYTES;

/// Small, since a million processes may each have one.
const FIRST_SLOTS: usize = 15;
/// A process that is not running keeps a stack of up to this size.
const MOST_IDLE_SLOTS: usize = 1 << 17;

pub(super) struct Stack {
    /// Frames live in its spare capacity, and its length stays zero between moves.
    slots: Vec<std::mem::MaybeUninit<u64>>,
    most_slots: usize,
}

impl Stack {
    pub fn new(limits: &Limits) -> Self {
        Self { slots: Vec::new(), most_slots: limits.max_stack / SLOT_BYTES }
    }

    pub fn limit(&self) -> usize {
        self.most_slots * SLOT_BYTES
    }
}

impl Machine {
    #[inline]
    pub fn stack_base(&mut self) -> *mut u64 {
        self.stack.slots.as_mut_ptr().cast()
    }

    /// Puts the context's frame at the bottom of the stack, with room for `extent` slots.
    #[inline]
    pub fn first_frame(&mut self, extent: usize) -> Result<*mut u64, Error> {
        self.context.frame = self.stack_base();
        if extent > self.stack.slots.capacity() {
            self.grow(extent)?;
        }
        Ok(self.context.frame)
    }

    /// Makes room for `extent` slots from the context's frame on. The stack may move.
    #[inline]
    pub(super) fn reserve(&mut self, extent: usize) -> Result<(), Error> {
        if extent <= self.room() { Ok(()) } else { self.grow(extent) }
    }

    /// How many slots there are from the context's frame on.
    #[inline]
    pub(super) fn room(&self) -> usize {
        (self.context.stack_end as usize - self.context.frame as usize) / SLOT_BYTES
    }

    #[cold]
    fn grow(&mut self, extent: usize) -> Result<(), Error> {
        let frame = (self.context.frame as usize - self.stack_base() as usize) / SLOT_BYTES;
        let Stack { slots, most_slots } = &mut self.stack;
        let (old, needed) = (slots.capacity(), frame + extent);
        if needed > *most_slots {
            let limit = *most_slots * SLOT_BYTES;
            return Err(Error::new(
                ErrorKind::StackLimit,
                format_args!("stack limit: the calls need more than {limit} bytes of stack"),
            ));
        }
        // Room that may never be used takes at most half of the memory that is left.
        let affordable = old + self.memory.available() / SLOT_BYTES / 2;
        let new = (old * 2).max(FIRST_SLOTS).min(*most_slots).min(affordable).max(needed);
        self.memory.charge((new - old) * SLOT_BYTES, "the stack", |_| {
            // SAFETY: the slots need no initialization. With this length, a move keeps them all.
            unsafe { slots.set_len(old) };
            let grown = slots.try_reserve_exact(new - old).ok();
            slots.clear();
            grown
        })?;
        self.point_at(frame);
        Ok(())
    }

    /// Gives back a stack that a deep call left large. It must hold no frame and no result.
    #[inline]
    pub fn trim_stack(&mut self) {
        if self.stack.slots.capacity() > MOST_IDLE_SLOTS {
            self.free_stack();
        }
    }

    #[cold]
    pub(super) fn free_stack(&mut self) {
        self.memory.refund(std::mem::take(&mut self.stack.slots).capacity() * SLOT_BYTES);
        self.point_at(0);
    }

    pub(super) fn point_at(&mut self, frame: usize) {
        self.context.frame = self.stack_base().wrapping_add(frame);
        self.context.stack_end = self.stack_base().wrapping_add(self.stack.slots.capacity());
    }
}
