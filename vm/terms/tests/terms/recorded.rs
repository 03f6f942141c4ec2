//! Calls that were recorded from Erlang. `LOOMVM_RECORDED_CALLS` names another file of them.

use crate::{elements, heap, term};
use loomvm_terms::{Cause, builtins, print};

#[test]
fn built_ins_give_what_erlang_gave() {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/conformance/erlang.tsv");
    let rows = std::fs::read_to_string(std::env::var("LOOMVM_RECORDED_CALLS").unwrap_or(default.into())).unwrap();
    let mut wrong = Vec::new();
    for row in rows.lines().filter(|row| !row.starts_with('#')) {
        let [module, name, args, class, expected] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let heap = &mut heap();
        let args = elements(term(heap, args));
        let outcome = builtins::find(module, name.trim_matches('\''), args.len()).expect(row).call(heap, &args);
        let (found_class, found) = match (heap.finish(outcome), heap.take_cause()) {
            (Ok(value), None) => ("ok".to_owned(), value),
            (Err(_), Some(Cause::Exception(class, reason))) => (print(heap, class.term()).unwrap(), reason),
            other => panic!("{row}: {other:?}"),
        };
        let (text, expected_term) = (print(heap, found).unwrap(), term(heap, expected));
        if (found_class.as_str(), text.as_str()) != (class, expected)
            || !loomvm_terms::equal(heap, found, expected_term).unwrap()
        {
            wrong.push(format!("{row}\t<- {found_class} {text}"));
        }
    }
    assert!(wrong.is_empty(), "{} rows are wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn the_manual_lists_exactly_the_built_ins() {
    let mut listed = Vec::new();
    for row in include_str!("../../../../docs/builtins.md").lines() {
        let [module, purity @ ("yes" | "no"), functions] = row.split(" | ").collect::<Vec<_>>()[..] else { continue };
        for (name, arities) in functions.split('`').filter_map(|function| function.rsplit_once('/')) {
            let module = module.trim_matches(['|', ' ', '`']);
            listed.extend(arities.split(',').map(|arity| (module, name, arity.parse().unwrap(), purity == "yes")));
        }
    }
    let mut table: Vec<_> = builtins::ALL.iter().map(|row| (row.module, row.name, row.arity(), row.is_pure)).collect();
    listed.sort_unstable();
    table.sort_unstable();
    assert_eq!(listed, table);
}
