use crate::Folder;
use expect_test::expect;
use loomvm_tests::{command, finish};
use serde_json::Value;
use std::process::Stdio;

const LEAK: &str = "type.decl import(\"lifetime\", \"object\") @Item
func.def @keep(%item: ref<@Item>) {
  func.return
}
";

const PROTECTED: &str = "type.decl import(\"lifetime\", \"object\") @Item
func.def @lend(%item: ref<@Item>) -> (ptr<@Item>) {
  %look = ref.borrow %item : ref<@Item> -> ptr<@Item>
  ref.release %item : ref<@Item>
  func.return %look : ptr<@Item>
}
";

/// `file:line:column severity code` for each line of JSON.
fn findings(stdout: &str) -> Vec<String> {
    let describe = |line: Value| {
        format!("{}:{}:{} {} {}", line["file"], line["line"], line["column"], line["severity"], line["code"])
            .replace('"', "")
    };
    stdout.lines().map(|line| describe(serde_json::from_str(line).unwrap())).collect()
}

#[test]
fn folders_are_searched_in_order_for_either_case_of_the_extension() {
    let folder = Folder::with(&[
        ("src/b.loom", LEAK),
        ("src/a/Ünï.LOOM", LEAK),
        ("src/notes.txt", "?"),
        ("src/.cache/c.loom", "?"),
    ]);
    let ran = folder.run("check src --format json");
    assert_eq!(findings(&ran.stdout), ["src/a/Ünï.LOOM:3:3 error DOMINANCE/014", "src/b.loom:3:3 error DOMINANCE/014"]);
    assert_eq!((ran.status, &*ran.stderr), (1, ""));
}

#[test]
fn an_unreadable_file_is_status_two_and_the_others_are_still_checked() {
    let ran = Folder::with(&[("a.loom", LEAK)]).run("check absent.loom a.loom");
    assert!(
        ran.status == 2 && ran.stderr.contains("cannot read absent.loom") && ran.stderr.contains("a.loom:3:3"),
        "{ran:?}"
    );
    assert_eq!(Folder::with(&[("empty/notes.txt", "")]).run("check empty").status, 2);
}

#[test]
fn remarks_are_shown_on_request_and_can_be_denied() {
    let folder = Folder::with(&[("a.loom", PROTECTED)]);
    let outcome = |flags: &str| {
        let ran = folder.run(&format!("check a.loom --format json{flags}"));
        (ran.status, findings(&ran.stdout).concat())
    };
    assert_eq!(outcome(""), (0, "".into()));
    assert_eq!(outcome(" --remarks"), (0, "a.loom:3:3 remark DOMINANCE/021".into()));
    assert_eq!(outcome(" --deny DOMINANCE/021"), (1, "a.loom:3:3 error DOMINANCE/021".into()));
    assert_eq!(outcome(" --deny NO/000").0, 2);
}

#[test]
fn a_file_name_stays_text_in_annotations_and_sarif() {
    let folder = Folder::with(&[("a,b:%\n::c.loom", LEAK)]);
    let annotations = folder.run("check . --format github").stdout;
    let start = "::error file=a%2Cb%3A%25%0A%3A%3Ac.loom,line=3,endLine=3,col=3,endColumn=14,title=DOMINANCE/014::";
    assert!(
        annotations.starts_with(start) && annotations.contains("`%25item`") && annotations.lines().count() == 1,
        "{annotations}"
    );

    let log: Value = serde_json::from_str(&folder.run("check . --format sarif").stdout).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!([&log["version"], &result["ruleId"], &result["level"]], ["2.1.0", "DOMINANCE/014", "error"]);
    expect![[r#"{"artifactLocation":{"uri":"a%2Cb%3A%25%0A%3A%3Ac.loom"},"region":{"endColumn":14,"endLine":3,"startColumn":3,"startLine":3}}"#]]
        .assert_eq(&result["locations"][0]["physicalLocation"].to_string());
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 2);
}

#[test]
fn a_clean_run_still_writes_a_sarif_log() {
    let log: Value =
        serde_json::from_str(&Folder::with(&[("a.loom", "")]).run("check a.loom --format sarif").stdout).unwrap();
    assert_eq!(log["runs"][0]["results"], serde_json::json!([]));
}

#[test]
fn colour_follows_the_usual_variables() {
    let folder = Folder::with(&[("a.loom", LEAK)]);
    let is_coloured = |variables: &[&str]| {
        let mut command = command();
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().map(|name| (name, "1")));
        finish(command.arg("check").arg(folder.path("a.loom")), b"").stderr.contains('\x1b')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_coloured), [false, true, false]);
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    let folder = Folder::with(&[("a.loom", LEAK)]);
    let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
    let output = command()
        .args(["check", "--format", "json"])
        .arg(folder.path("a.loom"))
        .stdout(closed)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn a_provider_is_needed_only_to_check_imports() {
    let imports = r#"type.decl import("lifetime", "object") @Item
type.decl import("lifetime", "other") @Other
func.decl import("lifetime") @read(ptr<@Item>)
func.decl import("lifetime") @consume(ptr<@Item>)
func.decl import("lifetime") @absent()"#;
    let folder = Folder::with(&[("a.loom", imports)]);
    assert_eq!(folder.run("check a.loom").status, 0);
    let ran = folder.run("check a.loom --format json --provider LIFETIME");
    assert_eq!(findings(&ran.stdout), [2, 4, 5].map(|line| format!("a.loom:{line}:1 error BACKEND/002")));
    folder.run("build a.loom -o a.lbc");
    assert_eq!(
        findings(&folder.run("check a.lbc --format json --provider LIFETIME").stdout)[1],
        "a.loom:4:1 error BACKEND/002"
    );
}
