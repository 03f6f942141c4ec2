//! Terms as hosts, providers and the command line see them, in every tier.

mod appending;
mod json;
mod providers;
mod recorded;

use loomvm::{Class, Engine, ErrorKind, Exception, Limits, Module, OwnedTerm, Program, Settings, Value};
use loomvm_tests::{every_tier, loomvm};

fn term(text: &str) -> OwnedTerm {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// `source` in every tier, and then again with a collection at every safepoint.
fn programs(source: &str, prepare: impl Fn(&Engine)) -> impl Iterator<Item = Program> {
    let module = Module::from_source("test.loom", source).unwrap_or_else(|error| panic!("{error}"));
    let stressed = every_tier().map(|settings| Settings { stress_collector: true, ..settings });
    every_tier().chain(stressed).map(move |settings| {
        println!("with {settings:?}");
        let engine = Engine::with_settings(settings);
        prepare(&engine);
        engine.link(&module).unwrap_or_else(|error| panic!("{error}"))
    })
}

const PROGRAM: &str = r#"
    func.def public @wrap(%x: term) -> (term) {
      %literal = term.constant "[1.5, <<7:520>>]"
      %pair = term.tuple %x, %literal
      func.return %pair : term
    }
    func.def public @toss(%x: term) {
      exc.raise throw, %x
    }
    func.def public @cell(%x: term) -> (term) {
      %one = index.constant 1 : index
      %cell = term.array %one, %x
      func.return %cell : term
    }
"#;

#[test]
fn results_and_reasons_outlive_their_program_and_cross_threads() {
    let argument = term("#{k => #Point{x = 1, y = [a|b]}}");
    for program in programs(PROGRAM, |_| {}) {
        let mut process = program.process().unwrap();
        let typed = program.function::<&OwnedTerm, OwnedTerm>("wrap").unwrap().call(&mut process, &argument).unwrap();
        assert_eq!(process.call("wrap", &mut [argument.clone().into()]).unwrap(), [Value::Term(typed.clone())]);
        let error = process.call("toss", &mut [typed.clone().into()]).unwrap_err();
        drop((process, program));
        assert_eq!(error.exception(), Some(Exception { class: Class::Throw, reason: typed.clone() }));
        let text = std::thread::spawn(move || typed.to_string()).join().unwrap();
        assert_eq!(term(&text), term("{#{k => #Point{x = 1, y = [a|b]}}, [1.5, <<7:520>>]}"));
    }
}

#[test]
fn an_array_can_be_read_but_not_passed_back() {
    for program in programs(PROGRAM, |_| {}) {
        let (mut process, cell) =
            (program.process().unwrap(), program.function::<OwnedTerm, OwnedTerm>("cell").unwrap());
        let array = cell.call(&mut process, term("a")).unwrap();
        assert_eq!(array.to_string(), "#Array[a]");
        assert_eq!(cell.call(&mut process, array).unwrap_err().kind(), ErrorKind::BadCall);
    }
}

#[test]
fn arguments_of_many_calls_are_collected() {
    let argument = OwnedTerm::new(vec![1.5; 500]).unwrap();
    for program in programs(PROGRAM, |_| {}) {
        let mut process = program.process_with(&Limits { max_memory: Some(1 << 20), ..Limits::default() }).unwrap();
        let wrap = program.function::<&OwnedTerm, OwnedTerm>("wrap").unwrap();
        (0..300).for_each(|_| drop(wrap.call(&mut process, &argument).unwrap()));
    }
}

#[test]
fn printing_a_vast_term_ends_at_the_memory_limit() {
    let vast = OwnedTerm::build(|env| (0..100).fold(env.atom("a"), |half, _| env.make((half, half)))).unwrap();
    let program = programs(PROGRAM, |_| {}).next().unwrap();
    let mut process = program.process_with(&Limits { max_memory: Some(1 << 16), ..Limits::default() }).unwrap();
    assert_eq!(process.print(&vast).unwrap_err().kind(), ErrorKind::MemoryLimit);
    assert_eq!(process.print(&term("{a}")).unwrap(), "{a}");
}

#[test]
fn halt_sets_the_exit_status_after_what_was_displayed() {
    let (folder, source) = (
        tempfile::tempdir().unwrap(),
        r#"
        func.decl import("erlang", "display") @display(%x: term) -> (term)
        func.decl import("erlang", "halt") @halt(%x: term) -> (term)
        func.def public @main(%x: term) {
          %shown = func.call @display(%x) : (term) -> (term)
          %never = func.call @halt(%x) : (term) -> (term)
          func.return
        }
    "#,
    );
    let file = folder.path().join("halt.loom").display().to_string();
    std::fs::write(&file, source).unwrap();
    for tier in loomvm::Tier::AVAILABLE {
        let ran = loomvm(["run", &file, "--tier", tier.name(), "7"]);
        assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.as_str()), (7, "7\n", ""));
    }
}

#[test]
fn the_command_reads_and_prints_erlang_syntax() {
    let run = |argument| loomvm(["run", "examples/json.loom", "--entry", "parse", argument]);
    assert_eq!(run(r#"<<"[1, {\"a\": null}]">>"#).stdout, "[1,#{<<97>> => null}]\n");
    let refused = run("{a,");
    assert_eq!(refused.status, 2);
    assert!(refused.stderr.contains("expected a term, but the text ends at byte 3"), "{}", refused.stderr);
}
