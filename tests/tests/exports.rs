//! What the SDK promises the author of an export, in every tier.

use loomvm::{ErrorKind, Handle, Program, Ref, Value};
use loomvm_tests::probe::{self, Cell, Counter, Link, live, wrapper};

fn wrapped(names: &[&str]) -> impl Iterator<Item = Program> + use<> {
    probe::programs(&names.iter().map(|name| wrapper(name)).collect::<String>())
}

#[test]
fn scalars_of_every_kind_cross_in_both_directions() {
    for program in wrapped(&["mix"]) {
        let mut process = program.process().unwrap();
        for _ in 0..20 {
            let mut args = [
                true.into(),
                (-1i8).into(),
                1.5f32.into(),
                (-3i16).into(),
                (-1).into(),
                0.25.into(),
                Value::Index(-5),
                Value::Offset(6),
                7i64.into(),
                (-8i8).into(),
            ];
            let sum = 1.0 + 255.0 - 3.0 + f64::from(u32::MAX) + 0.25 - 5.0 + 6.0 + 7.0 - 8.0;
            assert_eq!(
                process.call("call_mix", &mut args).unwrap(),
                [sum.into(), false.into(), (-1i8).into(), 3f32.into()]
            );
        }
    }
}

#[test]
fn text_and_bytes_are_borrowed_copied_and_returned() {
    for program in wrapped(&["first_word", "shout", "copy"]) {
        let process = &mut program.process().unwrap();
        let first_word = program.function::<&[u8], Option<String>>("call_first_word").unwrap();
        assert_eq!(first_word.call(process, " grüß dich".as_bytes()).unwrap().as_deref(), Some("grüß"));
        assert_eq!(first_word.call(process, b"").unwrap(), None);
        assert!(
            first_word.call(process, b"a\xff").unwrap_err().message().starts_with("argument 1: the text is not UTF-8")
        );

        let shout =
            program.function::<(Option<&str>, Option<Vec<u8>>), (String, Option<Vec<u8>>)>("call_shout").unwrap();
        assert_eq!(shout.call(process, (Some("hey"), Some(vec![1]))).unwrap(), ("HEY".to_owned(), Some(vec![1])));
        assert_eq!(shout.call(process, (Some(""), None)).unwrap(), (String::new(), None));
        assert_eq!(shout.call(process, (None, None)).unwrap_err().message(), "argument 1: the buffer is null");

        let read_only = program.function::<(&[u8], &[u8]), ()>("call_copy").unwrap();
        assert_eq!(read_only.call(process, (b"a", b"b")).unwrap_err().message(), "argument 2: the buffer is read-only");
    }
}

#[test]
fn slices_may_touch_but_not_overlap_a_mutable_one() {
    for program in wrapped(&["copy"]) {
        let (mut process, mut memory) = (program.process().unwrap(), *b"abcd");
        process.call_in(&mut memory, "call_copy", &mut [Value::Range(0..2), Value::Range(2..4)]).unwrap();
        let error =
            process.call_in(&mut memory, "call_copy", &mut [Value::Range(0..2), Value::Range(1..3)]).unwrap_err();
        assert_eq!((error.kind(), &memory), (ErrorKind::Provider, b"abab"));
        assert!(error.message().contains("overlaps argument 1"), "{error}");
    }
}

#[test]
fn null_and_conflicting_borrows_fail_and_leave_the_object_usable() {
    for program in wrapped(&["counter", "absorb"]) {
        let process = &mut program.process().unwrap();
        let counter = program.function::<(), Ref<Counter>>("call_counter").unwrap().call(process, ()).unwrap();
        let absorb = program.function::<(Option<&Ref<Counter>>, Option<&Ref<Counter>>), i64>("call_absorb").unwrap();
        assert_eq!(absorb.call(process, (None, None)).unwrap_err().message(), "argument 1: the handle is null");
        assert!(
            absorb
                .call(process, (Some(&counter), Some(&counter)))
                .unwrap_err()
                .message()
                .starts_with("argument 2: conflicting borrows")
        );
        let reading = counter.borrow().unwrap();
        assert!(
            absorb
                .call(process, (Some(&counter), None))
                .unwrap_err()
                .message()
                .starts_with("argument 1: conflicting borrows")
        );
        drop(reading);
        assert_eq!(absorb.call(process, (Some(&counter), None)).unwrap(), 1);
        assert_eq!(counter.borrow_mut().unwrap().0, 1);
    }
    assert_eq!(live(), 0);
}

#[test]
fn an_export_that_fails_panics_or_refuses_still_releases_its_owner() {
    for program in wrapped(&["risk"]) {
        let process = &mut program.process().unwrap();
        let risk = program.function::<(Ref<Cell>, &[u8]), Ref<Cell>>("call_risk").unwrap();
        let failures: [(&[u8], _, _); 3] = [
            (b"fail", ErrorKind::Provider, "a failure with cell 4"),
            (b"panic", ErrorKind::Panic, "a panic with cell 4"),
            (b"\xff", ErrorKind::Provider, "not UTF-8"),
        ];
        for (how, kind, text) in failures {
            let error = risk.call(process, (Cell::new(4), how)).unwrap_err();
            assert_eq!((error.kind(), error.stack()[0].function.as_str(), live()), (kind, "call_risk", 0));
            assert!(error.message().contains(text), "{error}");
        }
        assert_eq!(risk.call(process, (Cell::new(4), b"")).unwrap().0, 4);
    }
}

#[test]
fn a_finalizer_that_panics_fails_the_call_and_nothing_leaks() {
    let source = "func.def public @drop_both(%a: ref<@Cell>, %b: ref<@Cell>) {
        ref.release %a : ref<@Cell>
        ref.release %b : ref<@Cell>
        func.return
    }";
    for program in probe::programs(&(wrapper("risk") + source)) {
        let process = &mut program.process().unwrap();
        let drop_both = program.function::<(Ref<Cell>, Ref<Cell>), ()>("drop_both").unwrap();
        for second in [1, 13] {
            let error = drop_both.call(process, (Cell::new(13), Cell::new(second))).unwrap_err();
            assert_eq!((error.kind(), live()), (ErrorKind::Panic, 0));
            assert!(error.message().contains("an unlucky finalizer"), "{error}");
        }
        assert_eq!(Handle::from(Cell::new(13)).release().unwrap_err(), "an unlucky finalizer");
        // The last reference goes inside the export, and then while the export is panicking.
        let risk = program.function::<(Ref<Cell>, &str), Ref<Cell>>("call_risk").unwrap();
        for how in ["fail", "panic"] {
            assert_eq!((risk.call(process, (Cell::new(13), how)).unwrap_err().kind(), live()), (ErrorKind::Panic, 0));
        }
    }
}

#[test]
fn a_borrowed_object_can_be_kept_and_so_can_another_providers() {
    for program in wrapped(&["keep", "link", "unlink", "item", "item_id"]) {
        let process = &mut program.process().unwrap();
        let kept =
            program.function::<&Ref<Cell>, Ref<Cell>>("call_keep").unwrap().call(process, &Cell::new(5)).unwrap();
        assert_eq!((kept.0, kept.as_handle().reference_count()), (5, 1));

        let item = program.function::<i32, Handle>("call_item").unwrap().call(process, 9).unwrap();
        let link = program
            .function::<(Option<Ref<Link>>, &Handle), Ref<Link>>("call_link")
            .unwrap()
            .call(process, (None, &item))
            .unwrap();
        drop(item);
        let (next, item) = program
            .function::<&Ref<Link>, (Option<Handle>, Handle)>("call_unlink")
            .unwrap()
            .call(process, &link)
            .unwrap();
        drop(link);
        assert_eq!((next, item.reference_count()), (None, 1));
        assert_eq!(program.function::<&Handle, i32>("call_item_id").unwrap().call(process, &item).unwrap(), 9);
    }
    assert_eq!(live(), 0);
}

#[test]
fn state_is_per_provider_and_per_process() {
    for program in wrapped(&["visit"]) {
        let visit = program.function::<(), i64>("call_visit").unwrap();
        let mut processes = [program.process().unwrap(), program.process().unwrap()];
        assert_eq!([0, 0, 1, 0].map(|which| visit.call(&mut processes[which], ()).unwrap()), [101, 102, 101, 103]);
        drop(processes);
        assert_eq!(live(), 0);
    }
}
