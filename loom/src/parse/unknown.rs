//! The errors for names that loomvm does not know.

use super::lexer::Token;
use loomvm_spec::Scalar;
use loomvm_spec::diagnostic::{Code, Diagnostic};
use loomvm_spec::source_op::SourceOp;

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
    let names = SourceOp::all().filter(|op| op.is_low() == is_low).map(SourceOp::name);
    unsupported(token).unwrap_or_else(|| name("op", token, names))
}

pub fn ty(token: Token) -> Diagnostic {
    let names = Scalar::ALL.iter().map(|scalar| scalar.name()).chain(["buffer", "view", "vector", "ref", "ptr"]);
    unsupported(token).unwrap_or_else(|| name("type", token, names.map(String::from)))
}

/// Says that `token` is no `what`, and suggests the nearest of `known`.
pub fn name(what: &str, token: Token, known: impl Iterator<Item = String>) -> Diagnostic {
    let error = Diagnostic::error(Code::UnknownName, token.span(), format!("unknown {what} `{:.60}`", token.text));
    let near = known.filter(|name| name.len().abs_diff(token.text.len()) <= 2);
    match near.map(|name| (strsim::levenshtein(&name, token.text), name)).min_by_key(|candidate| candidate.0) {
        Some((..=2, nearest)) => error.help(format!("did you mean `{nearest}`?")),
        _ => error,
    }
}
