// Spreads heat over a plate with a five-point stencil.
// Generated from sources/heat.py. Argument: 4000

#include "kernel.h"

static void relax(f64 *old, f64 *new, i32 side);
i64 kernel(i32 n);

static void relax(f64 *old, f64 *new, i32 side) {
  for (i32 y = 1, y_end = side - 1; y < y_end; y += 1) {
    for (i32 x = 1, x_end = side - 1; x < x_end; x += 1) {
      i32 at = (y * side) + x;
      new[at] = 0.25 * (((old[at - 1] + old[at + 1]) + old[at - side]) + old[at + side]);
    }
  }
}

i64 kernel(i32 n) {
  i32 side = 200 + (n % 2);
  f64 *even = array(f64, side * side);
  f64 *odd = array(f64, side * side);
  for (i32 i = 0, i_end = side * side; i < i_end; i += 1) {
    even[i] = (i < side) ? 100.0 : 1.0;
    odd[i] = even[i];
  }
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    relax(even, odd, side);
    relax(odd, even, side);
  }
  f64 total = 0.0;
  for (i32 i = 0, i_end = side * side; i < i_end; i += 1) {
    total = total + even[i];
  }
  return ((i64)(total * 1000.0));
}
