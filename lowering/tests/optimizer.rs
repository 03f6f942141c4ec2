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
        expect![[r#"
            ^0(%0: i32):
              %1: i32 = const 2
              %2: i32 = shli %0, %1
              %3: i32 = addi %2, %2
              return %3
        "#]],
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
        expect![[r#"
            ^0(%0: i64):
              %1: i64 = divsi %0, %0
              return
        "#]],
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
        expect![[r#"
            ^0(%0: i32, %1: i32, %2: i32):
              %3: i1 = cmpi sge %0, %1
              branch %3, ^1, ^3
            ^1:
              %4: i1 = cmpi sle %0, %2
              branch %4, ^2, ^3
            ^2:
              return %0
            ^3:
              return %1
        "#]],
    );
}

#[test]
fn a_noinline_callee_stays_a_call() {
    check(
        "func.def noinline @g() { func.return }
         func.def @f() { func.call @g() : () func.return }",
        expect![[r#"
            ^0:
              call @g
              return
        "#]],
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
        expect![[r#"
            ^0(%0: buffer, %1: i32, %2: i32):
              %3: i64 = const 0
              %4: i32 = const 0
              %5: i1 = cmpi sgt %1, %4
              branch %5, ^1, ^3
            ^1:
              %6: i32 = muli %2, %2
              jump ^2(%4)
            ^2(%7: i32):
              %8: i8 = trunci %7
              store %0, %3, %8
              %9: i32 = divsi %6, %2
              %10: i32 = addi %7, %9
              %11: i1 = cmpi slt %10, %1
              branch %11, ^2(%10), ^3
            ^3:
              return
        "#]],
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
        expect![[r#"
            ^0(%0: buffer, %1: buffer, %2: i64):
              %3: i8 = load %0, %2
              %4: i32 = extui %3
              store %1, %2, %3
              %5: i8 = load %0, %2
              %6: i32 = extui %5
              return %4, %4, %6
        "#]],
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
        expect![[r#"
            ^0(%0: ref<p.t>):
              %1: covered = borrow %0
              call_import @read %1
              release %0
              return
        "#]],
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
        expect![[r#"
            ^0(%0: i1, %1: ref<p.t>, %2: ref<p.t>):
              branch %0, ^2, ^3
            ^1(%3: ref<p.t>):
              return %3, %1, %2
            ^2:
              %4: ref<p.t> = copy %1
              jump ^1(%4)
            ^3:
              %5: ref<p.t> = copy %2
              jump ^1(%5)
        "#]],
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
        |body| assert!(opt::convert_branches(body, opt::Costs::COMPILED)),
        expect![[r#"
            ^0(%0: i1, %1: i1, %2: i32, %3: i32):
              %4: i32 = muli %2, %3
              %5: i32 = select %0, %4, %2
              branch %1, ^1, ^2(%5)
            ^1:
              %6: i32 = divsi %5, %3
              jump ^2(%6)
            ^2(%7: i32):
              return %7
        "#]],
    );
}

#[test]
fn a_recursive_call_tries_the_base_case_first() {
    check(
        "func.def @f(%n: i64) {
           %one = scalar.constant 1 : i64
           %is_done = scalar.cmpi slt, %n, %one : i64
           func.exit %is_done : i1 { func.return }
           %less = scalar.subi %n, %one : i64
           func.call @f(%less) : (i64)
           func.return
         }",
        expect![[r#"
            ^0(%0: i64):
              %1: i64 = const 1
              %2: i64 = const -1
              %3: i64 = const -2
              %4: i1 = cmpi slt %0, %1
              branch %4, ^1, ^2
            ^1:
              return
            ^2:
              %5: i64 = addi %0, %2
              %6: i1 = cmpi slt %5, %1
              branch %6, ^5, ^3
            ^3:
              %7: i64 = addi %0, %3
              %8: i1 = cmpi slt %7, %1
              branch %8, ^5, ^4
            ^4:
              call @f %7
              jump ^5
            ^5:
              return
        "#]],
    );
}

/// Counts the set bits of `%x`, or with another `step` does something else.
fn clearing_bits(step: i32) -> String {
    format!(
        "func.def @f(%x: i32) -> (i32) {{
           %zero = scalar.constant 0 : i32
           %one = scalar.constant 1 : i32
           %step = scalar.constant {step} : i32
           %left, %total = scf.while(%a = %x : i32, %n = %zero : i32) -> (i32, i32) {{
             %any = scalar.cmpi ne, %a, %zero : i32
             scf.condition %any, %a, %n : i1, i32, i32
           }} do(%word: i32, %count: i32) {{
             %below = scalar.subi %word, %step : i32
             %rest = scalar.andi %word, %below : i32
             %more = scalar.addi %count, %one : i32
             scf.yield %rest, %more : i32, i32
           }}
           func.return %total : i32
         }}"
    )
}

#[test]
fn a_loop_that_counts_bits_becomes_one_op() {
    check(
        &clearing_bits(1),
        expect![[r#"
        ^0(%0: i32):
          %1: i32 = const 0
          %2: i32 = const 1
          %3: i1 = cmpi ne %0, %1
          branch %3, ^1, ^2(%1)
        ^1:
          %4: i32 = ctpopi %0
          %5: i32 = maxsi %4, %2
          jump ^2(%5)
        ^2(%6: i32):
          return %6
    "#]],
    );
}

#[test]
fn a_loop_that_clears_other_bits_stays() {
    check(
        &clearing_bits(2),
        expect![[r#"
        ^0(%0: i32):
          %1: i32 = const 0
          %2: i32 = const 1
          %3: i32 = const -2
          %4: i1 = cmpi ne %0, %1
          branch %4, ^1(%1, %0), ^2(%1)
        ^1(%5: i32, %6: i32):
          %7: i32 = addi %6, %3
          %8: i32 = andi %6, %7
          %9: i32 = addi %5, %2
          %10: i1 = cmpi ne %8, %1
          branch %10, ^1(%9, %8), ^2(%9)
        ^2(%11: i32):
          return %11
    "#]],
    );
}

#[test]
fn a_short_loop_makes_four_trips_between_tests_and_pays_for_all() {
    check_with(
        "func.def @f(%bytes: buffer, %n: offset, %byte: i32) {
           %zero = index.constant 0 : offset
           %one = index.constant 1 : offset
           scf.for %i = [%zero to %n step %one] {
             buffer.store.i8 %byte, %bytes[%i]
           }
           func.return
         }",
        Level::Full,
        opt::favour_interpreter,
        expect![[r#"
            ^0(%0: buffer, %1: i64, %2: i32):
              %3: i64 = const 0
              %4: i64 = const 1
              %5: i64 = const -4
              %6: i64 = const 3
              %7: i64 = const 2
              %8: i64 = const 4
              %9: i1 = cmpi ne %1, %3
              branch %9, ^1, ^5
            ^1:
              %10: i8 = trunci %2
              %11: i64 = addi %1, %5
              %12: i1 = cmpi ne %11, %3
              %13: i1 = cmpi ult %11, %1
              branch %12, ^2, ^4(%3)
            ^2:
              branch %13, ^3(%3), ^4(%3)
            ^3(%14: i64):
              store %0, %14, %10
              %15: i64 = addi %14, %4
              store %0, %15, %10
              %16: i64 = addi %14, %7
              store %0, %16, %10
              %17: i64 = addi %14, %6
              store %0, %17, %10
              %18: i64 = addi %14, %8
              spend %6
              %19: i1 = cmpi ult %18, %11
              branch %19, ^3(%18), ^4(%18)
            ^4(%20: i64):
              store %0, %20, %10
              %21: i64 = addi %20, %4
              %22: i1 = cmpi ult %21, %1
              branch %22, ^4(%21), ^5
            ^5:
              return
        "#]],
    );
}
