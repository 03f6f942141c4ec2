//! Text to IR. After an error the parser goes on at the next op or definition.

mod bindings;
mod constants;
mod control;
mod items;
mod lexer;
mod ops;
mod regions;
mod scopes;
mod tokens;
mod types;
mod unknown;

pub(crate) use lexer::is_name;
pub(crate) use tokens::{Gap, Placed};

use crate::Source;
use crate::ir::{Block, Function, FunctionKind, Layout, Module, Symbol};
use bindings::Siblings;
use hashbrown::HashMap;
use lexer::Token;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use scopes::Scopes;

type Parsed<T = ()> = Result<T, Box<Diagnostic>>;

fn fail<T>(code: Code, span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Diagnostic::error(code, span, message).into())
}

/// The module that `source` spells, as far as it can be read, and the errors in its text.
/// [`verify`](crate::verify) finds the rest.
pub fn parse(source: &Source) -> (Module, Vec<Diagnostic>) {
    let parser = Parser::run(source, None);
    (parser.module, parser.diagnostics)
}

/// Every token of `source` with what the canonical layout puts before it, unless some could not be read.
pub(crate) fn place_tokens(source: &Source) -> Result<Vec<Placed>, Vec<Diagnostic>> {
    let parser = Parser::run(source, Some(Vec::new()));
    parser.placed.ok_or(parser.diagnostics)
}

struct Parser<'s> {
    text: &'s str,
    token: Token<'s>,
    /// Where the last token that was taken ends.
    taken_end: u32,
    /// How many of the braces that were taken are open.
    braces: usize,
    /// Only when formatting, and until an error: the tokens that were taken.
    placed: Option<Vec<Placed>>,
    gap: Gap,
    /// The indentation of the op that is being read.
    indent: usize,

    module: Module,
    diagnostics: Vec<Diagnostic>,
    aliases: HashMap<&'s str, Layout>,
    /// The symbol of the item that is being read, once it is known.
    item_symbol: Option<Symbol>,

    function: Function,
    scopes: Scopes,
    siblings: Siblings<'s>,
    labels: HashMap<&'s str, (Block, bool)>,
    /// How many diagnostics there were before this function.
    earlier_diagnostics: usize,
}

impl<'s> Parser<'s> {
    fn run(source: &'s Source, placed: Option<Vec<Placed>>) -> Self {
        let text = if source.fault().is_some() { "" } else { source.text() };
        let mut parser = Self {
            text,
            token: lexer::token_at(text, 0),
            taken_end: 0,
            braces: 0,
            placed: placed.filter(|_| source.fault().is_none()),
            gap: Gap::Usual,
            indent: 0,
            module: Module::default(),
            diagnostics: source.fault().into_iter().cloned().collect(),
            aliases: HashMap::new(),
            item_symbol: None,
            function: no_function(),
            scopes: Scopes::default(),
            siblings: Siblings::None,
            labels: HashMap::new(),
            earlier_diagnostics: 0,
        };
        parser.items();
        parser
    }
}

/// What stands in [`Parser::function`] between functions.
fn no_function() -> Function {
    Function::new(Symbol::from_u32(0), FunctionKind::Declaration)
}
