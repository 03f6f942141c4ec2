//! One table of atoms for the OS process. It only grows, so reading an atom's text takes no lock.

use crate::{Cause, Heap, Outcome, Term};
use hashbrown::HashMap;
use loomvm_spec::term::external::MOST_ATOM_CHARS;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, PoisonError, RwLock};

macro_rules! known_atoms {
    ($($name:ident $text:literal)*) => {
        const KNOWN: &[&str] = &[$($text),*];

        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }

        /// The atoms that the runtime itself uses. They cost no quota.
        #[allow(missing_docs)]
        pub mod atoms {
            $(pub const $name: crate::Term = super::Atom(super::Known::$name as u32).term();)*
        }
    };
}

// The layout fixes the first five.
known_atoms! {
    FALSE "false" TRUE "true" UNDEFINED "undefined" OK "ok" ERROR "error" EXIT "exit" THROW "throw"
    BADARG "badarg" BADARITH "badarith" BADMAP "badmap" BADKEY "badkey" BADFUN "badfun" BADARITY "badarity"
    BADRECORD "badrecord" SYSTEM_LIMIT "system_limit" FUNCTION_CLAUSE "function_clause" OUT_OF_BOUNDS "out_of_bounds"
    UNREACHABLE "unreachable" PROVIDER_ERROR "provider_error" FILE "file" LINE "line" INCOMPLETE "incomplete"
    UNDEF "undef" NORMAL "normal" KILL "kill" KILLED "killed" NOPROC "noproc" NOCATCH "nocatch" EXIT_SIGNAL "EXIT"
    DOWN "DOWN" PROCESS "process" TRAP_EXIT "trap_exit" FLUSH "flush" INFO "info" TIMEOUT_VALUE "timeout_value"
    PROVIDER_PANIC "provider_panic" NO_NODE "nonode@nohost"
}

/// The atoms after the known ones.
static TEXTS: boxcar::Vec<&'static str> = boxcar::Vec::new();
static BY_TEXT: LazyLock<RwLock<HashMap<&'static str, Atom>>> =
    LazyLock::new(|| RwLock::new(KNOWN.iter().copied().zip((0..).map(Atom)).collect()));

/// How many more atoms and record types its holders may add. Neither is ever freed.
#[derive(Debug)]
pub struct AtomQuota {
    limit: usize,
    used: AtomicUsize,
}

impl AtomQuota {
    /// The limit unless another is asked for, as in Erlang.
    pub const DEFAULT: usize = 1 << 20;

    /// A quota of `limit` new atoms.
    pub const fn new(limit: usize) -> Self {
        Self { limit, used: AtomicUsize::new(0) }
    }

    /// How many it allows in all.
    pub fn limit(&self) -> usize {
        self.limit
    }

    pub(crate) fn take(&self, count: usize) -> Option<()> {
        let add = |used: usize| used.checked_add(count).filter(|&sum| sum <= self.limit);
        self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).ok().map(drop)
    }
}

/// An atom's place in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atom(pub(crate) u32);

impl Atom {
    /// The atom with this text, if there is one already.
    pub fn existing(text: &str) -> Option<Self> {
        BY_TEXT.read().unwrap_or_else(PoisonError::into_inner).get(text).copied()
    }

    /// The atom with this text, cut to the longest that an atom may have. None if it is new and the
    /// quota is used up.
    pub fn intern(text: &str, quota: &AtomQuota) -> Option<Self> {
        let text = text.char_indices().nth(MOST_ATOM_CHARS).map_or(text, |(end, _)| &text[..end]);
        Self::existing(text).or_else(|| {
            let mut by_text = BY_TEXT.write().unwrap_or_else(PoisonError::into_inner);
            by_text.get(text).copied().or_else(|| {
                let atom = Self(u32::try_from(by_text.len()).ok()?);
                quota.take(1)?;
                let text: &str = Box::leak(text.into());
                TEXTS.push(text);
                by_text.insert(text, atom);
                Some(atom)
            })
        })
    }

    /// Its text.
    #[inline]
    pub fn text(self) -> &'static str {
        KNOWN.get(self.0 as usize).copied().unwrap_or_else(|| TEXTS[self.0 as usize - KNOWN.len()])
    }

    /// It as a term.
    #[inline]
    pub const fn term(self) -> Term {
        Term::immediate(loomvm_spec::term::atom(self.0))
    }
}

impl Heap {
    /// The atom with this text. One that is too long is `system_limit`.
    pub fn atom(&mut self, text: &str) -> Outcome {
        if text.len() > MOST_ATOM_CHARS && text.chars().count() > MOST_ATOM_CHARS {
            return Err(self.system_limit());
        }
        Atom::intern(text, &self.environment().atoms).map(Atom::term).ok_or_else(|| self.fail(Cause::AtomQuota))
    }
}
