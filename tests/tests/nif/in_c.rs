//! What is compiled against the real `erl_nif.h`: its layouts, its names, and `probe.c`.

use crate::{Caller, open, term};
use std::path::{Path, PathBuf};

const HEADERS: &str = "/usr/lib/erlang/usr/include";

fn compile(name: &str, source: &str) -> PathBuf {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("nif_{name}.so"));
    let mut cc = std::process::Command::new("cc");
    cc.args(["-shared", "-fPIC", "-I", HEADERS, "-xc", "-", "-o"]).arg(&library);
    let ran = loomvm_tests::finish(&mut cc, format!("#include <stddef.h>\n#include <erl_nif.h>\n{source}").as_bytes());
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    library
}

#[test]
#[ignore = "needs Erlang's packages"]
fn the_layouts_agree_and_every_name_resolves() {
    let facts = loomvm_nif::layout::facts().into_iter();
    let mut source: String =
        facts.map(|(fact, value)| format!("_Static_assert({fact} == {value}, {fact:?});\n")).collect();
    source +=
        "#undef ERL_NIF_API_FUNC_DECL\n#define ERL_NIF_API_FUNC_DECL(result, name, args) void *use_##name = name\n";
    let header = std::fs::read_to_string(Path::new(HEADERS).join("erl_nif_api_funcs.h")).unwrap();
    let names = header.lines().filter_map(|line| line.strip_prefix("ERL_NIF_API_FUNC_DECL")?.split(',').nth(1));
    // Only 32-bit builds have the `int64` ones.
    names
        .filter(|name| !name.ends_with("int64"))
        .for_each(|name| source += &format!("ERL_NIF_API_FUNC_DECL(,{name},);\n"));
    assert!(source.matches("ERL_NIF_API_FUNC_DECL(,").count() > 160);
    source += "static ErlNifFunc none[] = {}; ERL_NIF_INIT(names, none, 0, 0, 0, 0)";
    assert_eq!(open(compile("names", &source), "0").interface().namespace, "names");
}

#[test]
#[ignore = "needs Erlang's packages"]
fn a_bad_library_is_refused_with_its_cause() {
    let cases = [
        ("entry.major = 3", "NIF version 3."),
        ("entry.minor = 99", "NIF version 2.99"),
        (r#"entry.vm_variant = "jam""#, r#"VM variant "jam""#),
        ("funcs[0].flags = 3", "f/0 has the flags 3"),
        ("entry.load = load", "its `load` callback returned 7"),
        ("void enif_future(void); enif_future()", "undefined symbol: enif_future"),
    ];
    for (number, (change, cause)) in cases.into_iter().enumerate() {
        let source = format!(
            r#"static ERL_NIF_TERM f(ErlNifEnv *env, int argc, const ERL_NIF_TERM *argv) {{ return 0; }}
            static int load(ErlNifEnv *env, void **data, ERL_NIF_TERM info) {{ return 7; }}
            static ErlNifFunc funcs[] = {{{{"f", 0, f}}}};
            static ErlNifEntry entry = {{2, 16, "bad", 1, funcs, .vm_variant = "beam.vanilla"}};
            ErlNifEntry *nif_init(void) {{ {change}; return &entry; }}"#
        );
        let library = compile(&format!("bad{number}"), &source).display().to_string();
        let ran = loomvm_tests::loomvm(["run", "examples/primes.loom", "10", "--nif", &library]);
        assert!(ran.status == 1 && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
#[ignore = "needs Erlang's packages"]
fn what_real_libraries_seldom_use() {
    Caller::in_every_tier(&open(compile("probe", include_str!("probe.c")), "0"), |nif| {
        for (name, args, expected) in [
            ("format", "[{a, 1}]", r#""{a,1}|  -7|ff|1.50|x%""#),
            ("cut", r#"["abcd"]"#, r#"{-4, "abc"}"#),
            ("external", "[<<131, 97, 5, 0>>]", "{3, 5}"),
            ("queue", "[[<<1, 2>>, <<>>, <<3, 4, 5>>]]", "{2, <<4, 5>>}"),
            ("late_write", "[]", "<<2, 3>>"),
            ("backwards", "[#{a => 1, b => 2}]", "[a, b]"),
            ("countdown", "[1000]", "done"),
            ("thread", "[]", "7"),
        ] {
            assert_eq!(nif.outcome(name, args), format!("ok\t{}", term(expected)), "{name}");
        }
        assert_eq!(nif.outcome("infinity", "[]"), "error\tbadarg");
        assert!(nif.attempt("poll", &[]).unwrap_err().to_string().contains("enif_select is not supported"));
    });
}
