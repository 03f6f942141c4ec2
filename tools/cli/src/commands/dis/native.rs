//! The machine code of a function, compiled for a program that is not linked and will never run.

use super::Listing;
use crate::failure::{Failure, Outcome};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use loomvm_jit::{Jit, Unit};
use loomvm_lowering::bytecode::Body;
use loomvm_spec::frame::Runtime;
use loomvm_spec::ids::FuncId;
use std::io::Write;

impl<W: Write> Listing<'_, W> {
    pub(super) fn native(&mut self, function: FuncId, body: Body, runtime: &dyn Runtime) -> Outcome {
        let failure = |error: loomvm_jit::Error| Failure::Program(error.to_string());
        let jit = Jit::new().map_err(failure)?;
        let unit = Unit { function, body, cell: runtime.cell(function), origin: None };
        let code = jit.compile(self.module, unit, runtime).map_err(failure)?;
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
