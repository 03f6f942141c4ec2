//! Files as people save them.

use crate::{accept, diagnose};
use loomvm_loom::{Position, Source};

const PROGRAM: &str = "// Приветствие\nfunc.def public @main() -> (buffer) {\n  %b = buffer.constant utf8(\"你好\") : buffer\n  func.return %b : buffer\n}\n";

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let clean = accept("a.loom", PROGRAM);
    for text in [
        PROGRAM.replace('\n', "\r\n"),
        format!("\u{feff}{PROGRAM}"),
        PROGRAM.replace("  ", "\t\t"),
        PROGRAM.trim_end().into(),
    ] {
        assert_eq!(accept("a.loom", &text), clean);
    }
}

#[test]
fn unreadable_text_is_one_error_that_names_the_cause() {
    let diagnose = |bytes: Vec<u8>| diagnose(&Source::from_bytes("a.loom", bytes));
    assert_eq!(
        diagnose(b"// ok\n// caf\xe9\n".into()),
        ["2:7 PARSE/002 the file is not UTF-8: byte 0xe9 starts no character"]
    );
    assert_eq!(
        diagnose(PROGRAM.replace('\n', "\r").into()),
        ["1:15 PARSE/002 a line ends in a bare carriage return (CR)"]
    );
    assert_eq!(
        diagnose(PROGRAM.replace(") :", ")\u{a0}:").into()),
        ["3:34 PARSE/002 a no-break space (U+00A0) outside a string"]
    );
}

#[test]
fn a_no_break_space_is_named_wherever_it_stands() {
    let text = "vm.target<core> @t\nfunc.def abi(a, {b = 1}) @f(%c: i1) -> (i1) {\n  scf.if %c {\n    %d = scalar.xori %c, %c : i1\n  } else {\n  }\n  func.return %c : i1\n}";
    for (at, _) in text.match_indices(' ') {
        let diagnostics = diagnose(&Source::new("a.loom", [&text[..at], "\u{a0}", &text[at + 1..]].concat()));
        assert!(diagnostics.first().is_some_and(|first| first.contains("no-break space")), "{at}: {diagnostics:?}");
    }
}

#[test]
fn columns_count_characters_on_long_lines() {
    let source = Source::new("a.loom", format!("é\n{}x", "語".repeat(1000)));
    assert_eq!(source.position(3 + 3000), Position { line: 2, column: 1001 });
    assert_eq!(source.rest_of_line(Position { line: 2, column: 1001 }).start, 3003);
}

#[test]
fn a_location_names_the_source_that_an_op_came_from() {
    let module = accept("a.loom", "func.def @f() {\n  func.return loc(\"b.src\":7:3)\n}");
    let body = module.functions.values().next().unwrap().body.as_ref().unwrap();
    let location = body.locations[body.blocks[body.entry()].terminator.loc];
    assert_eq!((&*module.files[location.file], location.line, location.column), ("b.src", 7, 3));
}

#[test]
fn a_diagnostic_names_that_source_too() {
    let diagnostics = diagnose(&Source::new("a.loom", "func.def @f() -> (i1) {\n  func.return loc(\"b.src\":7:3)\n}"));
    assert_eq!(
        diagnostics,
        ["2:3 STRUCTURE/001 `@f` returns 1 value, but here there are 0 (generated from b.src:7:3)"]
    );
}
