//! The pages under `docs/ops` come from the op table. `UPDATE_EXPECT=1 cargo test -p loomvm-spec` rewrites them.

use expect_test::expect_file;
use loomvm_spec::scalar::Domain;
use loomvm_spec::source_op::{Arithmetic, Behavior, Class, Directive, Family, Part, Piece, Slot, SourceOp};
use std::fmt::Write;

/// Each page's file name, title, and the first words of its ops' names. Low ops have the last to themselves.
const PAGES: &[(&str, &str, &[&str])] = &[
    ("control", "Calls, branches and structured ops", &["func", "cfg", "scf"]),
    ("scalar", "Integers and floats", &["scalar"]),
    ("index", "Indexes and offsets", &["index"]),
    ("buffer", "Buffers and globals", &["buffer", "global"]),
    ("view", "Views, layouts and atomics", &["view", "encoding"]),
    ("vector", "Vectors", &["vector"]),
    ("ref", "Handles", &["ref"]),
    ("term", "Terms and exceptions", &["term", "exc", "proc"]),
    ("check", "Checks", &["check"]),
    ("low", "Authored Low", &[]),
];

fn page_of(op: SourceOp) -> &'static str {
    let name = op.name();
    let holds =
        |words: &[&str]| if op.is_low() { words.is_empty() } else { words.contains(&name.split('.').next().unwrap()) };
    PAGES.iter().find(|page| holds(page.2)).unwrap_or_else(|| panic!("no page has `{name}`")).0
}

fn spell(op: SourceOp, piece: &Piece) -> String {
    let takes_flags = !matches!(op, SourceOp::Arithmetic(_, arithmetic) if arithmetic.flags().is_empty());
    let text = match (piece.part, op.mode()) {
        (Part::Directive(Directive::Flags), _) if !takes_flags => String::new(),
        (Part::Directive(Directive::Predicate), Some(mode)) => mode.into(),
        (Part::Directive(Directive::Mode), Some(mode)) => Directive::Mode.expansion().replace("MODE", mode),
        (Part::Directive(directive), _) => directive.expansion().into(),
        (Part::Clause(name, kind), _) => format!("{name}({})", kind.expansion()),
        _ => piece.text.into(),
    };
    let (space, open, close) = (if piece.spaced { " " } else { "" }, "«", "»");
    if piece.optional { format!("{space}{open}{text}{close}") } else { format!("{space}{text}") }
}

fn form(op: SourceOp) -> String {
    let results = match op.row().results {
        [] => "",
        [Slot::Rest(_)] => "%r, ... = ",
        [_] => "%r = ",
        [_, Slot::Rest(_)] => "%r«, %s, ...» = ",
        [_, _] => "%r, %s = ",
        _ => "%r, %s, %u = ",
    };
    format!("{results}{}{}", op.name(), op.row().pieces().iter().map(|piece| spell(op, piece)).collect::<String>())
}

fn types(op: SourceOp) -> String {
    if let SourceOp::Arithmetic(family, arithmetic) = op {
        return arithmetic_types(family, arithmetic).into();
    }
    let row = op.row();
    let names = row
        .pieces()
        .iter()
        .filter(|piece| matches!(piece.part, Part::Operand | Part::Operands))
        .map(|piece| piece.text);
    let named = row.operands.iter().zip(names).chain(row.results.iter().zip(["%r", "%s", "%u"]));
    let mut facts = Vec::new();
    for (slot, name) in
        named.chain(row.operands.iter().filter(|slot| matches!(slot, Slot::Spelled(..))).map(|slot| (slot, "")))
    {
        let subject = if let Slot::Spelled(letter, _) = slot { letter.to_string() } else { name.into() };
        let fact = format!("`{subject}`: {}", slot.class().describe());
        if !matches!(slot.class(), Class::Any | Class::Term) && !facts.contains(&fact) {
            facts.push(fact);
        }
    }
    facts.join("; ")
}

fn arithmetic_types(family: Family, arithmetic: Arithmetic) -> &'static str {
    match (family, arithmetic.domain()) {
        (Family::Index, _) if arithmetic.takes_offset() => "`T`: `index` or `offset`",
        (Family::Index, _) => "`T`: `index`",
        (_, Domain::Int) => "`T`: an integer",
        (_, Domain::Float) => "`T`: a float",
        (_, Domain::Bits) => "`T`: an integer or a float",
    }
}

fn effect(op: SourceOp) -> &'static str {
    match op.row().behavior {
        Behavior::Reads => "reads",
        Behavior::Writes => "writes",
        Behavior::Terminates => "terminator",
        _ => "",
    }
}

fn page(name: &str, title: &str) -> String {
    let mut text = format!(
        "# {title}\n\n<!-- Generated from the op table by spec/tests/reference.rs. -->\n\n\
         [The language reference](../language.md#notation) explains the notation.\n\n"
    );
    if name == "vector" {
        text += "Every arithmetic op, comparison and conversion of [`scalar`](scalar.md) is also a `vector` op that works \
                 lane by lane, as in `vector.addi %a, %b : vector<4xi32>`. `vector.bitcast` may change the lane count.\n\n";
    }
    if name == "term" {
        text += "Operands and results are `term` unless a type is shown. [Terms](../terms.md) has their meaning.\n\n";
    }
    text += "| Form | Types | Effect | Meaning |\n|---|---|---|---|\n";
    let listed = |op: &SourceOp| page_of(*op) == name && !matches!(op, SourceOp::Arithmetic(Family::Vector, _));
    for op in SourceOp::all().filter(listed) {
        writeln!(text, "| `{}` | {} | {} | {} |", form(op), types(op), effect(op), op.doc()).unwrap();
    }
    text
}

#[test]
fn op_pages_are_current() {
    for (name, title, _) in PAGES {
        expect_file![format!("{}/../docs/ops/{name}.md", env!("CARGO_MANIFEST_DIR"))].assert_eq(&page(name, title));
    }
}

#[test]
fn every_op_is_found_by_its_name_and_mode() {
    for op in SourceOp::all() {
        let named = SourceOp::from_name(&op.name(), op.is_low()).unwrap();
        assert_eq!(op.mode().map_or(Some(named), |mode| named.with_mode(mode)), Some(op));
    }
}

#[test]
fn a_form_spells_exactly_the_letters_of_its_slots() {
    for op in SourceOp::all() {
        let row = op.row();
        let spelled = |letter| row.pieces().iter().any(|piece| piece.part == Part::Type(letter));
        let in_directive = matches!(op, SourceOp::For | SourceOp::LowConstant);
        for letter in 'T'..='W' {
            let has_slot = row
                .operands
                .iter()
                .chain(row.results)
                .any(|slot| matches!(*slot, Slot::Spelled(other, _) if other == letter));
            assert!(in_directive || spelled(letter) == has_slot, "{letter} in {}", op.name());
        }
    }
}
