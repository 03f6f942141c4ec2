//! What the optimizer makes of small functions. `UPDATE_EXPECT=1` rewrites the listings.

use expect_test::{Expect, expect};
use loomvm_loom::Source;
use loomvm_lowering::opt::{self, Level};
use loomvm_lowering::{compile, print};

fn check_with(source: &str, level: Level, more: fn(&mut loomvm_lowering::bytecode::Body), expected: Expect) {
    let compiled = compile(&Source::new("test.loom", source));
    let module = compiled.module.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics));
    let mut body = opt::optimize(&module, module.functions.last().unwrap().0, level);
    more(&mut body);
    opt::edit::renumber(&mut body);
    expected.assert_eq(&print::body(&module, &body));
}

/// Optimizes the last function of `source`.
fn check(source: &str, expected: Expect) {
    check_with(source, Level::Full, |_| {}, expected);
}

#[test]
fn constants_fold_and_equal_computations_merge() {
    check(
        "func.def @f(%x: i32) -> (i32) {
           %two = scalar.constant 2 : i32
           %four = scalar.addi %two, %two : i32
           %a = scalar.muli %four, %x : i32
           %b = scalar.muli %x, %four : i32
           %r = scalar.addi %a, %b : i32
           func.return %r : i32
         }",
        expect![[""]],
    );
}

#[test]
fn an_unread_division_stays_because_it_can_fail() {
    check(
        "func.def @f(%x: i64) {
           %sum = scalar.addi %x, %x : i64
           %quotient = scalar.divsi %x, %x : i64
           func.return
         }",
        expect![[""]],
    );
}

#[test]
fn an_inlined_predicate_becomes_plain_branches() {
    check(
        "func.def @is_between(%x: i32, %low: i32, %high: i32) -> (i1) {
           %above = scalar.cmpi sge, %x, %low : i32
           %both = scf.if %above -> (i1) {
             %below = scalar.cmpi sle, %x, %high : i32
             scf.yield %below : i1
           } else {
             scf.yield %above : i1
           }
           func.return %both : i1
         }
         func.def @f(%x: i32, %low: i32, %high: i32) -> (i32) {
           %is = func.call @is_between(%x, %low, %high) : (i32, i32, i32) -> (i1)
           func.exit %is : i1 { func.return %x : i32 }
           func.return %low : i32
         }",
        expect![[""]],
    );
}

#[test]
fn a_noinline_callee_stays_a_call() {
    check(
        "func.def noinline @g() { func.return }
         func.def @f() { func.call @g() : () func.return }",
        expect![[""]],
    );
}

#[test]
fn a_loop_tests_last_and_hoists_only_what_cannot_fail_too_early() {
    check(
        "func.def @f(%b: buffer, %n: i32, %k: i32) {
           %at = index.constant 0 : offset
           %zero = scalar.constant 0 : i32
           %end = scf.while(%i = %zero : i32) -> (i32) {
             %more = scalar.cmpi slt, %i, %n : i32
             scf.condition %more, %i : i1, i32
           } do(%i: i32) {
             buffer.store.i8 %i, %b[%at]
             %square = scalar.muli %k, %k : i32
             %quotient = scalar.divsi %square, %k : i32
             %next = scalar.addi %i, %quotient : i32
             scf.yield %next : i32
           }
           func.return
         }",
        expect![[""]],
    );
}

#[test]
fn a_load_is_reused_only_until_a_store_that_may_overlap() {
    check(
        "func.def @f(%a: buffer, %b: buffer, %at: offset) -> (i32, i32, i32) {
           %first = buffer.load.i8.u %a[%at]
           %same = buffer.load.i8.u %a[%at]
           buffer.store.i8 %first, %b[%at]
           %later = buffer.load.i8.u %a[%at]
           func.return %first, %same, %later : i32, i32, i32
         }",
        expect![[""]],
    );
}

#[test]
fn a_covered_pointer_needs_no_bookkeeping_once_inlined() {
    check(
        r#"type.decl import("p", "t") @T
           func.decl import("p") @read(ptr<@T>)
           func.def @look(%p: ptr<@T>) { func.call @read(%p) : (ptr<@T>) func.return }
           func.def @f(%o: ref<@T>) {
             %p = ref.borrow %o : ref<@T> -> ptr<@T>
             func.call @look(%p) : (ptr<@T>)
             ref.release %o : ref<@T>
             func.return
           }"#,
        expect![[""]],
    );
}

#[test]
fn a_select_of_handles_becomes_a_branch_even_unoptimized() {
    check_with(
        r#"type.decl import("p", "t") @T
           func.def @f(%c: i1, %a: ref<@T>, %b: ref<@T>) -> (ref<@T>, ref<@T>, ref<@T>) {
             %r = scf.select %c, %a, %b : ref<@T>
             func.return %r, %a, %b : ref<@T>, ref<@T>, ref<@T>
           }"#,
        Level::None,
        |_| {},
        expect![[""]],
    );
}

#[test]
fn a_short_branch_becomes_a_select_unless_a_side_can_fail() {
    check_with(
        "func.def @f(%c: i1, %d: i1, %x: i32, %y: i32) -> (i32) {
           %a = scf.if %c -> (i32) { %t = scalar.muli %x, %y : i32 scf.yield %t : i32 } else { scf.yield %x : i32 }
           %b = scf.if %d -> (i32) { %t = scalar.divsi %a, %y : i32 scf.yield %t : i32 } else { scf.yield %a : i32 }
           func.return %b : i32
         }",
        Level::Full,
        opt::convert_branches,
        expect![[""]],
    );
}
