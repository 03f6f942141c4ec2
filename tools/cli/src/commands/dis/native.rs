//! The machine code of a function, compiled for a program that is not linked and will never run.

use super::Listing;
use crate::failure::{Failure, Outcome};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use loomvm_abi::{Buffer, Object, Reply, Status};
use loomvm_jit::{Jit, Unit};
use loomvm_lowering::bytecode::Body;
use loomvm_spec::frame::{Context, EntryCell, FinalizeFn, ImportEntry, Runtime, Service};
use loomvm_spec::ids::{DataId, FuncId, ImportId};
use loomvm_spec::{Op, Scalar};
use std::io::Write;

/// Gives placeholders for every address.
struct Unlinked {
    own: (FuncId, EntryCell),
    others: EntryCell,
}

impl Runtime for Unlinked {
    fn cell(&self, function: FuncId) -> &EntryCell {
        if function == self.own.0 { &self.own.1 } else { &self.others }
    }

    fn import(&self, _: ImportId) -> ImportEntry {
        ImportEntry::Direct(std::ptr::null())
    }

    fn data(&self, _: DataId) -> *const Buffer {
        std::ptr::dangling()
    }

    fn null_buffer(&self) -> *const Buffer {
        std::ptr::dangling()
    }

    fn finalize(&self) -> FinalizeFn {
        extern "C" fn never(_: *mut Context, _: *mut Object) -> Status {
            loomvm_abi::FAILED
        }
        never
    }

    fn service(&self, _: Op, _: Scalar, _: Scalar) -> Service {
        extern "C" fn never(_: *mut Context, _: u64, _: u64, _: u64, _: u64, _: u64) -> Reply {
            Reply { value: 0, status: loomvm_abi::FAILED }
        }
        Service { function: never, detail: 0 }
    }
}

impl<W: Write> Listing<'_, W> {
    pub(super) fn native(&mut self, function: FuncId, body: Body) -> Outcome {
        let failure = |error: loomvm_jit::Error| Failure::Program(error.to_string());
        let jit = Jit::new().map_err(failure)?;
        let cell = || EntryCell { code: jit.entering_stub().into() };
        let runtime = Unlinked { own: (function, cell()), others: cell() };
        let code =
            jit.compile(self.module, Unit { function, body, cell: &runtime.own.1 }, &runtime).map_err(failure)?;
        let bytes = jit.machine_code(&code).expect("this compiler made the code");

        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_space_after_operand_separator(true);
        let (mut lines, mut text) = (code.lines.iter().peekable(), String::new());
        self.last = None;
        let first = (code.instructions.start - code.range.start) as u64;
        for instruction in Decoder::with_ip(64, &bytes, first, DecoderOptions::NONE) {
            if let Some(line) =
                std::iter::from_fn(|| lines.next_if(|line| u64::from(line.0) <= instruction.ip())).last()
            {
                self.source_line(code.sites.locations[line.1])?;
            }
            text.clear();
            formatter.format(&instruction, &mut text);
            writeln!(self.out, "  {:#06x}  {text}", instruction.ip())?;
        }
        Ok(())
    }
}
