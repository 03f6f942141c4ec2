//! Literals become the bytes of the external format, or an error that names the place.

use loomvm_spec::term::external::check;
use loomvm_spec::term::syntax::parse;

#[test]
fn literals_encode_as_in_the_external_format() {
    let cases: [(&str, &[u8]); 9] = [
        ("-16#1_0", &[98, 255, 255, 255, 240]),
        ("18446744073709551616", &[110, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]),
        ("2#0.1#e2", &[70, 64, 0, 0, 0, 0, 0, 0, 0]),
        ("'\\x{3BB}'", &[119, 2, 206, 187]),
        ("[$\\n|a] % why", &[108, 0, 0, 0, 1, 97, 10, 119, 1, 97]),
        ("#{{} => []}", &[116, 0, 0, 0, 1, 105, 0, 0, 0, 0, 106]),
        ("<<\"é\"/utf8, 16#1234:12/little>>", &[77, 0, 0, 0, 4, 4, 195, 169, 52, 32]),
        ("<<1:4, -1:8, <<3:4>>/bits, 1:16/float>>", &[109, 0, 0, 0, 4, 0x1f, 0xf3, 60, 0]),
        ("#P{x = 1}", &[67, 0, 0, 0, 1, 0, 119, 0, 119, 1, b'P', 119, 1, b'x', 97, 1]),
    ];
    for (text, expected) in cases {
        let bytes = parse(text).unwrap();
        assert_eq!(&bytes[1..], expected, "{text}");
        assert_eq!(check(&bytes), Ok(()), "{text}");
        assert!((0..bytes.len()).all(|length| check(&bytes[..length]).is_err()), "{text}");
    }
}

#[test]
fn errors_name_the_cause_and_the_place() {
    for (text, expected) in [
        ("{a, X}", "expected a term, found `X` at byte 4"),
        ("[1 2]", "expected `,`, `|` or `]`, found `2` at byte 3"),
        ("\"open", "expected a closing quote, but the text ends at byte 5"),
        ("1.0e999", "this float is out of range at byte 0"),
        ("'\\x{D800}'", "this escape stands for no character at byte 2"),
        ("<<0:99999999999>>", "a literal may take at most 64 MiB at byte 2"),
        ("a b", "expected the end of the term, found `b` at byte 2"),
    ] {
        assert_eq!(parse(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn depth_needs_no_stack() {
    let text = "[{".repeat(100_000) + &"}]".repeat(100_000);
    assert_eq!(check(&parse(&text).unwrap()), Ok(()));
}

#[test]
fn whatever_parses_passes_the_check() {
    const PIECES: &str = "{ } [ ] | , # => = << >> : / - ( ) 1 0.5 e a 'é' \"s\" $ \\ ~ utf8 float bits unit 16 _ .";
    let (mut random, pieces) = (fastrand::Rng::with_seed(1), PIECES.split(' ').collect::<Vec<_>>());
    let texts = (0..100_000).map(|_| (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect());
    let accepted: Vec<_> = texts.filter_map(|text: String| parse(&text).ok()).collect();
    assert!(accepted.len() > 1000 && accepted.iter().all(|bytes| check(bytes).is_ok()));
}
