//! Damaged and extreme input gets diagnostics or valid bytecode, and nothing else.

use crate::{accept, cases, diagnose, on_small_stack};
use loomvm_loom::limits::REGION_DEPTH;
use loomvm_loom::{Source, format, parse, print};

/// Words, single punctuation marks and runs of space.
fn pieces(text: &str) -> Vec<&str> {
    text.split_inclusive(|c: char| !(c.is_alphanumeric() || "%@^#._-".contains(c)))
        .flat_map(|piece| {
            let (word, mark) = piece.split_at(piece.floor_char_boundary(piece.len() - 1));
            [word, mark]
        })
        .filter(|piece| !piece.is_empty())
        .collect()
}

#[test]
fn mutated_cases_are_rejected_or_give_valid_bytecode() {
    let rounds = std::env::var("LOOMVM_MUTATIONS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(7);
    let code = |text: String| {
        text.lines().filter(|line| !line.trim().starts_with("//")).flat_map(|line| [line, "\n"]).collect::<String>()
    };
    let cases: Vec<_> = cases().into_iter().map(code).collect();
    let everything: Vec<_> = cases.iter().flat_map(|text| pieces(text)).collect();
    for original in cases.iter().map(|text| pieces(text)) {
        for _ in 0..rounds {
            let mut mutated = original.clone();
            let at = rng.usize(..mutated.len());
            // A piece that starts like the old one is of its kind, so the text often gets past the parser.
            let alike = |piece: &&&str| piece.chars().next() == original[at].chars().next();
            match rng.u8(..8) {
                0 => drop(mutated.drain(at..(at + rng.usize(1..6)).min(original.len()))),
                1 => mutated.insert(at, rng.choice(&everything).unwrap()),
                2 => {
                    mutated[at] = rng
                        .choice(["0", "-1", "é", "\"", "9223372036854775807", "vector<3xi1>", "view<i8>", "index"])
                        .unwrap()
                }
                3 => mutated[at] = std::iter::repeat_with(|| rng.choice(&everything).unwrap()).find(alike).unwrap(),
                _ => mutated[at] = std::iter::repeat_with(|| rng.choice(&original).unwrap()).find(alike).unwrap(),
            }
            let text = mutated.concat();
            if diagnose(&Source::new("a.loom", &*text)).is_empty() {
                accept("a.loom", &text);
                accept("a.loom", &format(&Source::new("a.loom", text)).unwrap());
            }
        }
    }
}

fn nested(depth: usize) -> String {
    let openers =
        ["scf.if %c {\n", "scf.for %i = [%n to %n step %n] {\n", "scf.while {\nscf.condition %c : i1\n} do {\n"];
    let opened: String = openers.into_iter().cycle().take(depth).collect();
    format!("func.def @f(%c: i1, %n: index) {{\n{opened}{}func.return\n}}", "}\n".repeat(depth))
}

#[test]
fn regions_nest_to_the_limit_on_a_small_stack() {
    on_small_stack(|| {
        let source = Source::new("a.loom", nested(REGION_DEPTH));
        accept("a.loom", source.text());
        for text in [format(&source).unwrap(), print(&parse(&source).0)] {
            assert_eq!(text.lines().count(), source.text().lines().count());
        }
    });
}

#[test]
fn deeper_nesting_is_one_error() {
    on_small_stack(|| {
        let lists = format!("func.decl export(\"f\", {{k = {}", "[".repeat(100_000));
        for text in [nested(REGION_DEPTH + 1), nested(100_000), lists] {
            let diagnostics = diagnose(&Source::new("a.loom", text));
            assert!(
                diagnostics.len() <= 2 && diagnostics.iter().all(|line| line.contains("PARSE/004")),
                "{diagnostics:?}"
            );
        }
    });
}

#[test]
fn a_function_full_of_errors_does_not_hide_the_next() {
    let text = format!("func.def @f() {{\n{}}}\nfunc.def @g() {{\n}}", "  no.such_op\n".repeat(5000));
    let diagnostics = diagnose(&Source::new("a.loom", text));
    assert_eq!(diagnostics.len(), 21);
    assert_eq!(diagnostics[20], "5003:15 STRUCTURE/002 this block must end in a return or a branch");
}

#[test]
fn wide_vectors_cannot_ask_for_unbounded_memory() {
    let ops: String = (0..3000).map(|n| format!("%{n} = vector.addi %v, %v : vector<1024xi8>\n")).collect();
    let function = |name| format!("func.def @{name}(%v: vector<1024xi8>) {{\n{ops}func.return\n}}\n");
    let diagnostics = diagnose(&Source::new("a.loom", function("f") + &function("g")));
    assert!(matches!(&diagnostics[..], [only] if only.starts_with("1:1 PARSE/004")), "{diagnostics:?}");
}

#[test]
fn an_unclosed_list_costs_only_its_own_definition() {
    let text: String = (0..20_000).map(|n| format!("func.decl @f{n}(%n: index, view<[%n]xi8>\n")).collect();
    assert_eq!(loomvm_lowering::compile(&Source::new("a.loom", text)).diagnostics.len(), 20_000);
}
