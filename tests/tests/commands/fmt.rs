use crate::Folder;

const UNTIDY: &str = "// Why.\nfunc.def @f( ){func.return}";
const TIDY: &str = "// Why.\nfunc.def @f() {\n  func.return\n}\n";

#[test]
fn check_changes_nothing_and_passes_after_formatting() {
    let folder = Folder::with(&[("a.loom", UNTIDY)]);
    let ran = folder.run("fmt --check .");
    assert!(ran.status == 1 && ran.stderr.contains("a.loom:2:") && folder.read("a.loom") == UNTIDY, "{ran:?}");
    assert_eq!([folder.run("fmt .").status, folder.run("fmt --check .").status], [0, 0]);
    assert_eq!(folder.read("a.loom"), TIDY);
}

#[test]
fn line_ends_and_a_byte_order_mark_are_kept() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::with(&[("a.loom", &saved(UNTIDY))]);
    assert_eq!([folder.run("fmt a.loom").status, folder.run("fmt --check a.loom").status], [0, 0]);
    assert_eq!(folder.read("a.loom"), saved(TIDY));
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone() {
    let folder = Folder::with(&[("a.loom", "func.def @f( {"), ("b.loom", UNTIDY)]);
    assert_eq!(folder.run("fmt .").status, 1);
    assert_eq!([folder.read("a.loom"), folder.read("b.loom")], ["func.def @f( {", TIDY]);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("real.txt", UNTIDY)]);
    std::fs::set_permissions(folder.path("real.txt"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.txt", folder.path("link.loom")).unwrap();
    assert_eq!(folder.run("fmt .").status, 0);
    assert!(folder.path("link.loom").is_symlink() && folder.read("real.txt") == TIDY);
    assert_eq!(folder.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
