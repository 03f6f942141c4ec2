//! The built-ins that need a process, beside those of [`loomvm_terms::builtins`].

use super::mailbox::reference;
use super::table::Pid;
use super::timers::{self, NANOS_PER_MILLI};
use crate::machine::Machine;
use crate::runtime::terms::machine_of;
use loomvm_terms::builtins::{self, Builtin, Function};
use loomvm_terms::{Outcome, Term, atoms};

macro_rules! table {
    ($machine:ident; $($name:literal($($arg:ident),*) $arity:ident => $body:expr;)*) => {
        static ALL: &[Builtin] = &[$(Builtin {
            module: "erlang",
            name: $name,
            is_pure: false,
            function: Function::$arity(|heap, $($arg),*| {
                // SAFETY: what is not pure is called only on the heap of a process, which waits for it.
                let $machine = unsafe { machine_of(heap) };
                $body
            }),
        }),*];
    };
}

table! { machine;
    "self"() Nullary => Ok(machine.pid());
    "make_ref"() Nullary => machine.fresh_reference().map(|made| made.0);
    "spawn"(closure) Unary => machine.spawn(closure, |_, child| child.term());
    "spawn_link"(closure) Unary => machine.spawn(closure, |parent, child| parent.link(child).map(|()| child.term()))?;
    "spawn_monitor"(closure) Unary => machine.spawn(closure, monitor_child)?;
    "send"(to, message) Binary => send(machine, to, message);
    "!"(to, message) Binary => send(machine, to, message);
    "send_after"(millis, to, message) Ternary => send_after(machine, millis, to, message);
    "cancel_timer"(timer) Unary => cancel_timer(machine, timer);
    "link"(other) Unary => pid(machine, other).and_then(|other| machine.link(other)).map(|()| atoms::TRUE);
    "unlink"(other) Unary => pid(machine, other).map(|other| machine.unlink(other)).map(|()| atoms::TRUE);
    "monitor"(kind, target) Binary => machine.heap.require(kind == atoms::PROCESS && is_address(target)).and_then(|()| machine.monitor(target));
    "demonitor"(monitor) Unary => demonitor(machine, monitor, Term::NIL);
    "demonitor"(monitor, options) Binary => demonitor(machine, monitor, options);
    "exit"(to, reason) Binary => pid(machine, to).and_then(|to| machine.send_exit(to, reason)).map(|()| atoms::TRUE);
    "process_flag"(flag, value) Binary => process_flag(machine, flag, value);
    "register"(name, holder) Binary => register(machine, name, holder);
    "unregister"(name) Unary => unregister(machine, name);
    "whereis"(name) Unary => whereis(machine, name).map(|holder| holder.map_or(atoms::UNDEFINED, Pid::term));
    "is_process_alive"(other) Unary => pid(machine, other).map(|other| Term::boolean(machine.run().is_alive(other)));
}

/// The built-in `module:name/arity`, of either table.
pub(crate) fn find(module: &str, name: &str, arity: usize) -> Option<&'static Builtin> {
    let own = ALL.iter().find(|builtin| builtin.name == name && builtin.module == module && builtin.arity() == arity);
    own.or_else(|| builtins::find(module, name, arity))
}

fn pid(machine: &mut Machine, term: Term) -> Outcome<Pid> {
    machine.heap.need(Pid::of(term))
}

fn is_address(term: Term) -> bool {
    term.as_pid().is_some() || term.as_atom().is_some()
}

fn monitor_child(parent: &mut Machine, child: Pid) -> Outcome {
    parent.monitor(child.term()).map(|monitor| parent.heap.tuple(&[child.term(), monitor]))
}

#[inline]
fn send(machine: &mut Machine, to: Term, message: Term) -> Outcome {
    let to = machine.run().resolve(to);
    machine.heap.need(to).and_then(|to| machine.send(to, message)).map(|()| message)
}

fn send_after(machine: &mut Machine, millis: Term, to: Term, message: Term) -> Outcome {
    let millis = machine.heap.need(millis.as_count().filter(|_| is_address(to)))?;
    let (message, (timer, number)) = (machine.pack(message)?, machine.fresh_reference()?);
    machine.run().delay(number, timers::after(millis as i64), to, message);
    machine.member().watch_timers();
    Ok(timer)
}

fn cancel_timer(machine: &mut Machine, timer: Term) -> Outcome {
    let number = machine.heap.need(reference(timer))?;
    timers::fire_due();
    let left = |due| Term::count(timers::until(due).as_nanos().div_ceil(NANOS_PER_MILLI as u128) as usize);
    Ok(machine.run().cancel_delayed(number).map_or(atoms::FALSE, left))
}

fn demonitor(machine: &mut Machine, monitor: Term, mut options: Term) -> Outcome {
    let (mut flushes, mut informs) = (false, false);
    while let Some((option @ (atoms::FLUSH | atoms::INFO), rest)) = options.as_cons() {
        (flushes, informs, options) = (flushes || option == atoms::FLUSH, informs || option == atoms::INFO, rest);
    }
    let number = machine.heap.need(reference(monitor).filter(|_| options == Term::NIL))?;
    let was_active = machine.demonitor(number);
    if flushes && !was_active {
        machine.fetch_mail()?;
        machine.member().mailbox.flush(number);
    }
    Ok(Term::boolean(was_active || !informs))
}

fn process_flag(machine: &mut Machine, flag: Term, value: Term) -> Outcome {
    let traps = machine.heap.need(value.as_bool().filter(|_| flag == atoms::TRAP_EXIT))?;
    Ok(Term::boolean(machine.trap_exits(traps)))
}

fn register(machine: &mut Machine, name: Term, holder: Term) -> Outcome {
    let holder = machine.heap.need(Pid::of(holder).filter(|_| name.as_atom().is_some() && name != atoms::UNDEFINED))?;
    let is_registered = machine.run().register(name, holder);
    machine.heap.require(is_registered).map(|()| atoms::TRUE)
}

pub(super) fn whereis(machine: &mut Machine, name: Term) -> Outcome<Option<Pid>> {
    let run = machine.run();
    machine.heap.need(name.as_atom()).map(|_| run.resolve(name).filter(|&holder| run.is_alive(holder)))
}

fn unregister(machine: &mut Machine, name: Term) -> Outcome {
    let holder = whereis(machine, name)?;
    machine.heap.need(holder).map(|holder| machine.run().unregister(name, holder)).map(|()| atoms::TRUE)
}
