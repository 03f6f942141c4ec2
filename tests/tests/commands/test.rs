use crate::Folder;
use expect_test::expect;
use loomvm::Tier;

const PASSING: &str = include_str!("../../cases/language/checks.loom");

#[test]
fn every_kind_of_check_passes_in_every_tier() {
    let folder = Folder::with(&[("a.loom", PASSING)]);
    for tier in Tier::AVAILABLE {
        let ran = folder.run(&format!("test . --tier {}", tier.name()));
        assert_eq!((ran.status, &*ran.stderr), (0, ""));
        expect![[r#"
            pass ./a.loom @squares_ignore_the_sign: 3 samples
            pass ./a.loom @doubles: 8 samples
            pass ./a.loom @aliases_share_storage: 1 sample
            pass ./a.loom @floats: 3 samples
            skip ./a.loom @needs_a_device: requires hal.device
            pass ./a.loom @doubling_is_shifting: 18 samples
            5 passed, 0 failed, 1 skipped
        "#]]
        .assert_eq(&ran.stdout);
    }
}

#[test]
fn a_filter_picks_by_name_and_must_match() {
    let folder = Folder::with(&[("a.loom", PASSING)]);
    assert!(folder.run("test a.loom --filter doubl").stdout.ends_with("2 passed, 0 failed, 0 skipped\n"));
    assert_eq!(folder.run("test a.loom --filter tripl").status, 2);
}

/// The failed checks and the first message, after one change to the passing file.
fn failure(old: &str, new: &str) -> String {
    assert!(PASSING.contains(old));
    let ran = Folder::with(&[("a.loom", &PASSING.replace(old, new))]).run("test a.loom");
    assert_eq!(ran.status, 1);
    let failed: Vec<_> = ran.stdout.lines().filter_map(|line| line.strip_prefix("FAIL a.loom ")).collect();
    format!("{}\n{}", failed.join("\n"), ran.stderr.lines().next().unwrap().trim_start_matches("error[CHECK/001]: "))
}

#[test]
fn failures_show_the_values_that_differ() {
    expect![[r#"
        @squares_ignore_the_sign: 2 of 3 samples
        the value is 6, expected -6"#]]
    .assert_eq(&failure("muli %x, %x", "addi %x, %x"));
    expect![[r#"
        @doubles: 4 of 8 samples
        1 of 4 elements differ: [3] is 2, expected 8"#]]
    .assert_eq(&failure("step(2) period(3)", "step(2) period(4)"));
    expect![[r#"
        @doubling_is_shifting: 10 of 18 samples
        3 of 4 elements differ: [0] is 16, expected 32; [2] is -28, expected -56; [3] is 8, expected 16"#]]
    .assert_eq(&failure("splati 1", "splati 2"));
    expect![[r#"
        @aliases_share_storage: 1 of 1 sample
        2 of 2 elements differ: [0] is 5, expected 10; [1] is 5, expected 10"#]]
    .assert_eq(&failure("max_distance(5)", "max_distance(4)"));
    expect![[r#"
        @floats: 3 of 3 samples
        6 of 8 elements differ: [0] is 1.0554928, expected 1.25; [1] is 1.0377268, expected 1.25; [3] is 1.4470795, expected 1.25; [4] is 1.3967919, expected 1.25; [6] is 1.4207433, expected 1.25; ..."#]].assert_eq(&failure("rtol(0.2)", "rtol(0.1)"));
    expect![[r#"
        @floats: 3 of 3 samples
        the value is nan, expected nan"#]]
    .assert_eq(&failure("nan(same)", "nan(different)"));
    expect![[r#"
        @doubles: 6 of 8 samples
        the shape is [1], expected [2]"#]]
    .assert_eq(&failure("shape([%n])", "shape([2])"));
    expect![[r#"
        @doubling_is_shifting: 2 of 18 samples
        the buffer is bytes 16..19 of the sample's tensors, expected null"#]]
    .assert_eq(&failure(
        "check.expect.equal actual(%x) expected(%y)",
        "%z = buffer.null : buffer\ncheck.expect.equal actual(%x) expected(%z)",
    ));
}

#[test]
fn a_sample_that_cannot_run_fails_alone() {
    expect![[r#"
        @squares_ignore_the_sign: 1 of 3 samples
        @doubling_is_shifting: 2 of 18 samples
        `@square` failed: badarith: a division or conversion has no result, or a loop's step is not positive"#]]
    .assert_eq(&failure("muli %x, %x", "divsi %x, %x"));
    expect![[r#"
        @doubles: 6 of 8 samples
        element 1 would be 2147483648, which is not a value of type `i32`"#]]
    .assert_eq(&failure("offset(1) step(1)", "offset(1) step(2147483647)"));
    expect![[r#"
        @aliases_share_storage: 1 of 1 sample
        8 bytes from byte 12 do not fit a tensor of 16 bytes"#]]
    .assert_eq(&failure("offset(8)", "offset(12)"));
    expect![[r#"
        @doubling_is_shifting: 2 of 18 samples
        the sample's tensors are larger than the limit of 1024 MiB"#]]
    .assert_eq(&failure(
        "value(0) : tensor<3xi8>",
        "value(0) : tensor<3xi8>\n%huge = check.generate.fill value(0) : tensor<999999999xi64>",
    ));
}

#[test]
fn checks_call_providers_and_release_what_they_get() {
    let text = r#"type.decl import("lifetime", "object") @Item
        func.decl import("lifetime") @create(i32) -> (ref<@Item>, ptr<@Item>)
        func.decl import("lifetime") @id(ptr<@Item>) -> (i32)
        check.case @keeps_its_id {
          %given = check.literal value(5) : i32
          %item, %look = func.call @create(%given) : (i32) -> (ref<@Item>, ptr<@Item>)
          %id = func.call @id(%look) : (ptr<@Item>) -> (i32)
          check.expect.equal actual(%id) expected(%given) : i32
          check.return
        }"#;
    let ran = Folder::with(&[("a.loom", text)]).run("test a.loom --provider LIFETIME");
    assert!(ran.stdout.starts_with("create 5\ndestroy 5\npass a.loom @keeps_its_id"), "{ran:?}");
    assert_eq!(ran.stdout.matches("retired").count(), 1, "the plugin is loaded once: {ran:?}");
}

#[test]
fn a_timeout_ends_an_endless_sample() {
    let text = "func.def @spin() { cfg.br ^again ^again: cfg.br ^again } check.case @ends { func.call @spin() : () check.return }";
    let ran = Folder::with(&[("a.loom", text)]).run("test a.loom --timeout 0.05");
    assert!(ran.status == 1 && ran.stdout.starts_with("FAIL a.loom @ends"), "{ran:?}");
}
