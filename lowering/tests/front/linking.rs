//! The rules of linking.

use crate::accept;
use expect_test::expect;
use loomvm_lowering::link::{link, missing_definitions};
use loomvm_lowering::verify::verify;

/// The linked module's tables, or the errors.
fn linked(texts: &[&str]) -> String {
    let modules = texts.iter().enumerate().map(|(number, text)| accept(&format!("{number}.loom"), text)).collect();
    let errors = link(modules).and_then(|linked| {
        verify(&linked.module).unwrap();
        let missing = missing_definitions(&linked.module, linked.roots);
        if missing.is_empty() { Ok(linked.module) } else { Err(missing) }
    });
    match errors {
        Ok(module) => {
            let functions: Vec<_> = module.functions.values().map(|function| &*function.symbol).collect();
            format!(
                "{functions:?}; {} types, {} imports, {} data",
                module.types.len(),
                module.imports.len(),
                module.data.len()
            )
        }
        Err(errors) => errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
    }
}

const MAIN: &str = "func.decl @f()\nfunc.def public @main() {\n  func.call @f() : ()\n  func.return\n}";
const PUBLIC: &str = "func.def public @f() { func.return }";

#[test]
fn types_are_one_by_namespace_and_name() {
    let main = r#"type.decl import("other", "thing") @B  type.decl import("store", "item") @A
        func.decl import("store", "drop") @mine(ref<@A>)  func.decl @f(ref<@A>)"#;
    let library = r#"type.decl import("store", "item") @B  func.decl import("store", "drop") @theirs(ref<@B>)
        func.def public @f(%x: ref<@B>) { func.call @theirs(%x) : (ref<@B>) func.return }"#;
    expect![[r#"["f"]; 2 types, 1 imports, 0 data"#]].assert_eq(&linked(&[main, library]));
    expect!["1.loom:2:9: `@f` has another signature here than in 0.loom [SYMBOL/003]"]
        .assert_eq(&linked(&[&main.replace("@f(ref<@A>)", "@f(ref<@B>)"), library]));
}

#[test]
fn view_shapes_are_part_of_a_signature() {
    let library = "func.def public @f(%n: index, %v: view<[%n]xi8>) { func.return }";
    expect![[r#"["f"]; 0 types, 0 imports, 0 data"#]]
        .assert_eq(&linked(&["func.decl @f(%k: index, view<[%k]xi8>)", library]));
    assert!(linked(&["func.decl @f(index, view<4xi8>)", library]).contains("SYMBOL/003"));
}

#[test]
fn a_librarys_private_function_satisfies_nothing_and_clashes_with_nothing() {
    let private = "func.def @f() { func.return }";
    expect!["0.loom:3:3: `@f` is declared, but nothing defines it [BACKEND/059]"].assert_eq(&linked(&[MAIN, private]));
    expect![[r#"["main", "f", "f"]; 0 types, 0 imports, 0 data"#]].assert_eq(&linked(&[MAIN, private, PUBLIC]));
}

#[test]
fn a_missing_definition_matters_only_if_it_is_reached() {
    let unused = MAIN.replace("@main", "@unused");
    expect![[r#"["other", "f", "unused"]; 0 types, 0 imports, 0 data"#]]
        .assert_eq(&linked(&[&PUBLIC.replace("@f", "@other"), &unused]));
    assert!(linked(&["", &MAIN.replace("public", "initializer")]).contains("BACKEND/059"));
}

#[test]
fn two_definitions_must_both_be_linkonce() {
    let once = PUBLIC.replace("public", "public linkonce");
    expect![[r#"["main", "f"]; 0 types, 0 imports, 0 data"#]].assert_eq(&linked(&[MAIN, &once, &once]));
    expect!["2.loom:1:1: `@f` is defined here and in 1.loom [SYMBOL/002]"].assert_eq(&linked(&[MAIN, &once, PUBLIC]));
    expect!["1.loom:1:1: `f` is exported here and in 0.loom [SYMBOL/002]"]
        .assert_eq(&linked(&[PUBLIC, "func.def export(\"f\") @g() { func.return }"]));
}

#[test]
fn declared_data_needs_exactly_one_definition() {
    let main = "global.rodata.decl @d\nfunc.def public @main() -> (buffer) {\n%b = global.load @d : buffer\nfunc.return %b : buffer }";
    let data = "global.rodata.def @d = utf8(\"x\")";
    expect![[r#"["main"]; 0 types, 0 imports, 1 data"#]].assert_eq(&linked(&[main, data]));
    expect!["0.loom:3:1: `@d` is declared, but nothing defines it [BACKEND/059]"].assert_eq(&linked(&[main]));
    expect!["0.loom:3:1: `@d` is defined in both 1.loom and 2.loom [SYMBOL/002]"]
        .assert_eq(&linked(&[main, data, data]));
}
