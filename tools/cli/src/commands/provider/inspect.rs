//! `loomvm provider inspect`

use crate::failure::Outcome;
use loomvm::{Export, Interface, Type};
use loomvm_lowering::bytecode::QualifiedName;
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Inspect {
    /// A plugin, an Erlang NIF library, or `io` for the built-in provider
    #[arg(value_name = "LIB")]
    library: PathBuf,
}

impl Inspect {
    pub fn run(self) -> Outcome {
        let text = if self.library.as_os_str() == "io" {
            declarations(&Interface::of(&loomvm_io::Io::new().into_provider())?)
        } else {
            declarations(crate::plugins::open_either(&self.library)?.interface())
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}

fn declarations(provider: &Interface) -> String {
    let mut symbols = Names::default();
    let mut items = vec![comment(&provider.doc)];
    let own = provider
        .types
        .iter()
        .map(|ty| (QualifiedName { namespace: provider.namespace.clone(), name: ty.name.clone() }, ty.doc.as_str()));
    let used =
        provider.exports.iter().flat_map(|export| export.signature.params.iter().chain(&export.signature.results));
    let mut types = HashMap::new();
    for (payload, doc) in own.chain(used.filter_map(Type::payload).map(|payload| (payload.clone(), ""))) {
        types.entry(payload).or_insert_with_key(|QualifiedName { namespace, name }| {
            let symbol = symbols.fresh(&heck::AsUpperCamelCase(name).to_string(), "Type");
            items.push(format!("{}type.decl {} @{symbol}\n", comment(doc), import(namespace, name)));
            symbol
        });
    }
    for export in &provider.exports {
        let (purity, symbol) = (if export.is_pure() { "pure " } else { "" }, symbols.fresh(&export.name, "function"));
        let import = import(&provider.namespace, &export.name);
        items.push(format!(
            "{}func.decl {import} {purity}@{symbol}{}\n",
            comment(&export.doc),
            signature(export, &types)
        ));
    }
    items.retain(|item| !item.is_empty());
    items.join("\n")
}

fn signature(export: &Export, types: &HashMap<QualifiedName, String>) -> String {
    let spell = |ty: &Type| match ty {
        Type::Ref(payload) => format!("ref<@{}>", types[payload]),
        Type::Ptr(payload) => format!("ptr<@{}>", types[payload]),
        plain => plain.to_string(),
    };
    let mut names = Names::default();
    let params = export
        .param_names
        .iter()
        .zip(&export.signature.params)
        .map(|(name, ty)| format!("%{}: {}", names.fresh(name, "arg"), spell(ty)));
    let params = params.collect::<Vec<_>>().join(", ");
    let results = export.signature.results.iter().map(spell).collect::<Vec<_>>().join(", ");
    if results.is_empty() { format!("({params})") } else { format!("({params}) -> ({results})") }
}

/// Loom's strings have JSON's escapes.
fn import(namespace: &str, name: &str) -> String {
    format!("import({}, {})", serde_json::Value::from(namespace), serde_json::Value::from(name))
}

fn comment(doc: &str) -> String {
    doc.trim()
        .lines()
        .map(|line| format!("// {}", line.replace(char::is_control, " ")).trim_end().to_owned() + "\n")
        .collect()
}

/// Words for one scope, no two alike.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    /// `wanted`, as far as Loom's words allow.
    fn fresh(&mut self, wanted: &str, fallback: &str) -> String {
        let mut word = wanted.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        if word.is_empty() || word.starts_with(|first: char| first.is_ascii_digit()) {
            word.insert_str(0, fallback);
        }
        let mut candidates = std::iter::once(word.clone()).chain((2..).map(|number| format!("{word}_{number}")));
        candidates.find(|candidate| self.0.insert(candidate.clone())).unwrap_or_default()
    }
}
