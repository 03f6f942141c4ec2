//! The text of what is neither a value nor a type.

use crate::ir::{Data, Origin};

/// `a, b, c`
pub fn join<T>(items: impl IntoIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

pub fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn bytes(bytes: &[u8]) -> String {
    match std::str::from_utf8(bytes) {
        Ok(text) if !text.contains(|c: char| c.is_control() && c != '\n') => format!("utf8({})", string(text)),
        _ => format!("bytes(\"{}\")", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
    }
}

pub fn dict(entries: &[(String, Data)]) -> String {
    format!("{{{}}}", join(entries, |(key, value)| format!("{key} = {}", data(value))))
}

pub fn data(value: &Data) -> String {
    match value {
        Data::Literal(literal) => literal.to_string(),
        Data::String(text) => string(text),
        Data::Word(text) | Data::Attribute(text) => text.clone(),
        Data::Symbol(name) => format!("@{name}"),
        Data::Bytes(contents) => bytes(contents),
        Data::List(items) => format!("[{}]", join(items, data)),
        Data::Dict(entries) => dict(entries),
    }
}

/// With a space before it, or empty.
pub fn location(origin: Option<&Origin>) -> String {
    origin.map(|Origin { file, line, column }| format!(" loc({}:{line}:{column})", string(file))).unwrap_or_default()
}
