//! Text to a tree.

use loomvm_spec::ScalarOp;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};

pub enum Expression {
    Number(i64),
    /// By the position of its binding, outermost first.
    Variable(usize),
    /// With the place of the operator.
    Binary(ScalarOp, Span, Box<[Expression; 2]>),
    /// `let name = value in body`
    Let(Box<[Expression; 2]>),
    /// `if condition then a else b`, where any number but zero is true.
    If(Box<[Expression; 3]>),
    /// `sum name below count of term`
    Sum(Box<[Expression; 2]>),
}

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, ScalarOp)]; 3] = [
    &[("<", ScalarOp::Slt), (">", ScalarOp::Sgt)],
    &[("+", ScalarOp::Add), ("-", ScalarOp::Sub)],
    &[("*", ScalarOp::Mul), ("/", ScalarOp::DivS), ("%", ScalarOp::RemS)],
];

/// It keeps the tree shallow enough to be walked by recursion.
const MOST_TOKENS: usize = 500;

type Parsed<T> = Result<T, Box<Diagnostic>>;

pub fn parse(text: &str) -> Parsed<Expression> {
    let mut parser = Parser { text, rest: text.trim_start(), taken: 0, names: Vec::new() };
    let expression = parser.binary(0)?;
    if parser.rest.is_empty() { Ok(expression) } else { Err(parser.error("expected an operator")) }
}

struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    taken: usize,
    names: Vec<&'t str>,
}

impl<'t> Parser<'t> {
    /// A run of letters and digits, or one other character.
    fn token(&self) -> &'t str {
        let word = self.rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(self.rest.len());
        &self.rest[..word.max(self.rest.ceil_char_boundary(1))]
    }

    fn span(&self) -> Span {
        let start = (self.text.len() - self.rest.len()) as u32;
        Span { start, end: start + self.token().len() as u32 }
    }

    fn error(&self, message: &str) -> Box<Diagnostic> {
        Diagnostic::error(Code::Syntax, self.span(), message).into()
    }

    fn take(&mut self) -> &'t str {
        let token = self.token();
        (self.rest, self.taken) = (self.rest[token.len()..].trim_start(), self.taken + 1);
        token
    }

    /// `keyword`, then an expression.
    fn after(&mut self, keyword: &str) -> Parsed<Expression> {
        self.expect(keyword).and_then(|_| self.binary(0))
    }

    fn expect(&mut self, token: &str) -> Parsed<&'t str> {
        if self.token() == token { Ok(self.take()) } else { Err(self.error(&format!("expected `{token}`"))) }
    }

    fn binary(&mut self, level: usize) -> Parsed<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.primary() };
        let mut left = self.binary(level + 1)?;
        while let Some(&(_, op)) = operators.iter().find(|operator| operator.0 == self.token()) {
            let span = self.span();
            self.take();
            left = Expression::Binary(op, span, [left, self.binary(level + 1)?].into());
        }
        Ok(left)
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let variable = self.names.iter().rposition(|&name| name == self.token()).map(Expression::Variable);
        match self.token() {
            _ if self.taken > MOST_TOKENS => {
                Err(self.error(&format!("the expression has more than {MOST_TOKENS} tokens")))
            }
            "(" => self.after("(").and_then(|inner| self.expect(")").map(|_| inner)),
            "if" => Ok(Expression::If([self.after("if")?, self.after("then")?, self.after("else")?].into())),
            "let" => self.binding(["=", "in"]).map(Expression::Let),
            "sum" => self.binding(["below", "of"]).map(Expression::Sum),
            token => {
                let leaf = token.parse().map(Expression::Number).ok().or(variable);
                let leaf = leaf.ok_or_else(|| self.error("expected a number or a name that is bound"))?;
                self.take();
                Ok(leaf)
            }
        }
    }

    /// A keyword and a name, then two expressions, of which the second sees the name.
    fn binding(&mut self, [first, second]: [&str; 2]) -> Parsed<Box<[Expression; 2]>> {
        let (_, name, outer) = (self.take(), self.take(), self.after(first)?);
        self.names.push(name);
        let inner = self.after(second)?;
        self.names.pop();
        Ok([outer, inner].into())
    }
}
