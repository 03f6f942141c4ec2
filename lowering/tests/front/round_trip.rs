//! Printing and formatting keep a module's meaning.

use crate::{accept, cases, random};
use loomvm_loom::ir::{self, SourceOp};
use loomvm_loom::{Source, format, parse, print};
use loomvm_lowering::bytecode::Module;
use loomvm_lowering::{compile, compile_ir};
use std::collections::HashSet;

/// Leaves out the places that are positions in the text itself.
fn without_positions(mut module: Module) -> Module {
    let bodies = module.functions.values_mut().flat_map(|function| &mut function.body);
    let locations = bodies
        .flat_map(|body| body.locations.values_mut())
        .chain(module.imports.values_mut().map(|import| &mut import.location));
    locations
        .filter(|location| location.file.as_u32() == 0)
        .for_each(|location| (location.line, location.column) = (0, 0));
    module
}

fn formatted(text: &str) -> String {
    format(&Source::new("a.loom", text)).unwrap_or_else(|errors| panic!("{errors:?}\n{text}"))
}

fn survives_printing(mut module: ir::Module) {
    let text = print(&module);
    let expected = compile_ir(&mut module, &Source::new("a.loom", ""), Vec::new());
    assert_eq!(Some(without_positions(accept("a.loom", &text))), expected.module.map(without_positions), "{text}");
    assert_eq!(print(&parse(&Source::new("a.loom", &*text)).0), text);
    assert_eq!(formatted(&text), text);
}

fn accepted_cases() -> impl Iterator<Item = String> {
    cases().into_iter().filter(|text| compile(&Source::new("a.loom", text)).module.is_some())
}

#[test]
fn print_then_parse_gives_the_same_random_module() {
    (0..300).map(random::module).for_each(survives_printing);
}

#[test]
fn print_then_parse_gives_the_same_case() {
    accepted_cases().for_each(|text| survives_printing(parse(&Source::new("a.loom", text)).0));
}

#[test]
fn the_cases_use_every_op_but_plain_arithmetic() {
    let modules: Vec<_> = accepted_cases().map(|text| parse(&Source::new("a.loom", text)).0).collect();
    let functions = modules.iter().flat_map(|module| module.items()).filter_map(ir::Item::function);
    let used: HashSet<_> = functions.flat_map(ir::Function::ops).map(|op| op.kind).collect();
    let is_covered = |op: &SourceOp| used.contains(op) || matches!(op, SourceOp::Arithmetic(..));
    assert_eq!(SourceOp::all().filter(|op| !is_covered(op)).collect::<Vec<_>>(), []);
}

#[test]
fn formatting_undoes_any_spacing_and_keeps_every_comment() {
    let mut rng = fastrand::Rng::with_seed(1);
    for text in accepted_cases() {
        let canonical = formatted(&text);
        assert_eq!(formatted(&canonical), canonical);
        let (mut respaced, mut commented, mut comments) = (String::new(), String::new(), 0);
        for line in canonical.lines() {
            // What is within strings, comments and the brackets that the parser skips stays as it is.
            let is_verbatim =
                ["\"", "//", "loc(", "abi(", "source_signature", "where"].iter().any(|mark| line.contains(mark));
            let words: Vec<_> = if is_verbatim { vec![line] } else { line.split_whitespace().collect() };
            for (position, word) in words.iter().enumerate() {
                let gaps = if position == 0 { ["", " ", "\t"] } else { [" ", "\t ", "\n"] };
                respaced.extend([rng.choice(gaps).unwrap(), word]);
                commented += word;
                comments += 1;
                commented += &if is_verbatim { format!("\n// <{comments}>\n") } else { format!(" // <{comments}>\n") };
            }
            respaced += "\r\n";
        }
        assert_eq!(formatted(&respaced), canonical);
        let commented = formatted(&commented);
        assert_eq!(formatted(&commented), commented);
        assert_eq!(commented.matches("// <").count(), comments);
        assert_eq!(without_positions(accept("a.loom", &commented)), without_positions(accept("a.loom", &text)));
    }
}

#[test]
fn the_canonical_layout() {
    let text = "\n\n// Head.\n#l=#encoding.layout.strided< strides = [ 2 ] >\nfunc.def   @f ( %v : view< 4 x f32,#l > ,%c:i1)->(){ // Why.\n\n\n\
                scf.if %c{\n// Nothing.\n\n}else{}\n\n\n\n%x=view.load%v [ 0x1 ]:view<4xf32,#l>->f32 func.return}func.decl @g()";
    expect_test::expect![[r#"
        // Head.
        #l = #encoding.layout.strided<strides=[2]>
        func.def @f(%v: view<4xf32, #l>, %c: i1) -> () { // Why.
          scf.if %c {
            // Nothing.
          } else {
          }

          %x = view.load %v[0x1] : view<4xf32, #l> -> f32
          func.return
        }

        func.decl @g()
    "#]]
    .assert_eq(&formatted(text));
}
