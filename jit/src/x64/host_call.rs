//! The host's way into compiled code, inline: a stub would add a call and a return to each crossing.

use super::registers::{CONTEXT_AT, GLOBALS_AT, STACK_END_AT};
use super::stubs::LOCALS;
use loomvm_spec::frame::{Context, Stop};
use std::mem::{MaybeUninit, offset_of};

/// The argument registers of a [`call_from_host`]. Those that the callee does not take need no value.
pub struct HostArguments {
    /// The first integer argument registers.
    pub words: [MaybeUninit<u64>; 4],
    /// The first float argument registers.
    pub floats: [MaybeUninit<f64>; 4],
}

/// Calls `entry` as [`Jit::run`](crate::Jit::run) does. If it returns, gives its first word and its first float.
///
/// # Safety
/// As for `run`, except that the frame needs no return address: after any stop that is given back, the
/// caller must put the resume stub there.
#[inline(always)]
pub unsafe fn call_from_host(
    context: *mut Context,
    entry: usize,
    arguments: HostArguments,
) -> Result<(MaybeUninit<u64>, MaybeUninit<f64>), Stop> {
    let HostArguments { words: [mut word, b, c, d], floats: [mut float, f, g, h] } = arguments;
    let stop: usize;
    // SAFETY: this builds the machine frame that the stubs' `enter` does, so their `leave` ends it, at
    // label 2. The places of r12 to r15 in it stay unwritten, as those registers count as clobbered.
    unsafe {
        std::arch::asm!(
            "lea r10, [rip + 2f]",
            "push r10",
            "push rbp",
            "push rbx",
            "sub rsp, {below}",
            "mov [rsp + {context_at}], rax",
            "mov r10, [rax + {stack_end}]",
            "mov [rsp + {stack_end_at}], r10",
            "mov r10, [rax + {globals}]",
            "mov [rsp + {globals_at}], r10",
            "mov rbp, [rax + {frame}]",
            "mov r15, [rax + {reductions}]",
            "call r11",
            "mov rax, [rsp + {context_at}]",
            "mov [rax + {reductions}], r15",
            "mov rbx, [rsp + {below}]",
            "mov rbp, [rsp + {below} + 8]",
            "add rsp, {below} + 24",
            "mov eax, {returned}",
            "2:",
            below = const LOCALS + 4 * 8,
            context_at = const CONTEXT_AT,
            stack_end_at = const STACK_END_AT,
            globals_at = const GLOBALS_AT,
            stack_end = const offset_of!(Context, stack_end),
            globals = const offset_of!(Context, globals),
            frame = const offset_of!(Context, frame),
            reductions = const offset_of!(Context, reductions),
            returned = const Stop::Returned as u32,
            inout("rax") context as usize => stop,
            in("r11") entry,
            inout("rdi") word,
            in("rsi") b,
            in("rdx") c,
            in("rcx") d,
            inout("xmm0") float,
            in("xmm1") f,
            in("xmm2") g,
            in("xmm3") h,
            out("r12") _,
            out("r13") _,
            out("r14") _,
            out("r15") _,
            clobber_abi("C"),
        );
        // The stubs give only the numbers of stops.
        if stop == Stop::Returned as usize {
            Ok((word, float))
        } else {
            Err(std::mem::transmute::<u32, Stop>(stop as u32))
        }
    }
}
