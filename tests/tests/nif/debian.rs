//! Debian's own builds of real libraries.

use crate::{Caller, open, term};
use std::path::{Path, PathBuf};

/// A file of an application, whatever its version.
fn installed(application: &str, file: &str) -> PathBuf {
    let folders = Path::new("/usr/lib/erlang/lib").read_dir().expect("Erlang is installed");
    let is_its =
        |folder: &PathBuf| folder.file_name().unwrap().display().to_string().starts_with(&format!("{application}-"));
    folders.map(|folder| folder.unwrap().path()).find(is_its).unwrap_or_else(|| panic!("no {application}")).join(file)
}

#[test]
#[ignore = "needs Erlang's packages"]
fn recorded_calls() {
    let mut rows = 0;
    for file in loomvm_tests::root().join("tests/conformance/nif").read_dir().unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let header = |key: &str| text.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap();
        let (folder, file) = header("so=").split_once('/').unwrap();
        let path = installed(folder.split_once('-').unwrap().0, file);
        let plugin = open(&path, &header("load_info=").replace("SO_PATH", &format!("<<{path:?}>>")));
        Caller::in_every_tier(&plugin, |nif| {
            for line in text.lines().skip(1) {
                let [_, name, args, outcome] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
                assert_eq!(nif.outcome(name, args), outcome, "{line}");
            }
        });
        rows += text.lines().count() - 1;
    }
    assert_eq!(rows, 301);
}

#[test]
#[ignore = "needs Erlang's packages"]
fn ezlib_keeps_a_stream_in_a_resource() {
    Caller::in_every_tier(&open(installed("p1_zlib", "priv/lib/ezlib.so"), "0"), |nif| {
        let (stream, text) = (nif.call("new", &[]), term("<<7:80000>>"));
        for _ in 0..3 {
            let packed = nif.call("compress", &[&stream, &text]).term().as_tuple::<2>().unwrap()[1].keep();
            assert!(packed.term().as_bytes().unwrap().len() < 100);
            assert_eq!(nif.call("decompress", &[&stream, &packed]), term("{ok, <<7:80000>>}"));
        }
    });
}

#[test]
#[ignore = "needs Erlang's packages"]
fn mqtree_keeps_a_registered_tree_alive() {
    Caller::in_every_tier(&open(installed("p1_mqtree", "priv/lib/mqtree.so"), "0"), |nif| {
        let (tree, name) = (nif.call("new", &[]), term("topics"));
        nif.call("insert", &[&tree, &term(r#"<<"a/+">>"#)]);
        nif.call("register", &[&name, &tree]);
        drop(tree);
        (0..2).for_each(|_| drop(nif.call("collect", &[])));
        let tree = nif.call("whereis", &[&name]);
        assert_eq!(nif.call("match", &[&tree, &term(r#"<<"a/b">>"#)]), term(r#"[<<"a/+">>]"#));
        assert_eq!(nif.call("unregister", &[&name]), term("ok"));
    });
}

#[test]
#[ignore = "needs Erlang's packages"]
fn fxml_stream_sends_its_events() {
    Caller::in_every_tier(&open(installed("p1_xml", "priv/lib/fxml_stream.so"), "0"), |nif| {
        let own = nif.call("self", &[]);
        let parser = nif.call("new", &[&own, &term("infinity")]);
        for chunk in [r#"<<"<s><a>h">>"#, r#"<<"i</a></s>">>"#] {
            nif.call("parse", &[&parser, &term(chunk)]);
        }
        for event in [
            r#"{xmlstreamstart, <<"s">>, []}"#,
            r#"{xmlstreamelement, {xmlel, <<"a">>, [], [{xmlcdata, <<"hi">>}]}}"#,
            r#"{xmlstreamend, <<"s">>}"#,
        ] {
            assert_eq!(nif.call("receive", &[]), term(&format!("{{'$gen_event', {event}}}")));
        }
    });
}

#[test]
#[ignore = "needs Erlang's packages"]
fn the_example_hashes_a_field() {
    let (jiffy, crypto) = (installed("jiffy", "priv/jiffy.so"), installed("crypto", "priv/lib/crypto.so"));
    let (jiffy, crypto) = (jiffy.display().to_string(), format!("{}={{302,<<{crypto:?}>>,false}}", crypto.display()));
    let ran = loomvm_tests::loomvm([
        "run",
        "examples/json_digest.loom",
        r#"{"text": "abc"}"#,
        "--nif",
        &jiffy,
        "--nif",
        &crypto,
    ]);
    assert!(ran.stdout.starts_with("<<186,120,22,191,143,1,207,234,"), "{ran:?}");
}
