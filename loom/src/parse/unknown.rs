//! The errors for names that loomvm does not know.

use super::lexer::Token;
use loomvm_spec::Scalar;
use loomvm_spec::diagnostic::{Code, Diagnostic};
use loomvm_spec::source_op::SourceOp;
use std::sync::LazyLock;

/// Names, or their starts, of the parts of Loom that loomvm leaves out, and what each is for.
const UNSUPPORTED: &[(&[&str], &str)] = &[
    (&["vector."], "shuffles, reductions, masks and other vector ops beyond lane-by-lane arithmetic"),
    (&["kernel.", "target."], "GPU kernels"),
    (&["template.", "config."], "implementations and constants that are chosen at link time"),
    (&["command.", "hal.", "tile", "pool", "tensor."], "device programs and their storage"),
    (&["encoding.", "#encoding."], "quantized storage formats"),
    (&["func.location"], "source positions as values"),
    (&["check.file.", "check.oracle.", "check.expect.event"], "checks against files, outside references or events"),
];

pub fn unsupported(token: Token) -> Option<Diagnostic> {
    let (_, purpose) = UNSUPPORTED.iter().find(|(names, _)| names.iter().any(|name| token.text.starts_with(name)))?;
    let error = Diagnostic::error(Code::Unsupported, token.span(), format!("`{:.60}` is unsupported", token.text));
    Some(error.help(format!("loomvm has no {purpose}")))
}

pub fn op(token: Token, is_low: bool) -> Diagnostic {
    if SourceOp::from_name(token.text, !is_low).is_some() {
        let place = if is_low { "cannot be used in" } else { "belongs in" };
        return Diagnostic::error(Code::Placement, token.span(), format!("`{}` {place} a `low.func.def`", token.text));
    }
    static NAMES: LazyLock<Vec<(bool, String)>> =
        LazyLock::new(|| SourceOp::all().map(|op| (op.is_low(), op.name())).collect());
    let names = NAMES.iter().filter(|name| name.0 == is_low).map(|name| &name.1);
    unsupported(token).unwrap_or_else(|| name("op", token, names))
}

pub fn ty(token: Token) -> Diagnostic {
    let names =
        Scalar::ALL.iter().map(|scalar| scalar.name()).chain(["buffer", "view", "vector", "ref", "ptr", "term"]);
    unsupported(token).unwrap_or_else(|| name("type", token, names))
}

/// Says that `token` is no `what`, and suggests the nearest of `known`.
pub fn name(what: &str, token: Token, known: impl Iterator<Item = impl AsRef<str>>) -> Diagnostic {
    let error = Diagnostic::error(Code::UnknownName, token.span(), format!("unknown {what} `{:.60}`", token.text));
    // With at most two edits, few characters can be new, which is much cheaper to test.
    let is_near = |name: &str| {
        name.len().abs_diff(token.text.len()) <= 2 && (letters(name) ^ letters(token.text)).count_ones() <= 4
    };
    let distances =
        known.filter(|name| is_near(name.as_ref())).map(|name| (strsim::levenshtein(name.as_ref(), token.text), name));
    match distances.min_by_key(|candidate| candidate.0) {
        Some((..=2, nearest)) => error.help(format!("did you mean `{}`?", nearest.as_ref())),
        _ => error,
    }
}

fn letters(word: &str) -> u128 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte & 127))
}
