//! Compiles an expression over 64-bit integers with the builder, and runs it.
//!
//! ```text
//! calculator 'let n = 10 in sum i below n of if i % 2 then i * i else 0'
//! ```
//!
//! With `--loom` before the expression, it prints the module instead.

mod emit;
mod syntax;

use loomvm::{Engine, Tier};
use loomvm_loom::{Source, render};
use loomvm_lowering::compile_ir;
use std::error::Error;
use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let output = match &args[..] {
        [text] => evaluate(text, Tier::Auto).map(|value| value.to_string()),
        [flag, text] if flag == "--loom" => {
            build(&Source::new("expression", text)).map(|module| loomvm_loom::print(&module))
        }
        _ => Err("usage: calculator [--loom] EXPRESSION".into()),
    };
    match output {
        Ok(output) => println!("{}", output.trim_end()),
        Err(error) => {
            eprintln!("{}", error.to_string().trim_end());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn build(source: &Source) -> Result<loomvm_loom::ir::Module, Box<dyn Error>> {
    let expression = syntax::parse(source.text()).map_err(|error| render(&error, source, false))?;
    Ok(emit::module(&expression))
}

fn evaluate(text: &str, tier: Tier) -> Result<i64, Box<dyn Error>> {
    let source = Source::new("expression", text);
    let compiled = compile_ir(&mut build(&source)?, &source, Vec::new());
    let errors = || compiled.diagnostics.iter().map(|error| render(error, &source, false)).collect::<String>();
    let module = loomvm::Module::from_bytecode(compiled.module.ok_or_else(errors)?)?;
    let program = Engine::with_settings(tier).link(&module)?;
    Ok(program.function::<(), i64>("main")?.call(&mut program.process()?, ())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_have_their_values_in_every_tier() {
        for &tier in Tier::AVAILABLE {
            assert_eq!(evaluate("1 + 2 * (3 - 5) - 4", tier).unwrap(), -7);
            assert_eq!(evaluate("let n = 10 in sum i below n of if i % 2 then i * i else 0", tier).unwrap(), 165);
            assert_eq!(evaluate("let x = 2 in (let x = 7 in x) / x < x + 2", tier).unwrap(), 1);
        }
    }

    #[test]
    fn errors_point_into_the_expression() {
        assert!(evaluate("1 + 2 / 0", Tier::Auto).unwrap_err().to_string().contains("expression:1:7"));
        assert!(evaluate("1 + y", Tier::Auto).unwrap_err().to_string().contains("expression:1:5"));
    }
}
