//! The embedding API, in every tier.

use loomvm::{Engine, ErrorKind, Handle, Module, Ref, Trap, Value};
use loomvm_tests::probe::{self, Cell, Counter, live, wrapper};
use loomvm_tests::programs;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

const DIVIDE: &str = "func.def @inner(%a: i32, %b: i32) -> (i32) {
  %q = scalar.divsi %a, %b : i32
  func.return %q : i32
}
func.def noinline @middle(%a: i32, %b: i32) -> (i32) {
  %q = func.call @inner(%a, %b) : (i32, i32) -> (i32)
  func.return %q : i32
}
func.def public @divide(%a: i32, %b: i32) -> (i32) {
  %q = func.call @middle(%a, %b) : (i32, i32) -> (i32)
  func.return %q : i32
}";

#[test]
fn an_error_has_kind_message_and_stack_and_the_process_goes_on() {
    for program in programs(DIVIDE, |_| ()) {
        let (divide, mut process) =
            (program.function::<(i32, i32), i32>("divide").unwrap(), program.process().unwrap());
        for _ in 0..30 {
            let error = divide.call(&mut process, (1, 0)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Trap(Trap::Arithmetic));
            let stack: Vec<_> =
                error.stack().iter().map(|frame| (frame.function.as_str(), frame.file.as_str(), frame.line)).collect();
            assert_eq!(stack, [("inner", "test.loom", 2), ("middle", "test.loom", 6), ("divide", "test.loom", 10)]);
            assert!(
                error.to_string().starts_with("badarith") && error.to_string().contains("in @inner at test.loom:2:3")
            );
            assert_eq!(divide.call(&mut process, (-9, 2)).unwrap(), -4);
        }
    }
}

#[test]
fn a_function_is_refused_by_name_by_type_and_in_another_programs_process() {
    let [program, other] =
        [(); 2].map(|()| Engine::new().link(&Module::from_source("a.loom", DIVIDE).unwrap()).unwrap());
    let message = |name: &str| program.function::<(i32, i64), i32>(name).err().unwrap().to_string();
    assert!(message("inner").contains("it is private"));
    assert!(message("absent").contains("exports @divide"));
    assert!(message("divide").contains("(i32, i32) -> (i32)") && message("divide").contains("(i32, i64) -> i32"));
    let divide = program.function::<(i32, i32), i32>("divide").unwrap();
    assert_eq!(divide.call(&mut other.process().unwrap(), (1, 1)).unwrap_err().kind(), ErrorKind::BadCall);
}

#[test]
fn rejected_source_shows_its_place_and_line() {
    let error = Module::from_source("bad.loom", "func.def @f() {\n  func.return %x : i32\n}").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Rejected);
    assert!(error.message().contains("bad.loom:2:") && error.message().contains("func.return %x : i32"), "{error}");
}

#[test]
fn a_refused_call_takes_nothing_and_an_accepted_one_its_owners() {
    for program in probe::programs(&(wrapper("risk") + &wrapper("counter"))) {
        let process = &mut program.process().unwrap();
        let mut args = [Handle::from(Cell::new(1)).into(), 5.into()];
        assert_eq!(process.call("call_risk", &mut args).unwrap_err().kind(), ErrorKind::BadCall);
        assert_eq!(process.call("call_risk", &mut args[..1]).unwrap_err().kind(), ErrorKind::BadCall);
        assert_eq!(live(), 1);
        args[1] = "fail".into();
        assert_eq!(process.call("call_risk", &mut args).unwrap_err().kind(), ErrorKind::Provider);
        assert_eq!((&args[0], live()), (&Value::Handle(None), 0));

        let counter = program.function::<(), Handle>("call_counter").unwrap().call(process, ()).unwrap();
        let mut error =
            program.function::<(Handle, &str), Handle>("call_risk").unwrap().call(process, (counter, "")).unwrap_err();
        assert!(error.message().contains("its object is a `counter`, not the ref<probe.cell>"), "{error}");
        let counter = Ref::<Counter>::try_from(error.take_refused_handles().remove(0)).unwrap();
        assert_eq!((counter.as_handle().reference_count(), live()), (1, 1));
    }
}

#[test]
fn a_lent_pointer_takes_no_reference_until_it_is_returned_and_results_outlive_the_program() {
    let source = r#"func.decl import("host", "count") @count(ptr<@Cell>) -> (i64)
    func.def public @echo(%cell: ptr<@Cell>) -> (i64, ptr<@Cell>) {
      %copy = ref.duplicate %cell : ptr<@Cell>
      %count = func.call @count(%copy) : (ptr<@Cell>) -> (i64)
      func.return %count, %cell : i64, ptr<@Cell>
    }"#;
    let prepare = |engine: &Engine| {
        engine.register(probe::provider()).unwrap();
        engine.define("host", "count", |cell: &Ref<Cell>| cell.as_handle().reference_count() as i64).unwrap();
    };
    for program in programs(&format!("type.decl import(\"probe\", \"cell\") @Cell\n{source}"), prepare) {
        let echo = program.function::<&Ref<Cell>, (i64, Ref<Cell>)>("echo").unwrap();
        let (count, cell) = echo.call(&mut program.process().unwrap(), &Cell::new(8)).unwrap();
        drop((echo, program));
        assert_eq!((count, cell.0, live()), (1, 8, 1));
    }
    assert_eq!(live(), 0);
}

#[test]
fn closures_keep_state_fail_and_panic_as_exports_do() {
    let source = r#"func.decl import("host", "note") @note(buffer, f64) -> (i64)
    func.def public @main(%text: buffer, %x: f64) -> (i64) {
      %total = func.call @note(%text, %x) : (buffer, f64) -> (i64)
      func.return %total : i64
    }"#;
    let prepare = |engine: &Engine| {
        let total = Arc::new(AtomicI64::new(0));
        let note = move |text: &str, x: f64| {
            assert!(!x.is_nan(), "not a number");
            text.parse::<i64>().map(|number| total.fetch_add(number + x as i64, Ordering::Relaxed))
        };
        engine.define("host", "note", note).unwrap();
        assert_eq!(engine.define("host", "note", |_: i8, _: i8| ()).unwrap_err().kind(), ErrorKind::Registration);
    };
    for program in programs(source, prepare) {
        let (main, process) = (program.function::<(&str, f64), i64>("main").unwrap(), &mut program.process().unwrap());
        assert_eq!(main.call(process, ("x", 0.0)).unwrap_err().message(), "invalid digit found in string");
        assert_eq!(main.call(process, ("1", f64::NAN)).unwrap_err().kind(), ErrorKind::Panic);
        assert_eq!([("40", 2.0), ("0", 0.0)].map(|args| main.call(process, args).unwrap()), [0, 42]);
    }
}

const STASH: &str = r#"global.variable @kept : buffer
func.decl import("host", "address") @address(buffer) -> (offset)
func.def public @stash(%bytes: buffer) -> (buffer, offset) {
  %old = global.load @kept : buffer
  global.store %bytes, @kept : buffer
  %address = func.call @address(%bytes) : (buffer) -> (offset)
  func.return %old, %address : buffer, offset
}
func.def public @poke(%bytes: buffer) -> (buffer) {
  %at = index.constant 0 : offset
  %star = scalar.constant 42 : i32
  buffer.store.i8 %star, %bytes[%at]
  func.return %bytes : buffer
}"#;

#[test]
fn bytes_are_lent_without_a_copy_and_copied_only_if_the_program_keeps_them() {
    for program in
        programs(STASH, |engine| engine.define("host", "address", |bytes: &[u8]| bytes.as_ptr() as usize).unwrap())
    {
        let process = &mut program.process().unwrap();
        let stash = program.function::<&[u8], (Option<Vec<u8>>, usize)>("stash").unwrap();
        let mut bytes = *b"first";
        assert_eq!(stash.call(process, &bytes).unwrap(), (None, bytes.as_ptr() as usize));
        bytes.fill(0);
        assert_eq!(stash.call(process, b"second").unwrap().0.unwrap(), b"first");
        assert_eq!(stash.call(&mut program.process().unwrap(), b"").unwrap().0, None);

        let poked = program.function::<&mut [u8], Vec<u8>>("poke").unwrap().call(process, &mut bytes).unwrap();
        assert_eq!((&poked[..], &bytes), (&b"*\0\0\0\0"[..], b"*\0\0\0\0"));
        let read_only = program.function::<&[u8], Vec<u8>>("poke").unwrap().call(process, &bytes);
        assert_eq!(read_only.unwrap_err().kind(), ErrorKind::Trap(Trap::OutOfBounds));
        let address = poked.as_ptr();
        let moved_back = program.function::<Vec<u8>, Vec<u8>>("poke").unwrap().call(process, poked).unwrap();
        assert_eq!(moved_back.as_ptr(), address);
    }
}

#[test]
fn one_program_serves_many_threads_that_share_an_object_while_it_tiers_up() {
    let source = "func.def public @sum(%cell: ptr<@Cell>, %trips: index) -> (i64) {
      %zero = index.constant 0 : index
      %one = index.constant 1 : index
      %none = scalar.constant 0 : i64
      %sum = scf.for %i = [%zero to %trips step %one](%sum = %none : i64) -> (i64) {
        %kept = func.call @keep(%cell) : (ptr<@Cell>) -> (ptr<@Cell>)
        %value = func.call @get(%kept) : (ptr<@Cell>) -> (i64)
        %next = scalar.addi %sum, %value : i64
        scf.yield %next : i64
      }
      func.return %sum : i64
    }";
    for program in probe::programs(source) {
        let (sum, cell) = (program.function::<(&Ref<Cell>, i64), i64>("sum").unwrap(), Cell::new(3));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                let (mut process, sum, cell) = (program.process().unwrap(), &sum, &cell);
                scope.spawn(move || {
                    (0..200).for_each(|trips| assert_eq!(sum.call(&mut process, (cell, trips)).unwrap(), 3 * trips))
                });
            }
        });
        assert_eq!(cell.as_handle().reference_count(), 1);
    }
}

#[loomvm_sdk::provider(namespace = "hooks")]
mod hooks {
    thread_local!(pub static LOG: std::cell::RefCell<Vec<&'static str>> = const { std::cell::RefCell::new(Vec::new()) });

    #[state]
    pub struct Loaded(&'static str);

    #[load]
    fn load() -> Result<Loaded, &'static str> {
        LOG.with_borrow_mut(|log| log.push("load"));
        if LOG.with_borrow(Vec::len) == 1 { Err("not the first time") } else { Ok(Loaded("unload")) }
    }

    #[unload]
    fn unload(state: &Loaded) {
        LOG.with_borrow_mut(|log| log.push(state.0));
    }
}

#[test]
fn a_failed_registration_leaves_nothing_and_a_provider_lasts_as_long_as_its_programs() {
    let engine = Engine::new();
    assert!(engine.register(hooks::provider()).unwrap_err().message().ends_with("failed to load: not the first time"));
    engine.register(hooks::provider()).unwrap();
    assert!(engine.register(hooks::provider()).unwrap_err().message().contains("cannot have the namespace \"hooks\""));
    assert_eq!(engine.define("hooks", "f", || ()).unwrap_err().kind(), ErrorKind::Registration);
    let process = engine.link(&Module::from_source("empty.loom", "").unwrap()).unwrap().process().unwrap();
    drop(engine);
    assert_eq!(hooks::LOG.take(), ["load", "load"]);
    drop(process);
    assert_eq!(hooks::LOG.take(), ["unload"]);
}

#[test]
fn a_link_error_lists_every_mismatch_with_both_sides() {
    let source = r#"type.decl import("probe", "cell") @Cell
    type.decl import("probe", "ghost") @Ghost
    func.decl import("probe", "get") @get(ref<@Cell>) -> (i64)
    func.decl import("probe", "nap") @nap(index)
    func.decl import("probe", "absent") @absent()
    func.decl import("io", "print") @print(buffer)"#;
    let engine = Engine::new();
    engine.register(probe::provider()).unwrap();
    let error = engine.link(&Module::from_source("a.loom", source).unwrap()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Link);
    for part in [
        "the type \"ghost\" of \"probe\"",
        "a.loom:3:5: cannot link @get",
        "declares (ref<probe.cell>) -> (i64)\n  the provider defines (ptr<probe.cell>) -> (i64)",
        "declares (index) -> ()",
        "no such function",
        "no provider \"io\" is loaded",
    ] {
        assert!(error.message().contains(part), "{part} in {error}");
    }
}

/// Has the names of `probe`'s type, but another layout.
#[loomvm_sdk::provider(namespace = "probe")]
mod impostor {
    #[object(name = "cell")]
    pub struct Nest(pub Option<loomvm::Ref<Nest>>, pub Option<std::sync::Mutex<loomvm::Process>>);
}

#[test]
fn an_object_of_another_provider_with_the_same_names_is_refused() {
    let source = r#"type.decl import("probe", "cell") @Cell
    func.decl import("host", "make") @make() -> (ref<@Cell>)
    func.def public @main() -> (ref<@Cell>) {
      %cell = func.call @make() : () -> (ref<@Cell>)
      func.return %cell : ref<@Cell>
    }"#;
    let prepare = |engine: &Engine| {
        engine.register(probe::provider()).unwrap();
        engine.define("host", "make", || Ref::new(impostor::Nest(None, None))).unwrap();
    };
    for program in programs(source, prepare) {
        assert!(program.process().unwrap().call("main", &mut []).unwrap_err().message().contains("another copy"));
    }
}

#[test]
fn a_process_with_buffers_can_end_at_any_depth_of_nested_finalizers() {
    for program in programs(STASH, |engine| engine.define("host", "address", |_: &[u8]| 0usize).unwrap()) {
        for depth in 60..70 {
            let mut process = program.process().unwrap();
            process.call("stash", &mut [vec![1].into()]).unwrap();
            let innermost = Ref::new(impostor::Nest(None, Some(process.into())));
            let outermost = (0..depth).fold(innermost, |inner, _| Ref::new(impostor::Nest(Some(inner), None)));
            let kept = std::iter::successors(Some(&outermost), |nest| nest.0.as_ref()).filter(|nest| nest.1.is_some());
            assert_eq!(kept.count(), 1);
        }
    }
}

#[test]
fn words_and_floats_pass_in_registers_also_when_the_call_stops_on_its_way() {
    let source = "func.def public @blend(%a: f32, %n: i32, %b: f64, %m: i64) -> (f64) {
      %zero = scalar.constant 0 : i32
      %one = scalar.constant 1 : i32
      %is_last = scalar.cmpi eq, %n, %zero : i32
      func.exit %is_last : i1 {
        %wide = scalar.extf %a : f32 to f64
        %scale = scalar.sitofp %m : i64 to f64
        %last = scalar.fmaf %wide, %scale, %b : f64
        func.return %last : f64
      }
      %less = scalar.subi %n, %one : i32
      %below = func.call @blend(%a, %less, %b, %m) : (f32, i32, f64, i64) -> (f64)
      %sum = scalar.addf %below, %b : f64
      func.return %sum : f64
    }";
    for program in programs(source, |_| ()) {
        let blend = program.function::<(f32, i32, f64, i64), f64>("blend").unwrap();
        let process = &mut program.process().unwrap();
        for depth in [0, 1, 0, 100_000, 3].repeat(3) {
            assert_eq!(blend.call(process, (1.5, depth, 0.25, -2)).unwrap(), -2.75 + 0.25 * f64::from(depth));
        }
    }
}
