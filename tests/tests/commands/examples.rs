//! The examples of `loomvm explain` and of the guides.

use crate::Folder;
use loomvm_lowering::bytecode::Module;
use loomvm_lowering::{lbc, print};
use loomvm_spec::Op;
use loomvm_spec::diagnostic::Code;
use loomvm_tests::{Ran, command, finish, root};
use std::process::Command;

/// The language and the text of each fenced block.
fn blocks(markdown: &str) -> Vec<(&str, &str)> {
    markdown.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

/// The bytecode of a function that returns a borrow, with and without the op that protects it.
fn listed_modules() -> [Module; 2] {
    let text = r#"type.decl import("lifetime", "object") @Item
        func.def @lend(%item: ref<@Item>) -> (ptr<@Item>) {
          %look = ref.borrow %item : ref<@Item> -> ptr<@Item>
          ref.release %item : ref<@Item>
          func.return %look : ptr<@Item>
        }"#;
    let right = loomvm::Module::from_source("main.loom", text).unwrap().bytecode().clone();
    let mut wrong = right.clone();
    let blocks =
        wrong.functions.values_mut().flat_map(|function| &mut function.body).flat_map(|body| body.blocks.values_mut());
    blocks.flat_map(|block| &mut block.insts).filter(|inst| inst.op == Op::Protect).for_each(|inst| inst.op = Op::Move);
    [wrong, right]
}

fn run(code: Code, (language, text): (&str, &str)) -> Ran {
    let folder = Folder::with(&[("main.loom", if language == "loom" { text } else { "" })]);
    match (language, code) {
        ("sh", _) => {
            let script = format!("loomvm() {{ \"$0\" \"$@\"; }}\n{text}");
            finish(
                Command::new("sh").current_dir(folder.path("")).args(["-c", &script]).arg(command().get_program()),
                b"",
            )
        }
        ("bytecode", _) => {
            let modules = listed_modules();
            let listed = modules.iter().find(|module| print::module(module).trim() == text.trim());
            let module = listed.unwrap_or_else(|| panic!("{}", modules.each_ref().map(print::module).join("\n")));
            std::fs::write(folder.path("main.lbc"), lbc::write(module)).unwrap();
            folder.run("check main.lbc")
        }
        (_, Code::MissingDefinition) => folder.run("build main.loom -o main.lbc"),
        (_, Code::ImportMismatch) => folder.run("check main.loom --provider LIFETIME"),
        (_, Code::CheckFailed) => folder.run("test main.loom"),
        _ => folder.run("check main.loom --remarks"),
    }
}

#[test]
fn every_code_has_a_wrong_example_that_gives_it_and_a_right_one_that_is_clean() {
    let folder = Folder::with(&[]);
    let listed = folder.run("explain").stdout;
    for &code in Code::ALL {
        assert!(listed.contains(code.as_str()));
        let explanation = folder.run(&format!("explain {}", code.as_str().to_lowercase())).stdout;
        let [wrong, right] = blocks(&explanation)[..] else { panic!("{explanation}") };
        let (wrong, right) = (run(code, wrong), run(code, right));
        let headings: Vec<_> =
            wrong.stderr.lines().filter(|line| line.starts_with("error") || line.starts_with("remark")).collect();
        assert!(matches!(headings[..], [only] if only.contains(&format!("[{code}]"))), "{code}: {wrong:?}");
        assert_eq!((right.status, &*right.stderr), (0, ""), "{code}");
    }
}

#[test]
fn the_programs_of_the_guides_are_canonical_and_pass() {
    for page in ["language", "ownership", "checking", "terms", "processes"] {
        let markdown = std::fs::read_to_string(root().join(format!("docs/{page}.md"))).unwrap();
        for (_, text) in blocks(&markdown).into_iter().filter(|block| block.0 == "loom") {
            let folder = Folder::with(&[("a.loom", text)]);
            for words in ["check a.loom --remarks --provider LIFETIME", "fmt --check a.loom", "test a.loom"] {
                assert_eq!(folder.run(words).stderr, "", "{text}");
            }
            assert!(!text.contains("@sum(") || folder.run("run a.loom abc").stdout == "294\n");
        }
    }
}
