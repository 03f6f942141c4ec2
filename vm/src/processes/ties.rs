//! Links, monitors, exit signals and names. Both ends of a tie are kept under the locks of their slots, so a signal
//! takes effect as it is sent.

use super::run::Run;
use super::table::{Locked, Pid, hint};
use crate::machine::Machine;
use crate::provider::terms::{describe_term, keep, scratch_heap};
use crate::{Error, ErrorKind};
use loomvm_terms::{CopyOptions, Fragment, Heap, Outcome, Term, atoms};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::PoisonError;

#[derive(Default)]
pub(crate) struct Ties {
    links: BTreeSet<Pid>,
    /// By the numbers of their references, as are the next two.
    pub(super) watchers: BTreeMap<u64, Watcher>,
    watched: BTreeMap<u64, Pid>,
    pub(super) timers: BTreeSet<u64>,
    pub(super) name: Option<Term>,
    /// The `{'EXIT', From, Reason}` that it must end for.
    doom: Option<Box<Fragment>>,
}

pub(super) enum Watcher {
    Process {
        pid: Pid,
        /// The pid or the name that it asked for.
        asked: Term,
        /// The process was doomed already, so the reason is `noproc`.
        is_late: bool,
    },
    Native(Box<dyn FnOnce() + Send>),
}

fn exit_message(heap: &mut Heap, from: Pid, reason: Term) -> Outcome<Fragment> {
    let message = heap.tuple(&[atoms::EXIT_SIGNAL, from.term(), reason]);
    Fragment::new(heap, message, CopyOptions { literals: None, refuses_arrays: true })
}

fn down_message(heap: &mut Heap, number: u64, asked: Term, reason: Term) -> Outcome<Fragment> {
    let object = if asked.as_atom().is_some() { heap.tuple(&[asked, atoms::NO_NODE]) } else { asked };
    let reference = heap.reference(number);
    let message = heap.tuple(&[atoms::DOWN, reference, atoms::PROCESS, object, reason]);
    Fragment::new(heap, message, CopyOptions::default())
}

/// What an exit signal does to a process that does not trap it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Force {
    Harmless,
    Fatal,
    /// It cannot be trapped.
    Kill,
}

impl Run {
    /// The process that a pid or a registered name stands for.
    pub(super) fn resolve(&self, target: Term) -> Option<Pid> {
        let named = || self.names.get()?.read().unwrap_or_else(PoisonError::into_inner).get(&target.word()).copied();
        Pid::of(target).or_else(named)
    }

    pub(super) fn is_alive(&self, pid: Pid) -> bool {
        pid.lock_in(self).is_some_and(|locked| !locked.is_doomed())
    }

    /// False if the name is taken, or the process has one or has ended.
    pub(super) fn register(&self, name: Term, pid: Pid) -> bool {
        let mut names = self.names.get_or_init(Default::default).write().unwrap_or_else(PoisonError::into_inner);
        if names.get(&name.word()).is_some_and(|&holder| self.is_alive(holder)) {
            return false;
        }
        let Some(mut locked) = pid.lock_in(self).filter(|locked| !locked.is_doomed()) else { return false };
        let is_free = locked.ties().name.is_none();
        if is_free {
            locked.ties().name = Some(name);
            names.insert(name.word(), pid);
        }
        is_free
    }

    /// Frees a name if `holder` has it.
    pub(super) fn unregister(&self, name: Term, holder: Pid) {
        let Some(names) = self.names.get() else { return };
        let mut names = names.write().unwrap_or_else(PoisonError::into_inner);
        if names.get(&name.word()) == Some(&holder) {
            names.remove(&name.word());
            holder.lock().into_iter().for_each(|mut locked| locked.ties().name = None);
        }
    }

    fn signal(&self, mut locked: Locked, message: Fragment, force: Force) {
        if locked.traps_exits && force != Force::Kill {
            return self.post(locked, message);
        }
        if force == Force::Harmless || locked.is_doomed() {
            return drop((locked, message));
        }
        locked.ties().doom = Some(Box::new(message));
        locked.set_hint(hint::IS_DOOMED, true);
        self.wake(locked);
    }

    /// Unties `pid`, which has ended. With a reason, its links and watchers are told.
    pub(super) fn announce(&self, pid: Pid, ties: Ties, reason: Option<Fragment>) {
        let Ties { links, watchers, watched, timers, name, doom } = ties;
        drop(doom);
        name.into_iter().for_each(|name| self.unregister(name, pid));
        timers.into_iter().for_each(|number| _ = self.cancel_delayed(number));
        for (number, target) in watched {
            target.lock().into_iter().for_each(|mut locked| drop(locked.ties().watchers.remove(&number)));
        }
        // SAFETY: the term is used only to make the messages, before the reason is dropped.
        let (mut heap, term) = (scratch_heap(), reason.as_ref().map(|reason| unsafe { reason.root() }));
        let force = if term == Some(atoms::NORMAL) { Force::Harmless } else { Force::Fatal };
        let exits: Vec<_> =
            links.into_iter().filter_map(|link| Some((link, exit_message(&mut heap, pid, term?).ok()?))).collect();
        let (mut downs, mut natives) = (Vec::new(), Vec::new());
        for (number, watcher) in watchers {
            match watcher {
                Watcher::Native(callback) => natives.push(callback),
                Watcher::Process { pid, asked, is_late } => {
                    let reason = term.map(|term| if is_late { atoms::NOPROC } else { term });
                    downs.extend(
                        reason.and_then(|reason| {
                            Some((pid, number, down_message(&mut heap, number, asked, reason).ok()?))
                        }),
                    );
                }
            }
        }
        drop(reason);
        natives.into_iter().for_each(|callback| callback());
        for (link, message) in exits {
            let Some(mut locked) = link.lock() else { continue };
            if locked.ties().links.remove(&pid) {
                self.signal(locked, message, force);
            }
        }
        for (watcher, number, message) in downs {
            let Some(mut locked) = watcher.lock() else { continue };
            if locked.ties().watched.remove(&number).is_some() {
                self.post(locked, message);
            }
        }
    }
}

impl Machine {
    fn own_slot(&mut self) -> Locked {
        self.member().slot.lock()
    }

    pub(super) fn link(&mut self, other: Pid) -> Outcome<()> {
        let (run, own) = (self.run(), self.member().pid);
        // Its own end comes first, so that the other's exit finds it.
        if other == own || !self.own_slot().ties().links.insert(other) {
            return Ok(());
        }
        if let Some(mut locked) = other.lock_in(run).filter(|locked| !locked.is_doomed()) {
            locked.ties().links.insert(own);
            return Ok(());
        }
        self.own_slot().ties().links.remove(&other);
        if !self.own_slot().traps_exits {
            return Err(self.heap.error(atoms::NOPROC));
        }
        exit_message(&mut self.heap, other, atoms::NOPROC).map(|message| run.post(self.own_slot(), message))
    }

    pub(super) fn unlink(&mut self, other: Pid) {
        let (run, own) = (self.run(), self.member().pid);
        self.own_slot().ties().links.remove(&other);
        other.lock_in(run).into_iter().for_each(|mut locked| _ = locked.ties().links.remove(&own));
    }

    /// `target` is a pid or a name. Gives the reference.
    pub(super) fn monitor(&mut self, target: Term) -> Outcome {
        let (run, pid, (reference, number)) = (self.run(), self.member().pid, self.fresh_reference()?);
        if let Some(other) = run.resolve(target) {
            self.own_slot().ties().watched.insert(number, other);
            if let Some(mut locked) = other.lock_in(run) {
                let is_late = locked.is_doomed();
                locked.ties().watchers.insert(number, Watcher::Process { pid, asked: target, is_late });
                return Ok(reference);
            }
            self.own_slot().ties().watched.remove(&number);
        }
        let message = down_message(&mut self.heap, number, target, atoms::NOPROC)?;
        run.post(self.own_slot(), message);
        Ok(reference)
    }

    /// Whether the monitor was still there.
    pub(super) fn demonitor(&mut self, number: u64) -> bool {
        let Some(other) = self.own_slot().ties().watched.remove(&number) else { return false };
        other.lock().into_iter().for_each(|mut locked| drop(locked.ties().watchers.remove(&number)));
        true
    }

    /// `exit/2`.
    pub(super) fn send_exit(&mut self, to: Pid, reason: Term) -> Outcome<()> {
        let (run, own) = (self.run(), self.member().pid);
        let (reason, force) = match reason {
            atoms::KILL => (atoms::KILLED, Force::Kill),
            atoms::NORMAL if to != own => (reason, Force::Harmless),
            _ => (reason, Force::Fatal),
        };
        let message = exit_message(&mut self.heap, own, reason)?;
        if let Some(locked) = to.lock_in(run) {
            run.signal(locked, message, force);
        }
        self.stop_soon();
        Ok(())
    }

    pub(super) fn trap_exits(&mut self, traps: bool) -> bool {
        std::mem::replace(&mut self.own_slot().traps_exits, traps)
    }

    /// Takes the signal that ends it, and gives the failure for that.
    pub(super) fn meet_doom(&mut self) -> Error {
        let (doom, mut heap) = (self.own_slot().ties().doom.take(), scratch_heap());
        // SAFETY: its parts are only copied and printed, before it is dropped.
        let parts = doom.as_ref().and_then(|doom| unsafe { doom.root() }.as_tuple());
        let &[_, from, reason] = parts.unwrap_or_default() else {
            return Error::new(ErrorKind::ExitSignal, "an exit signal");
        };
        if !self.member().is_root() {
            self.member().exit_reason = Fragment::new(&mut heap, reason, CopyOptions::default()).ok().map(Box::new);
            return Error::new(ErrorKind::ExitSignal, "");
        }
        let [from, text] = [from, reason].map(|term| describe_term(&mut heap, term));
        let error =
            Error::new(ErrorKind::ExitSignal, format_args!("an exit signal from {from} ended the process: {text}"));
        error.with_exit_reason(keep(&mut heap, reason).ok())
    }
}
