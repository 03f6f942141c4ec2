//! `loomvm run` and `loomvm provider new`, and the example programs, as a user starts them.

use loomvm_tests::{Ran, command, finish, loomvm, plugin, root};
use std::process::{Command, Stdio};

fn run_source(source: &str, words: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.loom"), source).unwrap();
    finish(command().current_dir(&folder).args(["run", "main.loom"]).args(words), b"")
}

fn echo(ty: &str, words: &[&str]) -> Ran {
    run_source(&format!("func.def public @main(%x: {ty}) -> ({ty}) {{ func.return %x : {ty} }}"), words)
}

fn tiers() -> impl Iterator<Item = [&'static str; 2]> {
    loomvm::Tier::AVAILABLE.iter().map(|tier| ["--tier", tier.name()])
}

#[test]
fn an_arg_is_parsed_by_its_type_and_the_result_printed() {
    let cases = [
        ("i32", "-5", "-5"),
        ("i64", "-0x8000000000000000", "-9223372036854775808"),
        ("i8", "0x7f", "127"),
        ("i1", "true", "1"),
        ("offset", "12", "12"),
        ("f64", "-2.5e-3", "-0.0025"),
        ("f64", "-inf", "-inf"),
        ("f32", "0.1", "0.1"),
        ("f32", "nan", "nan"),
        ("f16", "65519", "65504.0"),
        ("buffer", "-1 größer", "-1 größer"),
    ];
    for (ty, word, printed) in cases {
        assert_eq!(echo(ty, &[word, "--tier", "interp"]).stdout, format!("{printed}\n"), "{word} as {ty}");
    }
    assert_eq!(echo("buffer", &["--", "--tier"]).stdout, "--tier\n");
}

#[test]
fn wrong_usage_has_status_two_and_names_the_cause() {
    let cases: [(&[&str], &str); 7] = [
        (&[], "takes 1 ARG"),
        (&["1", "2"], "takes 1 ARG"),
        (&["128"], "from -128 to 127"),
        (&["1", "--entry", "other"], "exports @main"),
        (&["1", "--tier", "fast"], "possible values"),
        (&["1", "--max-memory", "lots"], "such as"),
        (&["1", "--allow-read", "absent"], "cannot open the folder absent"),
    ];
    for (words, part) in cases {
        let ran = echo("i8", words);
        assert!(ran.status == 2 && ran.stderr.contains(part), "{part} in {ran:?}");
    }
    assert_eq!(loomvm(["run", "absent.lbc"]).status, 2);
}

#[test]
fn each_limit_flag_ends_the_run_and_names_its_limit() {
    let source = "func.def public @spin() { cfg.br ^again  ^again: cfg.br ^again }
    func.def public @dive() { func.call @dive() : ()  func.return }";
    let cases = [
        (["spin", "--timeout", "0.05"], "timeout"),
        (["spin", "--fuel", "100000"], "fuel"),
        (["dive", "--max-stack", "1M"], "stack limit: the calls need more than 1048576 bytes"),
        (["dive", "--max-memory", "2M"], "memory limit"),
    ];
    for (tier, (words, part)) in tiers().flat_map(|tier| cases.map(|case| (tier, case))) {
        let ran = run_source(source, &[&tier[..], &["--entry"], &words].concat());
        assert!(ran.status == 1 && ran.stderr.contains(part) && ran.stderr.contains("\n  in @"), "{part} in {ran:?}");
    }
}

#[test]
fn the_timeout_ends_a_wait_for_input() {
    let mut child = command()
        .args(["run", "examples/wc.loom", "--timeout", "0.1"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _open_and_silent = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("timeout"));
}

#[test]
fn io_gives_arguments_clocks_numbers_and_both_output_streams() {
    let declarations = loomvm(["provider", "inspect", "io"]).stdout;
    let main = "func.def public @main() -> (index, i1, i1) {
      %first = index.constant 0 : index
      %digits = scalar.constant 2 : i8
      %before = func.call @monotonic_nanos() : () -> (i64)
      %word = func.call @arg(%first) : (index) -> (buffer)
      %is_number, %number = func.call @parse_f64(%word) : (buffer) -> (i1, f64)
      %text = func.call @format_fixed(%number, %digits) : (f64, i8) -> (buffer)
      func.call @println(%text) : (buffer)
      %errors = func.call @stderr() : () -> (ref<@File>)
      %writer = ref.borrow %errors : ref<@File> -> ptr<@File>
      %one = index.constant 1 : offset
      func.call @write_range(%writer, %word, %one, %one) : (ptr<@File>, buffer, offset, offset)
      ref.release %errors : ref<@File>
      %count = func.call @arg_count() : () -> (index)
      %after = func.call @monotonic_nanos() : () -> (i64)
      %is_later = scalar.cmpi sge, %after, %before : i64
      func.return %count, %is_number, %is_later : index, i1, i1
    }";
    for tier in tiers() {
        let ran = run_source(&(declarations.clone() + main), &[&tier[..], &["-3.14159", "more"]].concat());
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("-3.14\n2\n1\n1\n", "3"));
    }
}

#[test]
fn the_text_examples_do_their_jobs() {
    let text = "one two\tthree\r\n\n  größer  ".repeat(9000) + "end";
    let shift_jis = b"\x93\xfa\x96\x7b ".repeat(30_000);
    for tier in tiers() {
        assert_eq!(loomvm([&["run", "examples/primes.loom", "100000"][..], &tier].concat()).stdout, "9592\n");
        let counted = finish(command().args(["run", "examples/wc.loom"]).args(tier), text.as_bytes());
        assert_eq!(counted.stdout, format!("18000 36001 {}\n", text.len()));
        let decoded = finish(
            command()
                .args(["run", "examples/to_utf8.loom", "shift_jis", "--provider"])
                .arg(plugin("loomvm_decode"))
                .args(tier),
            &shift_jis,
        );
        assert!(decoded.stdout == "日本 ".repeat(30_000), "{}", decoded.stderr);
    }
}

#[test]
fn the_thumbnail_example_reads_and_writes_only_where_it_is_allowed() {
    let folder = tempfile::tempdir().unwrap();
    image::RgbImage::from_pixel(40, 20, image::Rgb([200, 0, 0])).save(folder.path().join("red.png")).unwrap();
    let start = |words: &[&str]| {
        let program = root().join("examples/thumbnail.loom");
        finish(
            command()
                .current_dir(&folder)
                .arg("run")
                .arg(program)
                .arg("--provider")
                .arg(plugin("loomvm_images"))
                .args(words),
            b"",
        )
    };
    assert!(
        start(&["red.png", "small.png", "8"])
            .stderr
            .contains("cannot open red.png: it is under no folder given with --allow-read")
    );
    assert!(start(&["red.png", "small.png", "8", "--allow-read", "."]).stderr.contains("--allow-write"));
    assert!(start(&["red.png", "small.png", "99999", "--allow-read", "."]).stderr.contains("more than"));
    for tier in tiers() {
        assert_eq!(
            start(&[&["red.png", "small.png", "8", "--allow-read", ".", "--allow-write", "."][..], &tier].concat())
                .stdout,
            "4\n"
        );
        let small = image::open(folder.path().join("small.png")).unwrap().into_rgba8();
        assert_eq!((small.dimensions(), small[(3, 2)].0), ((8, 4), [42, 42, 42, 255]));
    }
}

#[test]
fn a_new_provider_builds_passes_its_test_and_runs_outside_the_checkout() {
    let folder = tempfile::tempdir().unwrap();
    let new = |words: &[&str]| finish(command().current_dir(&folder).args(["provider", "new"]).args(words), b"");
    assert_eq!(new(&["greet"]).status, 0);
    for (words, part) in [
        (&["greet"][..], "exists already"),
        (&["my-name"], "only ASCII letters"),
        (&["other", "--sdk", "."], "no loomvm checkout"),
    ] {
        assert!(new(words).stderr.contains(part), "{part}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    // The lock file keeps the build to the crates that are here already.
    let (project, target) = (folder.path().join("greet"), concat!(env!("CARGO_TARGET_TMPDIR"), "/new-provider"));
    std::fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    for step in ["test", "build"] {
        let ran = finish(
            Command::new(env!("CARGO"))
                .current_dir(&project)
                .args([step, "--offline", "--target-dir", target])
                .env("CARGO_PROFILE_DEV_DEBUG", "0"),
            b"",
        );
        assert!(ran.status == 0 && (step == "build" || ran.stdout.contains("1 passed")), "{ran:?}");
    }
    let ran = finish(
        command().current_dir(&project).args([
            "run",
            "main.loom",
            "--provider",
            &format!("{target}/debug/libgreet.so"),
        ]),
        b"",
    );
    assert_eq!(ran.stdout, "Hello, World!\n1\n", "{}", ran.stderr);
}

#[test]
fn stats_profile_and_perf_map_name_functions_lines_tiers_and_providers() {
    let folder = tempfile::tempdir().unwrap();
    let (graph, text) = (folder.path().join("flame.svg"), "some words\n".repeat(30_000));
    for (tier, made, ran_as) in
        [("interp", "@main for the interpreter", "interpreted"), ("jit", "@main compiled", "compiled")]
    {
        let flags = ["--tier", tier, "--stats", "--perf-map", &format!("--profile={}", graph.display())];
        let ran = finish(command().args(["run", "examples/wc.loom"]).args(flags), text.as_bytes());
        assert_eq!(ran.stdout, "30000 60000 330000\n");
        for part in [made, &format!("@count ({ran_as})"), "io.read (provider)", "examples/wc.loom:31 in @count"] {
            assert!(ran.stderr.contains(part), "{part} in {}", ran.stderr);
        }
        let svg = std::fs::read_to_string(&graph).unwrap();
        assert!(svg.starts_with("<svg") && svg.contains("@count: ") && svg.contains(ran_as), "{svg}");
        let map = format!("/tmp/perf-{}.map", ran.pid);
        assert_eq!(std::fs::read_to_string(&map).is_ok_and(|map| map.contains(" @main\n")), tier == "jit");
        std::fs::remove_file(map).ok();
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut child = command()
        .args(["run", "examples/wc.loom"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn link_errors_show_their_source_line() {
    for (declared, code) in [("@absent()", "BACKEND/059"), ("import(\"io\", \"print\") @absent()", "BACKEND/002")] {
        let ran = run_source(
            &format!("func.decl {declared}\nfunc.def public @main() {{\n  func.call @absent() : ()\n  func.return\n}}"),
            &[],
        );
        assert!(
            ran.status == 1
                && ran.stderr.contains(code)
                && ran.stderr.contains(" | ")
                && ran.stderr.contains("@absent("),
            "{ran:?}"
        );
    }
}

#[test]
fn a_new_provider_can_depend_on_a_repository() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("HEAD"), "").unwrap();
    let bare = format!("file://{}", folder.path().canonicalize().unwrap().display());
    let sources = [
        ("https://example.com/loomvm", "https://example.com/loomvm"),
        ("git@example.com:a/b.git", "ssh://git@example.com/a/b.git"),
        (".", &bare),
    ];
    for (number, (given, url)) in sources.into_iter().enumerate() {
        finish(command().current_dir(&folder).args(["provider", "new", &format!("p{number}"), "--sdk", given]), b"");
        let manifest = std::fs::read_to_string(folder.path().join(format!("p{number}/Cargo.toml"))).unwrap();
        assert!(manifest.contains(&format!("loomvm-sdk = {{ git = \"{url}\" }}")), "{manifest}");
    }
}
