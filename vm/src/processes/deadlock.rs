//! Says where each process of a deadlocked run waits.

use super::run::{Crowd, Run};
use super::table::{self, Pid, Sleeper};
use crate::{Error, ErrorKind, StackFrame};
use std::collections::BTreeMap;
use std::fmt::Write;

/// How many processes are named for each place.
const MOST_NAMED: usize = 8;

/// The root's own stack is added when it fails.
#[cold]
pub(super) fn report(run: &Run) -> Error {
    let mut places = BTreeMap::<(String, u32, u32, String), (Vec<String>, usize)>::new();
    let mut slots = run.crowd.get().map(Crowd::slots).unwrap_or_default();
    slots.sort_unstable();
    for index in slots {
        let mut locked = table::slot(index).lock();
        let (pid, name) = (locked.pid(index), locked.ties.as_ref().and_then(|ties| ties.name?.as_atom()));
        let place = match &mut locked.sleeper {
            Some(Sleeper::Task(task)) => task.machine().whereabouts(),
            Some(Sleeper::Dormant(dormant)) => dormant.whereabouts(),
            _ => None,
        };
        let Some(StackFrame { function, file, line, column }) = place else { continue };
        let (named, count) = places.entry((file, line, column, function)).or_default();
        *count += 1;
        if named.len() < MOST_NAMED {
            named.push(name.map_or_else(|| pid.to_string(), |name| format!("{pid} ({})", name.text())));
        }
    }
    let mut message = "deadlock: every process waits for a message, and nothing is left that could send one".to_owned();
    for ((file, line, column, function), (named, count)) in places {
        let more = if count > named.len() { format!(" and {} more", count - named.len()) } else { String::new() };
        let verb = if count == 1 { "waits" } else { "wait" };
        let _ = write!(message, "\n{}{more} {verb}\n  in @{function} at {file}:{line}:{column}", named.join(", "));
    }
    let root: Pid = run.root;
    Error::new(ErrorKind::Deadlock, format_args!("{message}\n{root}, the entry process, waits"))
}
