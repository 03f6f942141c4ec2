//! Long counted loops, which compiled code runs in chunks, in vectors and without checks.

use loomvm::{Engine, Module, Process, Program, Settings, Tier};

const LENGTH: i64 = 10_000;

const SOURCE: &str = "
global.variable @data : buffer

func.def initializer @prepare() {
  %size = index.constant 40000 : offset
  %data = buffer.alloca<private> align(4) %size : buffer
  global.store %data, @data : buffer
  func.return
}

// data[i + shift] += data[i] + i, for each i from start to end.
func.def public @spread(%start: index, %end: index, %shift: index) {
  %data = global.load @data : buffer
  %origin = index.constant 0 : offset
  %one = index.constant 1 : index
  %view = buffer.view %data[%origin] : buffer -> view<10000xi32>
  scf.for %i = [%start to %end step %one] {
    %to = index.add %i, %shift : index
    %source = view.load %view[%i] : view<10000xi32> -> i32
    %target = view.load %view[%to] : view<10000xi32> -> i32
    %position = index.cast %i : index to i32
    %sum = scalar.addi %source, %target : i32
    %total = scalar.addi %sum, %position : i32
    view.store %total, %view[%to] : i32, view<10000xi32>
  }
  func.return
}

func.def public @at(%i: index) -> (i32) {
  %data = global.load @data : buffer
  %origin = index.constant 0 : offset
  %view = buffer.view %data[%origin] : buffer -> view<10000xi32>
  %element = view.load %view[%i] : view<10000xi32> -> i32
  func.return %element : i32
}
";

fn in_each_tier(test: impl Fn(&Program, &mut Process)) {
    let module = Module::from_source("loops.loom", SOURCE).unwrap();
    let settings = Tier::AVAILABLE
        .iter()
        .flat_map(|&tier| [true, false].map(|cpu_features| Settings { cpu_features, ..tier.into() }));
    for settings in settings {
        let program = Engine::with_settings(settings).link(&module).unwrap();
        test(&program, &mut program.process().unwrap());
    }
}

/// What `@spread` does. An index wraps once it is scaled to bytes.
fn spread(data: &mut [i32], start: i64, end: i64, shift: i64) -> Option<()> {
    let position = |index: i64| (index as u64).wrapping_mul(4) as usize / 4;
    (start..end).try_for_each(|i| {
        let source = *data.get(position(i))?;
        let target = data.get_mut(position(i.wrapping_add(shift)))?;
        *target = target.wrapping_add(source).wrapping_add(i as i32);
        Some(())
    })
}

#[test]
fn a_loop_makes_exactly_the_stores_before_the_trip_that_fails() {
    in_each_tier(|program, process| {
        let function = program.function::<(i64, i64, i64), ()>("spread").unwrap();
        let at = program.function::<i64, i32>("at").unwrap();
        let mut model = vec![0; LENGTH as usize];
        let overlaps = [-9, -1, 0, 1, 7, 8, 100].map(|shift| (9, LENGTH - 100, shift));
        let failures = [(0, LENGTH + 1, 0), (5, LENGTH, 1), (-1, 50, 1), (0, i64::MAX, 8), (0, 50, -1)];
        let wrapping = [(0, 5000, 1 << 62), (i64::MIN, i64::MIN + 5000, 9)];
        for (start, end, shift) in overlaps.into_iter().chain(failures).chain(wrapping) {
            let succeeds = function.call(process, (start, end, shift)).is_ok();
            assert_eq!(succeeds, spread(&mut model, start, end, shift).is_some(), "{start}..{end} by {shift}");
            assert!(
                (0..LENGTH).all(|i| at.call(process, i).unwrap() == model[i as usize]),
                "{start}..{end} by {shift}"
            );
        }
    });
}

#[test]
fn every_trip_spends_fuel() {
    in_each_tier(|program, process| {
        let function = program.function::<(i64, i64, i64), ()>("spread").unwrap();
        process.set_fuel(2 * LENGTH as u64);
        assert!(function.call(process, (0, LENGTH, 0)).is_ok());
        process.set_fuel(LENGTH as u64 / 2);
        assert!(function.call(process, (0, LENGTH, 0)).is_err());
    });
}
