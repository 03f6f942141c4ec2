//! Calls of providers that may wait. Each is made two, with a safepoint between: one begins it, and one takes
//! its results.

use super::dirty::Job;
use crate::machine::Machine;
use crate::program::Linked;
use crate::runtime::imports::{Binding, Entry, Waiting};
use crate::runtime::objects;
use crate::{Error, ErrorKind};
use cranelift_entity::PrimaryMap;
use loomvm_abi::{self as abi, FAILED, OK, PENDING, Status};
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_spec::ids::ImportId;
use loomvm_spec::{Op, Signature, Ty};
use smallvec::SmallVec;
use std::sync::Arc;

pub(super) type Slots = SmallVec<[u64; 8]>;

/// Adds the bindings of both halves of each import that may wait.
pub(crate) fn add_halves(imports: &mut PrimaryMap<ImportId, Binding>) {
    for import in imports.keys() {
        if imports[import].waiting().is_some() {
            let Signature { params, results } = imports[import].signature.clone();
            let begin = Binding::of(Signature { params, results: Vec::new() }, Entry::Begin(import), Vec::new());
            let end = Binding::of(Signature { params: Vec::new(), results }, Entry::End, Vec::new());
            imports[import].halves = Some([imports.push(begin), imports.push(end)]);
        }
    }
}

/// Replaces the calls of such imports by their halves.
pub(crate) fn split(linked: &Linked, body: &mut Body) {
    let halves = |inst: &Inst| if let Op::CallImport(import) = inst.op { linked.imports[import].halves } else { None };
    for data in body.blocks.values_mut().filter(|data| data.insts.iter().any(|inst| halves(inst).is_some())) {
        for inst in std::mem::take(&mut data.insts) {
            match halves(&inst) {
                None => data.insts.push(inst),
                Some([begin, end]) => data.insts.extend([
                    Inst::new(Op::CallImport(begin), &inst.args, &[], inst.loc),
                    Inst::new(Op::Poll, &[], &[], inst.loc),
                    Inst::new(Op::CallImport(end), &[], &inst.results, inst.loc),
                ]),
            }
        }
    }
}

/// A call between its halves. Its slots may hold terms, so the heap is not collected meanwhile.
pub(crate) struct Pending {
    import: ImportId,
    stage: Stage,
}

enum Stage {
    /// With the arguments, and room for the results.
    Polling(abi::Task, Slots),
    Dirty(Arc<Job>),
    Returned(Slots),
}

/// What a call was lent, and must keep while its caller may end.
///
/// # Safety
/// `slots` must start with its arguments.
pub(super) unsafe fn lent<'a>(
    binding: &'a Binding,
    slots: &'a [u64],
    is_kind: impl Fn(Ty) -> bool + 'a,
) -> impl Iterator<Item = u64> + 'a {
    binding.signature.params.iter().zip(slots).filter(move |&(&ty, &word)| is_kind(ty) && word != 0).map(|arg| *arg.1)
}

impl Machine {
    #[inline]
    pub(crate) fn has_pending_call(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.call.is_some())
    }

    /// # Safety
    /// `args` must be those of `import`.
    pub(crate) unsafe fn begin_call(&mut self, import: ImportId, args: *const u64) -> Status {
        let binding = &self.linked().imports[import];
        let Signature { params, results } = &binding.signature;
        // SAFETY: passed on from the caller. The slots get room for the results.
        unsafe {
            let mut slots = Slots::from_slice(std::slice::from_raw_parts(args, params.len()));
            slots.resize(params.len() + results.len(), 0);
            let has_company = self.member.as_ref().is_some_and(|member| member.is_async || member.run.children() > 0);
            let stage = match binding.waiting() {
                Some(pool @ (Waiting::DirtyCpu | Waiting::DirtyIo)) if has_company => {
                    Stage::Dirty(Job::start(self, import, slots, pool))
                }
                _ => match (binding.call(self, slots.as_mut_ptr()), self.rare().suspended.take()) {
                    (PENDING, Some(task)) => {
                        self.lend(binding, &slots);
                        Stage::Polling(task, slots)
                    }
                    (OK, None) if self.check_interrupts() == OK => Stage::Returned(slots),
                    (status, task) => return self.refuse_call(binding, &slots, status, task),
                },
            };
            if !matches!(stage, Stage::Returned(_)) {
                self.member();
                self.stop_soon();
            }
            self.rare().call = Some(Pending { import, stage });
        }
        OK
    }

    #[cold]
    unsafe fn refuse_call(
        &mut self,
        binding: &Binding,
        slots: &[u64],
        status: Status,
        task: Option<abi::Task>,
    ) -> Status {
        if status == PENDING || status == OK && task.is_some() {
            self.fail(Error::new(
                ErrorKind::Provider,
                "a provider must leave a task exactly when it gives `LOOM_PENDING`",
            ));
        }
        // SAFETY: the task is not used again, and a call that failed has discarded its own results.
        unsafe {
            task.into_iter().for_each(|task| (task.free)(task.state, self.as_call()));
            if status == OK { binding.discard(self, slots[binding.signature.params.len()..].as_ptr()) } else { FAILED }
        }
    }

    /// Adds a reference to each pointer and buffer argument: the caller's own may end with the first half.
    pub(super) unsafe fn lend(&mut self, binding: &Binding, slots: &[u64]) {
        // SAFETY: each is live for the first half.
        unsafe {
            lent(binding, slots, |ty| ty.is_pointer() || ty.is_buffer())
                .for_each(|word| (*(word as *const abi::Object)).retain())
        };
    }

    pub(super) unsafe fn end_loans(&mut self, binding: &Binding, slots: &[u64], is_kind: impl Fn(Ty) -> bool) {
        // SAFETY: `lend` added these references.
        unsafe { lent(binding, slots, is_kind).for_each(|word| _ = objects::release(self.as_call(), word, false)) };
    }

    /// Whether the call has ended. If it has failed, it is pending no longer.
    pub(super) fn poll_call(&mut self) -> bool {
        let Some(Pending { import, stage }) = self.rare().call.take() else { return true };
        let binding = &self.linked().imports[import];
        let (status, slots) = match stage {
            Stage::Returned(slots) => (OK, slots),
            Stage::Dirty(job) => match job.take_back(self) {
                Some(ended) => ended,
                None => return self.rare().call.replace(Pending { import, stage: Stage::Dirty(job) }).is_some(),
            },
            // SAFETY: the task is the one that this call left, and is polled and freed as the ABI says.
            Stage::Polling(task, mut slots) => unsafe {
                let results = slots.as_mut_ptr().add(binding.signature.params.len());
                let status = (task.poll)(task.state, self.as_call(), self.pid().word(), results);
                if status == PENDING {
                    return self.rare().call.replace(Pending { import, stage: Stage::Polling(task, slots) }).is_some();
                }
                (task.free)(task.state, self.as_call());
                self.end_loans(binding, &slots, |ty| ty.is_pointer() || ty.is_buffer());
                (binding.conclude(self, status | self.failure_status(), results), slots)
            },
        };
        self.rare().has_call_failed = status != OK;
        self.rare().call = (status == OK).then_some(Pending { import, stage: Stage::Returned(slots) });
        true
    }

    /// The second half.
    ///
    /// # Safety
    /// `results` must have room for those of the call.
    pub(crate) unsafe fn end_call(&mut self, results: *mut u64) -> Status {
        let Some(Pending { import, stage: Stage::Returned(slots) }) = self.rare().call.take() else {
            unreachable!("the safepoint has waited for the call")
        };
        let given = &slots[self.linked().imports[import].signature.params.len()..];
        // SAFETY: passed on from the caller.
        unsafe { results.copy_from_nonoverlapping(given.as_ptr(), given.len()) };
        OK
    }

    /// Ends a call whose results nobody will take. A dirty one that still runs stays pending.
    #[cold]
    pub(crate) fn abandon_call(&mut self) {
        let Some(Pending { import, stage }) = self.rare.as_mut().and_then(|rare| rare.call.take()) else { return };
        let binding = &self.linked().imports[import];
        // SAFETY: the task is not used again, nor are the results.
        unsafe {
            match stage {
                Stage::Returned(slots) => _ = binding.discard(self, slots[binding.signature.params.len()..].as_ptr()),
                Stage::Polling(task, slots) => {
                    (task.free)(task.state, self.as_call());
                    self.end_loans(binding, &slots, |ty| ty.is_pointer() || ty.is_buffer());
                }
                Stage::Dirty(job) if job.abandon(self) => {}
                stage => self.rare().call = Some(Pending { import, stage }),
            }
        }
        self.forget_failure();
    }

    /// Blocks until a dirty call that was abandoned has given back what it had of this process.
    pub(crate) fn await_abandoned_call(&mut self) {
        if let Some(Pending { stage: Stage::Dirty(job), .. }) = self.rare.as_ref().and_then(|rare| rare.call.as_ref()) {
            job.wait();
            self.abandon_call();
        }
    }

    /// Leaves to a dirty call that still runs what it has of this process, which holds nothing else.
    pub(crate) fn orphan_call(&mut self) {
        if let Some(Pending { stage: Stage::Dirty(job), .. }) = self.rare.as_mut().and_then(|rare| rare.call.take()) {
            job.orphan(self);
        }
    }
}
