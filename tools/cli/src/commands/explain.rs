//! `loomvm explain`

use crate::failure::Outcome;
use crate::report::parse_code;
use loomvm_spec::diagnostic::Code;
use std::io::{self, Write};

/// One section for each code, headed `## CODE`. Tests run its examples.
const EXPLANATIONS: &str = include_str!("../../../../docs/diagnostics.md");

#[derive(clap::Args)]
pub struct Explain {
    /// A code such as DOMINANCE/014; with none, every code is listed
    #[arg(value_parser = parse_code)]
    code: Option<Code>,
}

impl Explain {
    pub fn run(self) -> Outcome {
        let text = match self.code {
            Some(code) => {
                let section = EXPLANATIONS.split("\n## ").find_map(|section| section.strip_prefix(code.as_str()));
                format!("{code}: {}\n\n{}\n", code.summary(), section.unwrap_or_default().trim())
            }
            None => Code::ALL.iter().map(|code| format!("{:<14} {}\n", code.as_str(), code.summary())).collect(),
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}
