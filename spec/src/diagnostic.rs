//! What is wrong with a program, and where.

mod codes;

pub use codes::Code;

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The program is rejected.
    Error,
    /// The program is accepted, but is probably not what was meant.
    Warning,
    /// The program is accepted, and this explains a cost.
    Remark,
}

/// A place, and what happens there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// What happens there; may be empty.
    pub text: String,
}

/// One finding about one source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The rule.
    pub code: Code,
    /// One sentence that stands by itself.
    pub message: String,
    /// The place that it is reported at.
    pub primary: Label,
    /// Other places that matter.
    pub notes: Vec<Label>,
    /// What to write instead.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(code: Code, span: Span, message: impl Into<String>) -> Self {
        let primary = Label { span, text: String::new() };
        Self { severity: Severity::Error, code, message: message.into(), primary, notes: Vec::new(), help: None }
    }

    /// A remark at `span`.
    pub fn remark(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Remark, ..Self::error(code, span, message) }
    }

    /// Says what happens at the primary place.
    #[must_use]
    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.primary.text = text.into();
        self
    }

    /// Adds another place.
    #[must_use]
    pub fn note(mut self, span: Span, text: impl Into<String>) -> Self {
        self.notes.push(Label { span, text: text.into() });
        self
    }

    /// Says what to write instead.
    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Whether it rejects the program.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
