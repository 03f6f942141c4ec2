//! The JSON example against another parser.

use crate::{programs, term};
use serde_json::Value;

#[test]
fn the_example_reads_and_writes_json() {
    let long = format!("[{}]", vec![r#"{"key": "some text", "n": -1.25}"#; 40].join(" ,\n"));
    let good =
        [r#" {"b": [0, -7, 2.5, 1e3, 1.5E-2, null, true, false, [], {}], "a": "é\n\"\\\/\u0001\ud83d\ude00"} "#, &long];
    let bad = [
        ("[1,]", 3),
        ("{\"a\" 1}", 5),
        ("01", 1),
        ("nul", 0),
        ("\"\\ud800\\u0041\"", 2),
        ("\"\\u+123\"", 3),
        ("\"open", 5),
        ("", 0),
    ];
    for program in programs(include_str!("../../../examples/json.loom"), |_| {}) {
        let (mut process, main) = (program.process().unwrap(), program.function::<&str, String>("main").unwrap());
        for text in good {
            let printed = main.call(&mut process, text).unwrap();
            assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), serde_json::from_str::<Value>(text).unwrap());
        }
        for (text, offset) in bad {
            let reason = main.call(&mut process, text).unwrap_err().exception().unwrap().reason;
            assert_eq!(reason, term(&format!("{{invalid_json,{offset}}}")), "{text}");
        }
    }
}
