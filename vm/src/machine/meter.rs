//! Deals out reductions in slices, and between slices looks at fuel, the deadline and cancellation.

use super::Limits;
use crate::processes::lock;
use crate::{Error, ErrorKind, Settings, Tier};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

/// While the interpreter runs, slices are also the samples that find hot code.
const SAMPLING_SLICE: u64 = 1 << 10;
const LONG_SLICE: u64 = 1 << 16;
const FORCED_TIER_UP_SLICE: u64 = 8;
/// A reduction may stand for a slow provider call, so a process that can be interrupted starts with
/// slices this short, and keeps them about as long as [`RESPONSE`].
const FIRST_PACE: u64 = 4;
const RESPONSE: Duration = Duration::from_micros(100);
/// A spawned process starts here instead, since most do little before they wait.
const SPAWNED_PACE: u64 = 1 << 10;

const MOST_OVERDRAWN: u64 = 1 << 22;

pub(crate) fn out_of_fuel() -> Error {
    Error::new(ErrorKind::OutOfFuel, "fuel limit: the program ran out of fuel")
}

pub(crate) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the call was cancelled")
}

pub(crate) fn timeout() -> Error {
    Error::new(ErrorKind::Timeout, "timeout: the program ran past its time limit")
}

#[derive(Debug, Default)]
struct Cancellation {
    is_asked: AtomicBool,
    /// Of a call that waits.
    waker: Mutex<Option<Waker>>,
}

/// Cancels a process's call from any thread.
#[derive(Clone, Debug, Default)]
pub struct CancelHandle(Arc<Cancellation>);

impl CancelHandle {
    /// Makes the running call fail soon with [`ErrorKind::Cancelled`], or the next if none is running.
    /// A provider function is not interrupted.
    pub fn cancel(&self) {
        self.0.is_asked.store(true, Ordering::Relaxed);
        let waker = lock(&self.0.waker).take();
        waker.into_iter().for_each(Waker::wake);
    }

    pub(crate) fn set_waker(&self, waker: Option<&Waker>) {
        *lock(&self.0.waker) = waker.cloned();
    }

    /// Whether it has been used since this was last true.
    pub(crate) fn take(&self) -> bool {
        self.0.is_asked.load(Ordering::Relaxed) && self.0.is_asked.swap(false, Ordering::Relaxed)
    }
}

pub(crate) struct Meter {
    /// Beyond the current slice.
    fuel: Option<u64>,
    pub(super) deadline: Option<Instant>,
    pub cancel: Option<CancelHandle>,
    /// The length of the current slice.
    slice: u64,
    unsampled: u64,
    /// The longest slice that keeps interrupts prompt, and when the current one began.
    pace: (u64, Option<Instant>),
    interpreted_slice: u64,
    /// It is profiled, or shares its thread.
    is_always_paced: bool,
    /// Every reduction ends a slice, so that each safepoint collects.
    is_stressed: bool,
    pub random: fastrand::Rng,
}

impl Meter {
    pub(super) fn new(limits: &Limits, settings: Settings) -> Self {
        let interpreted_slice = match settings {
            Settings { forced_tier_up: Some(_), .. } => FORCED_TIER_UP_SLICE,
            Settings { tier: Tier::Auto, .. } => SAMPLING_SLICE,
            _ => LONG_SLICE,
        };
        // Fuel is counted exactly whatever the lengths of slices, so those need not be repeatable.
        let random = settings.forced_tier_up.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
        Self {
            fuel: limits.fuel,
            deadline: limits.deadline,
            cancel: None,
            slice: 0,
            unsampled: 0,
            pace: (FIRST_PACE, None),
            interpreted_slice,
            is_always_paced: settings.profile,
            is_stressed: settings.stress_collector,
            random,
        }
    }

    /// A new process starts at a random point of a slice, so that short-lived ones are sampled too.
    pub(super) fn first_slice(&mut self, reductions: &mut i64) {
        if (!self.is_paced() || self.pace.0 == SPAWNED_PACE) && !self.is_stressed {
            let length = self.random.u64(..self.interpreted_slice);
            self.deal(reductions, length);
            self.slice = self.interpreted_slice;
        }
    }

    /// For a process that shares its thread.
    pub(super) fn share_thread(&mut self) {
        (self.is_always_paced, self.pace.0) = (true, SPAWNED_PACE);
        self.interpreted_slice = self.interpreted_slice.min(SAMPLING_SLICE);
    }

    /// The process has lost its meter in the middle of a slice.
    pub(super) fn resume_slice(&mut self) {
        self.share_thread();
        self.slice = self.interpreted_slice;
    }

    /// The process has not run for a while, so the time of this slice says nothing.
    #[inline]
    pub fn skip_pause(&mut self) {
        (self.is_always_paced, self.pace.1) = (true, None);
    }

    /// Makes the fuel that is left `fuel`, or the rest of the slice if that is more.
    pub fn replace_fuel(&mut self, reductions: i64, fuel: Option<u64>) {
        self.fuel = fuel.map(|fuel| fuel.saturating_sub(reductions.max(0) as u64));
    }

    /// Starts a new slice after `reductions` went negative. Gives the length of the one that ended.
    pub(super) fn refill(&mut self, reductions: &mut i64, is_interpreting: bool) -> Result<u64, Error> {
        self.check_interrupts()?;
        if let Some(fuel) = &mut self.fuel {
            let left = fuel.checked_add_signed(*reductions);
            *fuel = left.ok_or_else(out_of_fuel)?;
        }
        let is_forced = self.interpreted_slice == FORCED_TIER_UP_SLICE;
        let mut usual = if is_interpreting || is_forced { self.interpreted_slice } else { LONG_SLICE };
        if self.is_paced() {
            let now = Instant::now();
            // A process that waits in every slice is never timed, and must still leave the first pace.
            let untimed = (self.pace.0 * 2).min(SPAWNED_PACE).max(self.pace.0);
            let fitting = self.pace.1.map_or(untimed, |began| {
                let fitting = u128::from(self.slice) * RESPONSE.as_nanos() / (now - began).as_nanos().max(1);
                fitting.min(u128::from(self.pace.0) * 2) as u64
            });
            self.pace = (fitting.clamp(FIRST_PACE, LONG_SLICE), Some(now));
            usual = usual.min(self.pace.0);
        }
        // Lengths vary, so that samples do not lock onto one place in a loop.
        let (ended, length) =
            (self.slice + std::mem::take(&mut self.unsampled), self.random.u64(usual / 2..usual + usual / 2));
        self.deal(reductions, if self.is_stressed { 0 } else { length });
        Ok(ended.max(self.is_stressed.into()))
    }

    fn is_paced(&self) -> bool {
        self.deadline.is_some() || self.cancel.is_some() || self.is_always_paced
    }

    fn deal(&mut self, reductions: &mut i64, length: u64) {
        self.slice = length.min(self.fuel.unwrap_or(u64::MAX));
        self.fuel = self.fuel.map(|fuel| fuel - self.slice);
        *reductions = self.slice as i64;
    }

    /// Ends the slice here, so that the next safepoint is taken. What is left of it is not lost.
    pub fn cut_slice(&mut self, reductions: &mut i64) {
        if let Ok(left) = u64::try_from(*reductions) {
            self.fuel = self.fuel.map(|fuel| fuel.saturating_add(left + 1));
            (self.slice, *reductions) = (self.slice.saturating_sub(left), -1);
        }
    }

    /// Has the end of the current slice report these reductions too, which no sample has stood for.
    pub fn carry_over(&mut self, reductions: u64) {
        self.unsampled += reductions;
    }

    /// A call that runs out of fuel may be resumed, but not in the middle of an op. So only an op that is far past it fails.
    pub(super) fn check_overdraft(&self, reductions: i64) -> Result<(), Error> {
        let is_overdrawn = |fuel: u64| fuel.saturating_add(MOST_OVERDRAWN).checked_add_signed(reductions).is_none();
        if reductions < 0 && self.fuel.is_some_and(is_overdrawn) { Err(out_of_fuel()) } else { Ok(()) }
    }

    /// Takes back what is left of the slice, so that the next reduction looks at the limits anew.
    pub fn end_slice(&mut self, reductions: &mut i64) {
        self.fuel = self.fuel(*reductions);
        (self.slice, self.pace, *reductions) = (0, (FIRST_PACE, None), 0);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|handle| handle.0.is_asked.load(Ordering::Relaxed))
    }

    pub(super) fn check_interrupts(&mut self) -> Result<(), Error> {
        if self.cancel.as_ref().is_some_and(CancelHandle::take) {
            return Err(cancelled());
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(timeout());
        }
        Ok(())
    }

    pub fn fuel(&self, reductions: i64) -> Option<u64> {
        self.fuel.map(|fuel| fuel.saturating_add_signed(reductions))
    }

    /// What a paused call has overspent is still owed.
    pub fn set_fuel(&mut self, reductions: &mut i64, fuel: Option<u64>) {
        (self.fuel, *reductions) = (fuel, (*reductions).min(0));
    }

    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }

    pub fn cancel_handle(&mut self) -> CancelHandle {
        self.cancel.get_or_insert_default().clone()
    }
}
