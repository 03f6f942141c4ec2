//! The C ABI and plugin loading, with plugins that the system's C compiler builds.

use loomvm_abi::*;
use loomvm_tests::{Ran, command, finish, loomvm, plugin, root};
use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

fn cc(source: &Path, flags: &[&str], output: &Path) {
    let ran = finish(
        Command::new("cc").arg("-I").arg(root().join("spec/abi/include")).arg(source).args(flags).arg("-o").arg(output),
        b"",
    );
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}

fn variant(folder: &TempDir, name: &str, define: &str) -> PathBuf {
    let library = folder.path().join(format!("lib{name}.so"));
    cc(&root().join("tests/tests/plugins/variant.c"), &["-shared", "-fPIC", "-D", define], &library);
    library
}

fn run(folder: &TempDir, tier: &str, entry: &str, libraries: &[&Path]) -> Ran {
    let source = r#"type.decl import("variant", "thing") @Thing
    func.decl import("variant", "half") @half() -> (ref<@Thing>, i32)
    func.decl import("variant", "9 \"lives\"") @quick() -> (ref<@Thing>)
    func.def public @two() -> (ref<@Thing>) {
      %thing, %number = func.call @half() : () -> (ref<@Thing>, i32)
      func.return %thing : ref<@Thing>
    }
    func.def public @one() -> (ref<@Thing>) {
      %thing = func.call @quick() : () -> (ref<@Thing>)
      func.return %thing : ref<@Thing>
    }"#;
    let path = folder.path().join("main.loom");
    std::fs::write(&path, source).unwrap();
    let providers = libraries.iter().flat_map(|library| [Path::new("--provider"), library]);
    finish(command().arg("run").arg(path).args(["--tier", tier, "--entry", entry]).args(providers), b"")
}

#[test]
fn the_header_has_the_layouts_and_constants_of_the_crate() {
    let mut facts: Vec<(String, usize)> = Vec::new();
    macro_rules! layouts {
        ($($rust:ident $c:ident { $($field:ident)* })*) => {$(
            facts.push((format!("sizeof({})", stringify!($c)), size_of::<$rust>()));
            $(facts.push((format!("offsetof({}, {})", stringify!($c), stringify!($field)).replace(" namespace", " name_space"), offset_of!($rust, $field)));)*
        )*};
    }
    layouts! {
        Str LoomStr { data length }
        Call LoomCall { fail }
        Object LoomObject { count descriptor }
        TypeDescriptor LoomType { finalize is_leaf name doc }
        Buffer LoomBuffer { object data readable writable is_writable }
        Field LoomField { kind type_namespace type_name name }
        Reply LoomReply { value status }
        FunctionDescriptor LoomFunction { name doc params param_count results result_count flags uniform direct }
        Host LoomHost { size finalize new_buffer provider_state process_state terms processes }
        Task LoomTask { state poll free }
        Processes LoomProcesses { size current whereis is_alive send hold release watch unwatch suspend wake is_abandoned }
        TermView LoomTermView { kind integer real data length }
        Terms LoomTerms {
            size env new_env free_env inspect make read_bits record_name map_find map_entries compare copy own owned_term free_owned parse print raise has_failed
        }
        Provider LoomProvider {
            abi_major abi_minor size type_size function_size field_size namespace doc types type_count functions function_count load unload end_process
        }
    }
    macro_rules! constants {
        ($($name:ident)*) => { $(facts.push((concat!("LOOM_", stringify!($name)).to_owned(), $name as usize));)* };
    }
    use kind::*;
    constants!(ABI_MAJOR ABI_MINOR OK FAILED FAILURE_ERROR FAILURE_PANIC FLAG_PURE FLAG_MAY_YIELD FLAG_DIRTY_CPU FLAG_DIRTY_IO);
    constants!(I1 I8 I16 I32 I64 INDEX OFFSET F32 F64 F16 BF16 F8E5M2 F8E4M3 BUFFER REF PTR TERM);
    use term_kind::*;
    constants!(TERM_INTEGER TERM_BIGNUM TERM_FLOAT TERM_ATOM TERM_LIST TERM_TUPLE TERM_MAP TERM_BITS TERM_OBJECT);
    constants!(TERM_REFERENCE TERM_RECORD TERM_FUNCTION TERM_PID TERM_ARRAY);

    let folder = tempfile::tempdir().unwrap();
    let prints: String =
        facts.iter().map(|(what, _)| format!("printf(\"{what} %zu\\n\", (size_t){what});\n")).collect();
    let (source, program) = (folder.path().join("layouts.c"), folder.path().join("layouts"));
    std::fs::write(&source, format!("#include <loomvm.h>\n#include <stdio.h>\nint main(void) {{ {prints} }}\n"))
        .unwrap();
    cc(&source, &["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"], &program);
    let expected: String = facts.iter().map(|(what, number)| format!("{what} {number}\n")).collect();
    assert_eq!(finish(&mut Command::new(program), b"").stdout, expected);
}

#[test]
fn the_c_example_runs_in_every_tier() {
    let folder = tempfile::tempdir().unwrap();
    cc(
        &root().join("examples/c-provider/tally.c"),
        &["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"],
        &folder.path().join("libtally.so"),
    );
    for tier in loomvm::Tier::AVAILABLE {
        let program = root().join("examples/c-provider/tally.loom");
        let ran = finish(
            command().current_dir(&folder).arg("run").arg(program).args([
                "--provider",
                "libtally.so",
                "--tier",
                tier.name(),
                "100000",
            ]),
            b"",
        );
        assert_eq!((ran.status, ran.stdout.as_str()), (0, "4999950000\n"), "{}", ran.stderr);
    }
}

#[test]
fn a_result_that_was_published_before_a_failure_is_released_also_with_shorter_tables() {
    let folder = tempfile::tempdir().unwrap();
    // A table from before the hooks were appended: what follows it must not be read.
    let shorter =
        variant(&folder, "shorter", "CHANGE=provider.size = offsetof(LoomProvider, load), provider.load = refuse");
    for tier in loomvm::Tier::AVAILABLE {
        for entry in ["one", "two"] {
            let ran = run(&folder, tier.name(), entry, &[&shorter]);
            assert_eq!((ran.status, ran.stdout.as_str()), (1, "finalized\n"), "{}", ran.stderr);
            assert!(ran.stderr.contains("halfway"), "{}", ran.stderr);
        }
    }
}

#[test]
fn a_plugin_of_an_older_minor_version_runs() {
    let folder = tempfile::tempdir().unwrap();
    let [old, current] = [("old", "CHANGE=provider.abi_minor = 0"), ("current", "FINE")]
        .map(|(name, define)| run(&folder, "auto", "two", &[&variant(&folder, name, define)]));
    assert!(old.stdout.contains("finalized"), "{old:?}");
    assert_eq!((old.status, old.stdout, old.stderr), (current.status, current.stdout, current.stderr));
}

#[test]
fn a_c_provider_reads_makes_and_raises_terms() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libpairs.so");
    cc(&root().join("tests/tests/plugins/terms.c"), &["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"], &library);
    let source = r#"
        func.decl import("pairs", "swap") @swap(%x: term) -> (term)
        func.def public @main(%x: term) -> (term) {
          %swapped = func.call @swap(%x) : (term) -> (term)
          func.return %swapped : term
        }
    "#;
    for program in loomvm_tests::programs(source, |engine| engine.load_plugin(&library).unwrap()) {
        let mut process = program.process().unwrap();
        let mut swap = |text: &str| process.call("main", &mut [loomvm::Value::Term(text.parse().unwrap())]);
        assert_eq!(swap("{a, [1.5]}").unwrap()[0].to_string(), "{[1.5],a}");
        assert_eq!(swap("7").unwrap_err().message(), "uncaught throw: 7");
        assert!(swap("[]").unwrap_err().message().contains("unset"));
    }
}

#[test]
fn a_broken_plugin_is_refused_before_any_export_runs() {
    let folder = tempfile::tempdir().unwrap();
    let faults = [
        ("CHANGE=provider.abi_major = 2", "built for provider ABI 2.1, but this loomvm has ABI 1.1"),
        ("CHANGE=provider.abi_minor = 7", "ABI 1.7"),
        ("CHANGE=return NULL", "it has no provider"),
        ("CHANGE=provider.function_size = 8", "gives 8 bytes as the size"),
        ("CHANGE=provider.functions = NULL", "is null"),
        ("CHANGE=provider.name_space.length = 0", "its namespace is empty"),
        ("CHANGE=provider.type_count = 0", "a type that it does not have"),
        ("CHANGE=provider.load = refuse", "failed to load: not today"),
        ("CHANGE=types[0].finalize = NULL", "no finalizer"),
        ("CHANGE=functions[1].name = functions[0].name", "two functions named \"half\""),
        ("CHANGE=functions[0].uniform = NULL", "no uniform entry"),
        ("CHANGE=functions[0].flags = LOOM_FLAG_MAY_YIELD", "it may yield"),
        ("CHANGE=results[1].kind = 99", "99 is not the kind of a type"),
        ("CHANGE=results[1].kind = LOOM_I64", "the provider defines () -> (ref<variant.thing>, i64)"),
        ("NO_ENTRY", "it is no provider: it lacks the symbol `loomvm_provider_init`"),
        ("UNRESOLVED", "defined_nowhere"),
    ];
    let mut cases: Vec<(Vec<PathBuf>, &str)> = faults
        .iter()
        .enumerate()
        .map(|(number, (define, part))| (vec![variant(&folder, &number.to_string(), define)], *part))
        .collect();
    cases.push((["first", "second"].map(|name| variant(&folder, name, "FINE")).into(), "it belongs to the plugin"));
    cases.push((vec![root().join("Cargo.toml")], "cannot use the plugin"));
    for (libraries, part) in cases {
        let ran = run(&folder, "auto", "two", &libraries.iter().map(PathBuf::as_path).collect::<Vec<_>>());
        assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains(part), "{part} in {ran:?}");
    }
    assert_eq!(run(&folder, "auto", "two", &[Path::new("absent.so")]).status, 2);
}

#[test]
fn plugins_come_from_a_named_folder_or_the_environment_and_never_from_the_current_folder() {
    let folder = tempfile::tempdir().unwrap();
    variant(&folder, "other", "NO_ENTRY");
    std::fs::copy(plugin("loomvm_lifetime"), folder.path().join("liblifetime.so")).unwrap();
    let start = |path: &str, flags: &[&str]| {
        finish(
            command()
                .current_dir(&folder)
                .env("LOOMVM_PROVIDER_PATH", path)
                .arg("run")
                .arg(root().join("examples/handles.loom"))
                .args(flags),
            b"",
        )
    };
    for ran in [start("", &["--provider", "."]), start(".", &[]), start(".", &["--provider", "liblifetime.so"])] {
        assert_eq!(ran.stdout, "create 7\nread 7\ndestroy 7\n7\nretired 0\n", "{}", ran.stderr);
    }
    assert!(start(":", &[]).stderr.contains("no provider \"lifetime\" is loaded"));
}

#[test]
fn what_inspect_prints_passes_check_against_the_plugin() {
    let folder = tempfile::tempdir().unwrap();
    let libraries = ["loomvm_lifetime", "loomvm_images", "loomvm_decode"].map(plugin);
    for library in libraries.iter().chain(&[variant(&folder, "odd", "FINE"), "io".into()]) {
        let (printed, file) = (
            finish(command().args(["provider", "inspect"]).arg(library), b"").stdout,
            folder.path().join("declared.loom"),
        );
        assert!(printed.contains("\n// ") && printed.contains("\nfunc.decl import("), "{printed}");
        std::fs::write(&file, &printed).unwrap();
        let provider = if library.is_absolute() { library } else { &libraries[0] };
        let checked = loomvm([Path::new("check"), &file, Path::new("--provider"), provider]);
        assert_eq!(checked.status, 0, "{printed}{}", checked.stderr);
    }
}
