use crate::Folder;
use loomvm::Tier;

const MAIN: &str = r#"type.decl import("lifetime", "object") @Thing
func.decl @make() -> (ref<@Thing>, i32)
global.rodata.decl @greeting
global.variable @count : i32 = 100

func.def public @main() -> (i32, i32, buffer) {
  %thing, %theirs = func.call @make() : () -> (ref<@Thing>, i32)
  ref.release %thing : ref<@Thing>
  %mine = global.load @count : i32
  %greeting = global.load @greeting : buffer
  func.return %mine, %theirs, %greeting : i32, i32, buffer
}"#;

const LIBRARY: &str = r#"type.decl import("lifetime", "object") @Item
func.decl import("lifetime") @create(i32) -> (ref<@Item>, ptr<@Item>)
global.rodata.def @greeting = utf8("hello")
global.variable @count : i32 = 7

func.def public @make() -> (ref<@Item>, i32) {
  %count = global.load @count : i32
  %item, %look = func.call @create(%count) : (i32) -> (ref<@Item>, ptr<@Item>)
  func.return %item, %count : ref<@Item>, i32
}"#;

#[test]
fn source_and_bytecode_link_to_the_same_program() {
    let folder = Folder::with(&[("main.loom", MAIN), ("library.loom", LIBRARY)]);
    for step in [
        "main.loom library.loom -o a.lbc",
        "main.loom --library -o main.lbc",
        "library.loom -o library.lbc",
        "main.lbc library.lbc -o b.lbc",
    ] {
        assert_eq!(folder.run(&format!("build {step}")).stderr, "");
    }
    assert_eq!(std::fs::read(folder.path("a.lbc")).unwrap(), std::fs::read(folder.path("b.lbc")).unwrap());
    for tier in Tier::AVAILABLE {
        let ran = folder.run(&format!("run b.lbc --provider LIFETIME --tier {}", tier.name()));
        assert_eq!(ran.stdout, "create 7\ndestroy 7\n100\n7\nhello\nretired 0\n");
    }
}

#[test]
fn a_failed_build_names_the_call_and_leaves_the_old_output() {
    let folder = Folder::with(&[("main.loom", MAIN), ("out.lbc", "old")]);
    folder.run("build main.loom --library -o main.lbc");
    for input in ["main.loom", "main.lbc"] {
        let ran = folder.run(&format!("build {input} -o out.lbc"));
        assert!(
            ran.status == 1 && ran.stderr.contains("BACKEND/059") && ran.stderr.contains("main.loom:7:3"),
            "{ran:?}"
        );
    }
    assert_eq!(folder.read("out.lbc"), "old");
}

#[test]
fn a_library_gets_the_same_checks() {
    let leaking = LIBRARY.replace("  func.return", "  %spare = ref.duplicate %item : ref<@Item>\n  func.return");
    let ran =
        Folder::with(&[("main.loom", MAIN), ("library.loom", &leaking)]).run("build main.loom library.loom -o out.lbc");
    assert!(
        ran.status == 1 && ran.stderr.contains("DOMINANCE/014") && ran.stderr.contains("library.loom:10:3"),
        "{ran:?}"
    );
}

#[test]
fn the_output_never_replaces_a_source() {
    let folder = Folder::with(&[("library.loom", LIBRARY)]);
    assert_eq!(folder.run("build library.loom -o ./library.loom").status, 2);
    assert_eq!(folder.read("library.loom"), LIBRARY);
}
