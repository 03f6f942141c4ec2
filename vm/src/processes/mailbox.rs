//! Sending and receiving.

use super::table::{Pid, Sleeper, Wait, hint};
use super::timers;
use crate::machine::Machine;
use loomvm_spec::term::{NO_DEADLINE, TIMED_OUT};
use loomvm_terms::{CopyOptions, Fragment, Outcome, Roots, Term, View, atoms};
use std::collections::VecDeque;
use thin_vec::ThinVec;

/// How many of its latest references a process remembers the age of.
const MOST_MARKS: usize = 8;
/// A sender that finds this many messages unread ends its turn, so that their receiver can catch up.
const FLOOD: usize = 256;
/// An empty queue keeps room for this many messages.
const KEPT_ROOM: usize = 1024;

/// The messages that are in a process's heap, in order.
#[derive(Default)]
pub(super) struct Mailbox {
    /// Each has a number, and those rise.
    queue: VecDeque<(i64, Term)>,
    last: i64,
    /// The last when the heap was collected. Those up to it are old.
    last_old: i64,
    /// References, each with the last message that is older.
    marks: ThinVec<(u64, i64)>,
}

impl Mailbox {
    #[inline]
    fn push(&mut self, message: Term) {
        self.last += 1;
        self.queue.push_back((self.last, message));
    }

    /// Where the first message after `number` is.
    #[inline]
    fn position_after(&self, number: i64) -> usize {
        let Some(&(first, _)) = self.queue.front().filter(|first| first.0 <= number) else { return 0 };
        // Right unless messages were taken from the middle.
        let guess = (number - first) as usize;
        if self.queue.get(guess).is_some_and(|message| message.0 == number) {
            return guess + 1;
        }
        self.queue.partition_point(|message| message.0 <= number)
    }

    #[inline]
    fn position_of(&self, number: i64) -> Option<usize> {
        let position = self.position_after(number.saturating_sub(1));
        self.queue.get(position).filter(|message| message.0 == number).map(|_| position)
    }

    /// The last message that cannot contain `awaited`.
    fn last_without(&self, awaited: Term) -> i64 {
        let parts = awaited.as_tuple().unwrap_or(std::slice::from_ref(&awaited));
        let is_part = |number: u64| parts.iter().take(MOST_MARKS).any(|&part| reference(part) == Some(number));
        self.marks.iter().rev().find(|mark| is_part(mark.0)).map_or(0, |mark| mark.1)
    }

    pub fn keep_terms(&mut self, roots: &mut Roots<'_>, is_minor: bool) {
        let first = if is_minor { self.position_after(self.last_old) } else { 0 };
        self.queue.range_mut(first..).for_each(|message| roots.keep(&mut message.1));
        self.last_old = self.last;
    }

    pub fn bytes(&self) -> usize {
        self.queue.capacity() * size_of::<(i64, Term)>()
    }

    /// Removes the last message that is `{_, reference, _, _, _}`.
    pub fn flush(&mut self, number: u64) {
        let is_down =
            |message: Term| matches!(message.as_tuple(), Some(&[_, tag, _, _, _]) if reference(tag) == Some(number));
        let older = self.marks.iter().find(|mark| mark.0 == number).map_or(0, |mark| self.position_after(mark.1));
        if let Some(position) = self.queue.range(older..).rposition(|message| is_down(message.1)) {
            self.queue.remove(older + position);
        }
    }
}

pub(super) fn reference(term: Term) -> Option<u64> {
    if let View::Reference(number) = term.view() { Some(number) } else { None }
}

impl Machine {
    /// Moves the inbox into the heap.
    #[inline]
    pub(super) fn fetch_mail(&mut self) -> Outcome<()> {
        let slot = self.member().slot;
        if !slot.hints(hint::HAS_MAIL) {
            return Ok(());
        }
        let (run, inbox) = (self.run(), slot.lock().take_inbox());
        inbox.iter().for_each(|message| run.charge(message, -1));
        self.context.reductions -= inbox.len() as i64;
        inbox
            .into_iter()
            .try_for_each(|message| message.copy_into(&mut self.heap).map(|copy| self.member().mailbox.push(copy)))
    }

    pub(crate) fn deadline_in(&mut self, millis: i64) -> Outcome<i64> {
        match millis {
            ..0 => Err(self.heap.error(atoms::TIMEOUT_VALUE)),
            0 => Ok(0),
            _ => Ok(timers::after(millis)),
        }
    }

    /// See [`TermOp::NextMessage`](loomvm_spec::term::TermOp::NextMessage).
    #[inline]
    pub(crate) fn next_message(&mut self, after: i64, deadline: i64, awaited: Term) -> Outcome<i64> {
        self.turn.has_fetched_late &= after != 0;
        let mailbox = &self.member().mailbox;
        let skipped = if after > 0 || mailbox.marks.is_empty() { after } else { mailbox.last_without(awaited) };
        let position = mailbox.position_after(skipped);
        if let Some(message) = mailbox.queue.get(position) {
            return Ok(message.0);
        }
        let now = if deadline == NO_DEADLINE || deadline == 0 { 0 } else { timers::now() };
        // Messages that keep coming and are all refused must not put the timeout off.
        if now < deadline || !self.turn.has_fetched_late {
            // A root that is alone may have been idle while a message became due.
            if !self.has_spawned() {
                timers::fire_due();
            }
            self.turn.has_fetched_late = now >= deadline;
            self.fetch_mail()?;
        }
        let member = self.member();
        if let Some(message) = member.mailbox.queue.get(position) {
            return Ok(message.0);
        }
        if now >= deadline {
            return Ok(TIMED_OUT);
        }
        member.wait = Some(if deadline == NO_DEADLINE { Wait::Message } else { Wait::MessageOrAlarm });
        if deadline != NO_DEADLINE {
            member.set_alarm(deadline, now);
        }
        self.heap.note_wait();
        self.stop_soon();
        Ok(0)
    }

    #[inline]
    pub(crate) fn peek_message(&mut self, number: i64) -> Term {
        let mailbox = &self.member().mailbox;
        mailbox.position_of(number).map_or(atoms::UNDEFINED, |position| mailbox.queue[position].1)
    }

    /// Raises `badarg` if a receive within `accept` has taken it.
    #[inline]
    pub(crate) fn take_message(&mut self, number: i64) -> Outcome {
        let mailbox = &mut self.member().mailbox;
        let taken = match mailbox.position_of(number) {
            Some(0) => mailbox.queue.pop_front(),
            position => position.and_then(|position| mailbox.queue.remove(position)),
        };
        if mailbox.queue.capacity() > KEPT_ROOM && mailbox.queue.is_empty() {
            mailbox.queue.shrink_to(KEPT_ROOM);
        }
        self.heap.need(taken.map(|message| message.1))
    }

    /// A reference that no message which has arrived can contain, and its number.
    pub(super) fn fresh_reference(&mut self) -> Outcome<(Term, u64)> {
        let made = self.heap.new_reference();
        let number = reference(made).unwrap_or_default();
        if self.member.is_some() {
            self.fetch_mail()?;
            let mailbox = &mut self.member().mailbox;
            if mailbox.queue.is_empty() || mailbox.marks.len() == MOST_MARKS {
                mailbox.marks.drain(..if mailbox.queue.is_empty() { mailbox.marks.len() } else { 1 });
            }
            if !mailbox.queue.is_empty() {
                mailbox.marks.push((number, mailbox.last));
            }
        }
        Ok((made, number))
    }

    /// A copy for another process of the run.
    pub(super) fn pack(&mut self, term: Term) -> Outcome<Fragment> {
        let literals = Some(&self.program.linked().terms().area);
        Fragment::new(&mut self.heap, term, CopyOptions { literals, refuses_arrays: true })
    }

    /// A message to a process that has ended is dropped.
    #[inline]
    pub(super) fn send(&mut self, to: Pid, message: Term) -> Outcome<()> {
        let run = self.run();
        let locked = to.slot().filter(|slot| slot.hints(hint::IS_ASLEEP)).and_then(|_| to.lock_in(run));
        let takes_mail =
            |sleeper: &Option<Sleeper>, wait| wait != Wait::Provider && !matches!(sleeper, Some(Sleeper::Host));
        let sleeper = locked
            .filter(|locked| takes_mail(&locked.sleeper, locked.wait))
            .and_then(|mut locked| locked.take_sleeper());
        let Some((mut task, wait)) = sleeper.and_then(|(sleeper, wait)| Some((sleeper.into_task()?, wait))) else {
            return self.send_packed(to, message);
        };
        // Its inbox was empty, and nobody else can touch its heap.
        let receiver = task.machine();
        let copy = receiver.heap.copy_small(message, &self.program.linked().terms().area);
        let is_delivered = copy.map(|copy| receiver.member().mailbox.push(copy)).is_some();
        let sent = if is_delivered { Ok(()) } else { self.send_packed(to, message) };
        run.resume(Sleeper::Task(task), wait);
        sent
    }

    fn send_packed(&mut self, to: Pid, message: Term) -> Outcome<()> {
        let (run, message) = (self.run(), self.pack(message)?);
        let Some(locked) = to.lock_in(run) else { return Ok(()) };
        let is_flooding = locked.inbox.len() >= FLOOD;
        run.post(locked, message);
        if is_flooding {
            self.turn.gives_way = true;
            self.stop_soon();
        }
        Ok(())
    }
}
