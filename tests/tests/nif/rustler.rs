//! A library that is built with Rustler.

use crate::{Caller, open, term};
use loomvm_tests::{loomvm, plugin};

fn in_every_tier(test: impl FnMut(&mut Caller)) {
    Caller::in_every_tier(&open(plugin("loomvm_rustler_sample"), "0"), test);
}

#[test]
fn a_resource_lives_as_long_as_a_binary_of_it() {
    in_every_tier(|nif| {
        let counter = nif.call("counter", &[&term("40")]);
        assert_eq!(nif.call("add", &[&counter, &term("1")]), term("41"));
        let text = nif.call("text", &[&counter]);
        drop(counter);
        (0..2).for_each(|_| drop(nif.call("collect", &[])));
        nif.call("send_later", &[&term("first")]);
        assert_eq!(nif.call("receive", &[]), term("{late, first}"));
        assert_eq!(text, term(r#"<<"text of the counter">>"#));
        drop(text);
        assert_eq!(nif.call("receive", &[]), term("{dropped, 41}"));
    });
}

#[test]
fn a_resource_is_told_when_a_process_ends() {
    in_every_tier(|nif| {
        let (counter, waiter) = (nif.call("counter", &[&term("0")]), nif.call("waiter", &[]));
        assert_eq!(nif.call("watch", &[&counter, &waiter]), term("true"));
        nif.call("post", &[&waiter]);
        assert_eq!(nif.call("receive", &[]).to_string(), format!("{{down,{waiter}}}"));
        assert_eq!(nif.call("watch", &[&counter, &waiter]), term("false"));
    });
}

#[test]
fn a_dirty_function_runs_alone_and_among_processes() {
    in_every_tier(|nif| {
        for _ in 0..2 {
            assert_eq!(nif.outcome("tally", "[[<<1>>, <<2>>, <<1>>]]"), "ok\t#{<<1>> => 2,<<2>> => 1}");
            assert_eq!(nif.outcome("tally", "[[1]]"), "error\tbadarg");
            nif.call("waiter", &[]);
        }
    });
}

#[test]
fn a_panic_is_an_exception() {
    in_every_tier(|nif| assert_eq!(nif.outcome("explode", "[]"), "error\tnif_panicked"));
}

#[test]
fn the_command_inspects_and_refuses() {
    let library = plugin("loomvm_rustler_sample").display().to_string();
    let declarations = loomvm(["provider", "inspect", &library]).stdout;
    assert!(declarations.contains(r#"import("Elixir.Sample", "add") @add(%arg1: term, %arg2: term) -> (term)"#));
    for (nif, status, cause) in [
        ("missing.so=#{a => 1}".to_owned(), 2, "cannot read the NIF library missing.so: No such file"),
        (format!("{library}={{a,"), 2, "is no term"),
        (plugin("loomvm_lifetime").display().to_string(), 1, "it lacks the symbol `nif_init`"),
        ("README.md".to_owned(), 1, "invalid ELF header"),
    ] {
        let ran = loomvm(["run", "examples/primes.loom", "10", "--nif", &nif]);
        assert!(ran.status == status && ran.stderr.contains(cause), "{ran:?}");
    }
}
