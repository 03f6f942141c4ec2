//! The notation for an op's text.

/// One element of a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A word or punctuation, as it stands.
    Text(&'static str),
    /// `%a`: one operand.
    Operand,
    /// `%a, ...`: one or more operands.
    Operands,
    /// `T`, `U`, `V` or `W`: the type of each slot with that letter.
    Type(char),
    /// `T, ...`: the type of each result.
    ResultTypes,
    /// `[I]`: literals and `index` values. The values are the last operands.
    Indexes,
    /// `@s`: a symbol.
    Symbol,
    /// `^b`: a block.
    Successor,
    /// `name(KIND)`: a named constant.
    Clause(&'static str, ClauseKind),
    /// A word in capitals: syntax that has a routine of its own in the parser and the printer.
    Directive(Directive),
}

/// A part with its place in the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// What is written.
    pub part: Part,
    /// Its spelling in the form.
    pub text: &'static str,
    /// The canonical layout puts a space before it.
    pub spaced: bool,
    /// It stands between `«` and `»`. Only clauses, `DICT` and `TYPED` may.
    pub optional: bool,
}

macro_rules! notation {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $word:literal $expansion:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $(#[doc = concat!("`", $expansion, "`")] $variant,)* }

        impl $name {
            fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }

            /// What it stands for, in the notation of the reference.
            pub const fn expansion(self) -> &'static str {
                match self { $(Self::$variant => $expansion,)* }
            }
        }
    };
}

notation! {
    /// What a clause holds.
    ClauseKind {
        Integer "N" "N";
        Literal "LITERAL" "LITERAL";
        Word "WORD" "word";
        String "STRING" "\"text\"";
        Range "RANGE" "LITERAL to LITERAL";
        List "LIST" "[LITERAL, ...]";
    }
}

notation! {
    /// Syntax beyond single operands, types and constants.
    Directive {
        Flags "FLAGS" "«<flags>»";
        Mode "MODE" "<MODE«, flags»>";
        Predicate "PREDICATE" "PREDICATE";
        Word "WORD" "word";
        String "STRING" "\"text\"";
        Literal "LITERAL" "LITERAL";
        Bytes "BYTES" "BYTES";
        Dict "DICT" "DICT";
        Promises "PROMISES" "[PRED, ...]";
        Modifiers "MODS" "«MODS»";
        Call "CALL" "(%a, ...) : (T, ...) «-> (U, ...)»";
        Passed "PASSED" "(%a, ...) : (T, ...)";
        Terms "TERMS" "«%a, ...»";
        Bracketed "BRACKETED" "(«%a, ...»)";
        Size "SIZE" "«, %size»";
        Handlers "HANDLERS" "«catch(%class: term, %reason: term, %stack: term) { … }» «after { … }»";
        Receipt "RECEIPT" "«timeout(%ms)» «accept(%candidate: term) { … }»";
        Results "RESULTS" "«-> (T, ...)»";
        Values "VALUES" "«%a, ... : T, ...»";
        Typed "TYPED" ": T";
        Arguments "ARGUMENTS" "«(%a: T, ...)»";
        Cases "CASES" "cases [N, ...] -> [^b, ...]";
        Rows "ROWS" "{ N = (%a, ...), ... } default(%d, ...)";
        Ranges "RANGES" "[align(N) %n, ...]";
        Peers "PEERS" "«peers %b, ...»";
        Region "REGION" "{ … }";
        Else "ELSE" "«else { … }»";
        Arms "ARMS" "{ case N { … } ... default { … } }";
        For "FOR" "%i = [%lo to %hi step %s]«(%x = %init : T, ...) -> (T, ...)» «HINTS» { … }";
        While "WHILE" "«(%x = %init : T, ...)» «-> (U, ...)» { … } do«(%y: U, ...)» { … }";
        Callees "CALLEES" "<@f«, @g»>";
        Trial "TRIAL" "[N](%n: index, %e: check.entropy) { … }";
        Comparison "COMPARISON" "(%a, ...) : (T, ...) -> [actual(%x: U, ...), expected(%y: U, ...)] { … }";
    }
}

impl Directive {
    /// Whether it follows the part before it with no space.
    const fn hugs(self) -> bool {
        use Directive::*;
        matches!(
            self,
            Flags | Mode | Call | Passed | Bracketed | Size | Arguments | While | Callees | Trial | Comparison
        )
    }
}

pub(super) fn pieces(form: &'static str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut rest = form;
    while !rest.is_empty() {
        let trimmed = rest.trim_start();
        let inner = trimmed.trim_start_matches('«');
        let (part, length) = first_part(inner);
        let hugs = matches!(part, Part::Directive(directive) if directive.hugs());
        let spaced = !hugs && (trimmed.len() < rest.len() || pieces.is_empty());
        pieces.push(Piece { part, text: &inner[..length], spaced, optional: inner.len() < trimmed.len() });
        rest = inner[length..].trim_start_matches('»');
    }
    pieces
}

/// The part that `text` starts with, and its length.
fn first_part(text: &'static str) -> (Part, usize) {
    const MORE: &str = ", ...";
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_.%@^".contains(c);
    let (word, after) = text.split_at(text.find(|c| !in_word(c)).unwrap_or(text.len()));
    let clause = after.strip_prefix('(').and_then(|after| after.split_once(')')).map(|(kind, _)| kind);
    match word.chars().next() {
        None if text.starts_with("[I]") => (Part::Indexes, 3),
        None if text.starts_with("->") => (Part::Text("->"), 2),
        None => (Part::Text(&text[..1]), 1),
        Some('%') if after.starts_with(MORE) => (Part::Operands, word.len() + MORE.len()),
        Some('%') => (Part::Operand, word.len()),
        Some('@') => (Part::Symbol, word.len()),
        Some('^') => (Part::Successor, word.len()),
        Some('T') if word.len() == 1 && after.starts_with(MORE) => (Part::ResultTypes, 1 + MORE.len()),
        Some(letter @ 'T'..='W') if word.len() == 1 => (Part::Type(letter), 1),
        Some(_) => match clause.and_then(|kind| Some((ClauseKind::from_word(kind)?, kind.len()))) {
            Some((kind, length)) => (Part::Clause(word, kind), word.len() + length + 2),
            None => (Directive::from_word(word).map_or(Part::Text(word), Part::Directive), word.len()),
        },
    }
}
