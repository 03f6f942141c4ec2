//! Terms in exports and host closures.

use crate::{programs, term};
use loomvm::{ErrorKind, Exception, OwnedTerm, Ref, Term};
use loomvm_sdk::Serde;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Circle(f64),
    Line(i8, u128),
    Text { body: String, size: Option<u8>, marks: BTreeMap<char, (bool, Vec<u16>)> },
}

#[loomvm_sdk::provider(namespace = "box")]
mod boxes {
    use loomvm_sdk::{Atom, Env, Exception, OwnedTerm, Ref, Term};

    #[object]
    pub struct Holder(pub OwnedTerm);

    #[export]
    fn hold<'a>(#[env] env: Env<'a>, content: OwnedTerm) -> Term<'a> {
        env.make((Atom("ok"), Ref::new(Holder(content))))
    }

    #[export(name = "hold")]
    fn hold_pair<'a>(#[env] env: Env<'a>, key: Term<'a>, value: Term<'a>) -> Term<'a> {
        hold(env, env.map([(key, value)]).keep())
    }

    #[export]
    fn open<'a>(#[env] env: Env<'a>, held: Term<'a>) -> Result<Term<'a>, Exception> {
        let holder = held.as_tuple().and_then(|[_, object]| object.as_object::<Holder>());
        let holder = holder.ok_or_else(|| Exception::error((Atom("no_holder"), held)))?;
        Ok(env.make(&holder.borrow().map_err(|_| Exception::badarg())?.0))
    }

    #[export]
    fn careless(#[env] env: Env<'_>) -> i64 {
        env.make(f64::NAN);
        0
    }
}

const PROGRAM: &str = r#"
    func.decl import("box", "hold") @hold1(%x: term) -> (term)
    func.decl import("box", "hold") @hold2(%x: term, %y: term) -> (term)
    func.decl import("box", "open") @box_open(%x: term) -> (term)
    func.decl import("box", "careless") @box_careless() -> (i64)
    func.decl import("host", "f") @f1(%x: term) -> (term)
    func.decl import("host", "f") @f2(%x: term, %y: term) -> (i1)
    func.def public @hold(%x: term) -> (term) {
      %inner = func.call @hold1(%x) : (term) -> (term)
      %outer = func.call @hold2(%x, %inner) : (term, term) -> (term)
      func.return %outer : term
    }
    func.def public @open(%x: term) -> (term) {
      %r = func.call @box_open(%x) : (term) -> (term)
      func.return %r : term
    }
    func.def public @careless() -> (i64) {
      %r = func.call @box_careless() : () -> (i64)
      func.return %r : i64
    }
    func.def public @host(%x: term) -> (term, i1) {
      %r = func.call @f1(%x) : (term) -> (term)
      %same = func.call @f2(%x, %r) : (term, term) -> (i1)
      func.return %r, %same : term, i1
    }
"#;

fn prepare(engine: &loomvm::Engine) {
    engine.register(boxes::provider()).unwrap();
    engine.define("host", "f", |shape: Serde<Shape>| Serde(vec![shape.0])).unwrap();
    engine.define("host", "f", |x: Term<'_>, list: Term<'_>| list.as_list().is_some_and(|all| all == [x])).unwrap();
    assert!(engine.define("host", "f", |_: i64| ()).is_err());
}

#[test]
fn exports_read_make_keep_and_raise_terms() {
    for program in programs(PROGRAM, prepare) {
        let mut process = program.process().unwrap();
        let [hold, open] = ["hold", "open"].map(|name| program.function::<&OwnedTerm, OwnedTerm>(name).unwrap());
        let key = term("[1.0, <<1:3>>]");
        let held = hold.call(&mut process, &key).unwrap();
        assert_eq!(held.to_string(), "{ok,#Object<holder>}");
        let inner = open.call(&mut process, &held).unwrap().term().get(key.term()).unwrap().keep();
        assert_eq!(open.call(&mut process, &inner).unwrap(), key);
        let reason = open.call(&mut process, &key).unwrap_err().exception().unwrap().reason;
        assert_eq!(reason, term("{no_holder, [1.0, <<1:3>>]}"));
        assert_eq!(process.call("careless", &mut []).unwrap_err().exception(), Some(Exception::badarg()));

        let owner: Ref<boxes::Holder> = held.term().as_tuple::<2>().unwrap()[1].as_object().unwrap();
        drop((process, held));
        assert_eq!(owner.as_handle().reference_count(), 1);
    }
}

#[test]
fn closures_convert_through_serde() {
    let text = Shape::Text { body: "é".into(), size: None, marks: [('a', (true, vec![300]))].into() };
    let forms = [
        "'Dot'",
        "{'Circle', 0.5}",
        "{'Line', -1, 16#10000000000000000}",
        r#"{'Text', #{body => ~"é", size => undefined, marks => #{$a => {true, [300]}}}}"#,
    ];
    let shapes = [Shape::Dot, Shape::Circle(0.5), Shape::Line(-1, 1 << 64), text];
    for program in programs(PROGRAM, prepare) {
        let (mut process, host) =
            (program.process().unwrap(), program.function::<OwnedTerm, (OwnedTerm, bool)>("host").unwrap());
        for (shape, form) in shapes.iter().zip(forms) {
            assert_eq!(OwnedTerm::serialize(shape).unwrap(), term(form));
            let (list, is_same) = host.call(&mut process, term(form)).unwrap();
            assert!(is_same && list.term().deserialize::<Vec<Shape>>().unwrap()[0] == *shape);
        }
        let error = host.call(&mut process, term("{'Line', 300, 0}")).unwrap_err();
        assert_eq!((error.kind(), error.exception()), (ErrorKind::Exception, Some(Exception::badarg())));
    }
}

#[test]
fn a_term_that_nests_too_deep_for_serde_is_refused() {
    let nested = |depth| term(&("[".repeat(depth) + &"]".repeat(depth)));
    let work = move || [60, 100_000].map(|depth| nested(depth).term().deserialize::<serde_json::Value>().is_ok());
    assert_eq!(std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap(), [true, false]);
}
