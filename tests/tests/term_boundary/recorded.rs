//! Calls that were recorded from Erlang, through the built-ins and through the ops of the same meaning.

use crate::{programs, term};
use loomvm::{OwnedTerm, Value};
use std::collections::BTreeMap;

struct Row {
    /// The module, the name and the arity.
    function: (&'static str, &'static str, usize),
    args: Vec<OwnedTerm>,
    outcome: (&'static str, &'static str),
}

fn rows() -> Vec<Row> {
    let lines = include_str!("../../conformance/erlang.tsv").lines().filter(|line| !line.starts_with('#'));
    let row = |line: &'static str| {
        let [module, name, args, class, result] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let args: Vec<_> = term(args).term().as_list().unwrap().into_iter().map(OwnedTerm::from).collect();
        Row { function: (module, name.trim_matches('\''), args.len()), args, outcome: (class, result) }
    };
    lines.map(row).collect()
}

/// Ops that leave in `%r` what the built-in gives for `%a0`, `%a1`, ...
fn as_ops(name: &str, arity: usize) -> Option<String> {
    let boolean = |op: &str| format!("%b = {op}\n %r = term.box %b : i1");
    let renamed = |names: &[(&str, &'static str)]| names.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
    let index = "%n = term.unbox %a0 : index\n %k = index.constant 1 : index\n %i = index.sub %n, %k : index\n";
    let predicates = [
        ("=:=", "eq"),
        ("=/=", "ne"),
        ("==", "like"),
        ("/=", "unlike"),
        ("<", "lt"),
        ("=<", "le"),
        (">", "gt"),
        (">=", "ge"),
    ];
    Some(match (name, arity) {
        ("+" | "-" | "*" | "/", 2) => {
            format!("%r = term.{} %a0, %a1", renamed(&[("+", "add"), ("-", "sub"), ("*", "mul"), ("/", "fdiv")])?)
        }
        ("div" | "rem" | "band" | "bor" | "bxor" | "bsl" | "bsr", 2) => format!("%r = term.{name} %a0, %a1"),
        ("-" | "bnot" | "hd" | "tl", 1) => {
            format!("%r = term.{} %a0", renamed(&[("-", "neg"), ("bnot", "bnot"), ("hd", "head"), ("tl", "tail")])?)
        }
        ("element", 2) => format!("{index} %r = term.element %a1[%i]"),
        ("setelement", 3) => format!("{index} %r = term.with %a1[%i], %a2"),
        ("put" | "update", 3) => format!("%r = term.map.{name} %a2, %a0, %a1"),
        ("is_map_key", 2) => "%b, %v = term.map.find %a1, %a0\n %r = term.box %b : i1".to_owned(),
        (_, 1) => boolean(&format!("term.is {}, %a0", name.strip_prefix("is_").filter(|&kind| kind != "port")?)),
        _ => boolean(&format!("term.cmp {}, %a0, %a1", renamed(&predicates)?)),
    })
}

/// Runs each row that `body` has code for. A row's arguments are passed in, or else are literals that can be folded.
fn run_rows(are_literals: bool, body: impl Fn(usize, (&str, &str, usize)) -> Option<(String, String)>) {
    let (rows, mut source, mut entries) = (rows(), String::new(), BTreeMap::new());
    let key = |position: usize, row: &Row| (row.function, if are_literals { position } else { 0 });
    for (position, row) in rows.iter().enumerate() {
        let Some((declaration, ops)) =
            body(position, row.function).filter(|_| !entries.contains_key(&key(position, row)))
        else {
            continue;
        };
        let literal = |(n, arg): (usize, &OwnedTerm)| {
            format!("%a{n} = term.constant {}\n", serde_json::Value::from(arg.to_string()))
        };
        let literals: String = row.args.iter().enumerate().filter(|_| are_literals).map(literal).collect();
        let params: Vec<_> = (0..row.args.len()).filter(|_| !are_literals).map(|n| format!("%a{n}: term")).collect();
        source += &format!(
            "{declaration}\nfunc.def public @f{position}({}) -> (term) {{\n{literals}{ops}\n func.return %r : term\n}}\n",
            params.join(", ")
        );
        entries.insert(key(position, row), format!("f{position}"));
    }
    assert!(entries.len() > 30);
    for program in programs(&source, |_| {}).take(if are_literals { 2 } else { usize::MAX }) {
        let mut process = program.process().unwrap();
        for (position, row) in rows.iter().enumerate() {
            let Some(entry) = entries.get(&key(position, row)) else { continue };
            let mut args: Vec<_> = row.args.iter().filter(|_| !are_literals).cloned().map(Value::from).collect();
            let (class, result) = match process.call(entry, &mut args) {
                Ok(results) => ("ok", results[0].to_string()),
                Err(error) => error
                    .exception()
                    .map(|raised| (raised.class.name(), raised.reason.to_string()))
                    .unwrap_or_else(|| panic!("{error}")),
            };
            assert_eq!((class, result.as_str()), row.outcome, "{:?} of {:?}", row.function, row.args);
        }
    }
}

#[test]
fn through_the_built_ins() {
    for are_literals in [false, true] {
        run_rows(are_literals, |position, (module, name, arity)| {
            let list =
                |form: &str| (0..arity).map(|n| form.replace('N', &n.to_string())).collect::<Vec<_>>().join(", ");
            let declaration =
                format!("func.decl import({module:?}, {name:?}) @b{position}({}) -> (term)", list("%aN: term"));
            Some((declaration, format!("%r = func.call @b{position}({}) : ({}) -> (term)", list("%aN"), list("term"))))
        });
    }
}

#[test]
fn through_the_ops() {
    for are_literals in [false, true] {
        run_rows(are_literals, |_, (_, name, arity)| as_ops(name, arity).map(|ops| (String::new(), ops)));
    }
}
