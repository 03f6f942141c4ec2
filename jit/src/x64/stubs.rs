//! The code through which the driver enters compiled code, and compiled code leaves.

use super::encode::Assembler;
use super::registers::*;
use crate::allocate::PRegSet;
use crate::memory::CodeMemory;
use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};
use loomvm_spec::Trap;
use loomvm_spec::frame::{Context, FLOAT_REGISTERS, INT_REGISTERS, SEEN_MARK, Stop};
use std::io;
use std::mem::offset_of;

/// The addresses of the stubs.
pub struct Stubs {
    /// `extern "C" fn(context, entry) -> Stop`
    pub run: usize,
    /// `extern "C" fn(context, return_address) -> Stop`
    pub return_to: usize,
    /// `extern "C" fn(context) -> Stop`
    pub resume: usize,
    /// Returned to.
    pub returned: usize,
    /// Called in place of a function, with its cell in `rax`.
    pub entering: usize,
    /// The same, but jumped to by a prologue that has stored its return address.
    pub refused: usize,
    /// Called at a site. It comes back with every register as it was.
    pub safepoint: usize,
    /// Called after pushing a count of words and a `RefillFn`, which it calls and pops. It keeps every register.
    pub refill: usize,
    /// Called at a site, by the number of the trap, or zero if the runtime knows the cause.
    pub failed: [usize; 4],
}

/// Below the six saved registers and the return address, this aligns the stack to 16 bytes.
pub(super) const LOCALS: i32 = 24;

macro_rules! field {
    ($name:ident) => {
        offset_of!(Context, $name) as i32
    };
}

/// Which registers move between the machine and the context.
#[derive(Clone, Copy)]
enum Bank {
    Arguments,
    All,
}

impl Bank {
    /// Registers and their offsets in the context.
    fn ints(self) -> impl Iterator<Item = (u8, i32)> {
        let all = ARGUMENTS.into_iter().chain(KEPT_BY_C).chain(SCRATCH.into_iter().rev());
        let count = if matches!(self, Self::All) { usize::MAX } else { INT_REGISTERS };
        all.take(count).zip((field!(int_registers)..).step_by(8))
    }

    fn floats(self) -> impl Iterator<Item = (u8, i32)> {
        let count = if matches!(self, Self::All) { FLOATS } else { FLOAT_REGISTERS as u8 };
        (0..count).zip((field!(float_registers)..).step_by(8))
    }

    /// Loads from the context in `rax`, which comes last.
    fn load(self, ops: &mut Assembler) {
        self.floats().for_each(|(register, at)| dynasm!(ops; .arch x64; movq Rx(register), QWORD [rax + at]));
        self.ints().for_each(|(register, at)| dynasm!(ops; .arch x64; mov Rq(register), [rax + at]));
    }

    /// Stores all but `rax`, which is the context.
    fn store(self, ops: &mut Assembler) {
        self.floats().for_each(|(register, at)| dynasm!(ops; .arch x64; movq QWORD [rax + at], Rx(register)));
        for (register, at) in self.ints().filter(|&(register, _)| register != RAX) {
            dynasm!(ops; .arch x64; mov [rax + at], Rq(register));
        }
    }
}

/// A bit for each of the context's integer registers in which a safepoint leaves one of `registers`.
pub fn saved_in(registers: PRegSet) -> u16 {
    Bank::All.ints().zip(0..).filter(|((number, _), _)| registers.contains(int(*number))).map(|(_, bit)| 1 << bit).sum()
}

/// Saves what C wants kept, and leaves the context in `rax` and the second argument in `r11`.
/// `call_from_host` builds the same frame.
fn enter(ops: &mut Assembler) -> usize {
    ops.align(16, 0xCC);
    let start = ops.offset().0;
    dynasm!(ops; .arch x64
        ; push rbp; push rbx; push r12; push r13; push r14; push r15
        ; sub rsp, LOCALS
        ; mov rax, rdi
        ; mov r11, rsi
        ; mov [BYTE rsp + CONTEXT_AT as i8], rax
        ; mov rsi, [rax + field!(stack_end)]
        ; mov [BYTE rsp + STACK_END_AT as i8], rsi
        ; mov rsi, [rax + field!(globals)]
        ; mov [BYTE rsp + GLOBALS_AT as i8], rsi
        ; mov Rq(FRAME), [rax + field!(frame)]
        ; mov Rq(REDUCTIONS), [rax + field!(reductions)]
    );
    start
}

/// Returns to the driver. The context is in `rax`.
fn leave(ops: &mut Assembler, stop: Stop) {
    dynasm!(ops; .arch x64
        ; mov [rax + field!(frame)], Rq(FRAME)
        ; mov [rax + field!(reductions)], Rq(REDUCTIONS)
        ; mov eax, stop as i32
        ; add rsp, LOCALS
        ; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp
        ; ret
    );
}

impl Stubs {
    pub fn new(memory: &CodeMemory) -> io::Result<Self> {
        let mut assembler = Assembler::new(0);
        let ops = &mut assembler;

        // A real call before the resume stub lets the processor predict the return to it.
        let run = enter(ops);
        Bank::Arguments.load(ops);
        dynasm!(ops; .arch x64; lea rax, [->returned]; cmp rax, [rbp]; jne ->compiled_caller);
        // That call has three bytes. The return address has the mark clear, and works with it too.
        super::encode::padding(ops, !ops.offset().0 & SEEN_MARK);
        dynasm!(ops; .arch x64; call r11; ->returned:);
        let returned = ops.offset().0;
        dynasm!(ops; .arch x64; nop; mov rax, [rsp + CONTEXT_AT]);
        Bank::Arguments.store(ops);
        leave(ops, Stop::Returned);
        dynasm!(ops; .arch x64; ->compiled_caller:; push QWORD [rbp]; jmp r11);

        let return_to = enter(ops);
        Bank::Arguments.load(ops);
        dynasm!(ops; .arch x64; jmp r11);

        let resume = enter(ops);
        dynasm!(ops; .arch x64; push QWORD [rax + field!(position)]);
        Bank::All.load(ops);
        dynasm!(ops; .arch x64; ret);

        let entering = ops.offset().0;
        dynasm!(ops; .arch x64; pop QWORD [rbp]);
        let refused = ops.offset().0;
        dynasm!(ops; .arch x64; mov r11, rax; mov rax, [rsp + CONTEXT_AT]; mov [rax + field!(position)], r11);
        Bank::Arguments.store(ops);
        leave(ops, Stop::Entering);

        let safepoint = ops.offset().0;
        let (_, saved_rax) = Bank::All.ints().last().expect("`rax` comes last");
        dynasm!(ops; .arch x64
            ; push rax
            ; mov rax, [rsp + 16 + CONTEXT_AT]
            ; pop QWORD [rax + saved_rax]
            ; pop QWORD [rax + field!(position)]
        );
        Bank::All.store(ops);
        leave(ops, Stop::Safepoint);

        let refill = ops.offset().0;
        dynasm!(ops; .arch x64
            ; push rax
            ; mov rax, [rsp + 32 + CONTEXT_AT]
            ; mov [rax + field!(reductions)], Rq(REDUCTIONS)
        );
        Bank::All.store(ops);
        dynasm!(ops; .arch x64
            ; mov rdi, rax
            ; mov rsi, [rsp + 24]
            ; call QWORD [rsp + 16]
            ; mov rax, [rsp + 32 + CONTEXT_AT]
            ; mov Rq(REDUCTIONS), [rax + field!(reductions)]
            ; pop QWORD [rax + saved_rax]
        );
        Bank::All.load(ops);
        dynasm!(ops; .arch x64; ret 16);

        let traps = [0, Trap::Arithmetic as i32, Trap::OutOfBounds as i32, Trap::Unreachable as i32];
        let failed = traps.map(|trap| {
            let start = ops.offset().0;
            dynasm!(ops; .arch x64
            ; mov rax, [rsp + 8 + CONTEXT_AT]
            ; pop QWORD [rax + field!(position)]
            );
            if trap != 0 {
                dynasm!(ops; .arch x64; mov QWORD [rax + field!(trap)], trap);
            }
            leave(ops, Stop::Failed);
            start
        });

        let base = memory.add(&assembler.finalize().expect("every label is defined"), |_, _| {})?;
        Ok(Self {
            run: base + run,
            return_to: base + return_to,
            resume: base + resume,
            returned: base + returned,
            entering: base + entering,
            refused: base + refused,
            safepoint: base + safepoint,
            refill: base + refill,
            failed: failed.map(|offset| base + offset),
        })
    }
}
