//! Resources that watch processes. A monitor does not keep its resource alive.

use super::give;
use super::resources::{Held, Resource};
use crate::env::{Env, Role, lock, on_scratch};
use crate::layout::{Monitor, Word};
use loomvm::adapter::HOST;
use loomvm_terms::{Term, View};
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::Mutex;

/// Invariant: a resource is not freed while it has a monitor here. The lock is never held during a call of the VM.
static MONITORS: Mutex<Monitors> = Mutex::new(Monitors { resources: BTreeMap::new(), watches: BTreeMap::new() });

struct Monitors {
    /// The address of each monitor's resource.
    resources: BTreeMap<u64, usize>,
    /// By resource and monitor: the pid, and the VM's number for the watch.
    watches: BTreeMap<(usize, u64), (Word, u64)>,
}

impl Monitors {
    fn remove(&mut self, resource: usize, number: u64) -> Option<(Word, u64)> {
        self.watches.remove(&(resource, number)).inspect(|_| _ = self.resources.remove(&number))
    }
}

impl Monitor {
    fn new(number: u64) -> Self {
        Self { number: number.to_ne_bytes(), spare: [0; 24] }
    }

    fn number(&self) -> u64 {
        u64::from_ne_bytes(self.number)
    }
}

/// Gives whether the monitor was there.
fn cancel(resource: *mut Resource, number: u64) -> bool {
    let removed = lock(&MONITORS).remove(resource as usize, number);
    removed.inspect(|&(pid, watch)| _ = (HOST.processes.unwatch)(pid, watch)).is_some()
}

pub(super) fn forget_all(resource: *mut Resource) {
    // SAFETY: it is called before the resource is freed.
    if unsafe { (*resource).ty() }.down.is_some() {
        let own = (resource as usize, 0)..=(resource as usize, u64::MAX);
        let numbers: Vec<u64> = lock(&MONITORS).watches.range(own).map(|(key, _)| key.1).collect();
        numbers.into_iter().for_each(|number| _ = cancel(resource, number));
    }
}

unsafe extern "C" fn process_ended(context: *mut c_void) {
    let (number, mut monitors) = (context as u64, lock(&MONITORS));
    let Some(&address) = monitors.resources.get(&number) else { return };
    // SAFETY: by the invariant, and from then on by the reference.
    unsafe {
        let (removed, held) = (monitors.remove(address, number), Held::revive(address as *mut Resource));
        let ty = held.as_ref().map(|held| (*held.0).ty());
        drop(monitors);
        if let (Some((pid, _)), Some(held), Some(ty)) = (removed, held, ty)
            && let Some(down) = ty.down
        {
            let (payload, monitor) = (Resource::payload(held.0), Monitor::new(number));
            Env::for_callback(ty.library, Role::Callback, |env| down(env.cast(), payload, &pid, &monitor));
        }
    }
}

api! {
    fn enif_monitor_process(_env: *mut Env, payload: *mut c_void, pid: *const Word, monitor: *mut Monitor) -> c_int {
        let (resource, pid) = (Resource::of(payload), *pid);
        if (*resource).ty().down.is_none() {
            return -1;
        }
        let number = on_scratch(|heap| Ok(if let View::Reference(number) = heap.new_reference().view() { number } else { 0 }));
        let Some(number) = number.filter(|_| !(*resource).is_dying()) else { return 1 };
        // The process may end at any moment, so all is in place before it is watched.
        give(monitor, Some(Monitor::new(number)));
        let mut monitors = lock(&MONITORS);
        monitors.resources.insert(number, resource as usize);
        monitors.watches.insert((resource as usize, number), (pid, 0));
        drop(monitors);
        let watch = (HOST.processes.watch)(pid, process_ended, number as *mut c_void);
        if watch == 0 {
            lock(&MONITORS).remove(resource as usize, number);
            return 1;
        }
        lock(&MONITORS).watches.entry((resource as usize, number)).and_modify(|entry| entry.1 = watch);
        0
    }
    fn enif_demonitor_process(_env: *mut Env, payload: *mut c_void, monitor: *const Monitor) -> bool {
        !cancel(Resource::of(payload), (*monitor).number())
    }
    fn enif_compare_monitors(left: *const Monitor, right: *const Monitor) -> c_int {
        (*left).number().cmp(&(*right).number()) as c_int
    }
    fn enif_make_monitor_term(env: &mut Env, monitor: *const Monitor) -> Term {
        env.heap().reference((*monitor).number())
    }
}
