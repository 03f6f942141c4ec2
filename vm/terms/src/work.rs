//! Counts long work, so that it costs reductions, yields, and can be stopped.

use crate::failure::{Continuation, Task};
use crate::{Cause, Heap, Outcome, Term};

/// The steps between two looks at the limits. A step is about one list cell, or one word that is copied.
const SLICE: usize = 1 << 14;

/// What is left of a slice.
pub(crate) struct Steps(usize);

impl Steps {
    #[inline]
    pub fn new() -> Self {
        Self(SLICE)
    }

    /// Takes one step, unless the slice is over.
    #[inline]
    pub fn take(&mut self) -> bool {
        self.0.checked_sub(1).map(|left| self.0 = left).is_some()
    }

    /// Counts steps that were taken at once.
    #[inline]
    pub fn spend(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps);
    }

    /// Takes `steps` in work that cannot yield, and looks at the limits whenever a slice is over.
    #[inline]
    pub fn tick(&mut self, heap: &mut Heap, steps: usize) -> Outcome<()> {
        self.spend(steps);
        if self.0 > 0 {
            return Ok(());
        }
        self.0 = SLICE;
        heap.charge(SLICE + steps);
        heap.poll()
    }

    /// Charges the steps of the last slice.
    #[inline]
    pub fn settle(self, heap: &mut Heap) {
        heap.charge(SLICE - self.0);
    }

    #[inline]
    pub fn slice(heap: &mut Heap, task: &mut impl Task) -> Outcome<Option<Term>> {
        let mut steps = Self::new();
        let result = task(heap, &mut steps);
        steps.settle(heap);
        if let Ok(None) = result { heap.allow(0).map(|()| None) } else { result }
    }
}

/// Runs a task that gives None when its steps run out, and is then called again in a later slice.
#[inline]
pub(crate) fn sliced(
    heap: &mut Heap,
    mut task: impl FnMut(&mut Heap, &mut Steps) -> Outcome<Option<Term>> + Send + 'static,
) -> Outcome {
    Steps::slice(heap, &mut task)?.ok_or_else(|| heap.fail(Cause::Suspended(Continuation(Box::new(task)))))
}

/// In a task: the value of a part of it that has finished. Otherwise the task yields.
macro_rules! ready {
    ($part:expr) => {
        match $part? {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}
pub(crate) use ready;
