// Iterates the product of a sparse matrix and a vector.
// Generated from sources/sparse.py. Argument: 1000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static void multiply(i32 *starts, i32 *columns, f64 *values, f64 *x, f64 *y, i32 rows);
static f64 normalize(f64 *y, f64 *x, i32 rows);
i64 kernel(i32 n);

static i32 next_random(i32 *state) {
  i32 x = state[0];
  x = x ^ (shl(x, 13));
  x = x ^ (shr(x, 17));
  x = x ^ (shl(x, 5));
  state[0] = x;
  return shr(x, 1);
}

static i32 random_below(i32 *state, i32 bound) {
  return next_random(state) % bound;
}

static i32 *new_random(i32 seed) {
  i32 *state = array(i32, 1);
  state[0] = seed;
  return state;
}

static void multiply(i32 *starts, i32 *columns, f64 *values, f64 *x, f64 *y, i32 rows) {
  for (i32 row = 0, row_end = rows; row < row_end; row += 1) {
    f64 total = 0.0;
    for (i32 k = starts[row], k_end = starts[row + 1]; k < k_end; k += 1) {
      total = total + (values[k] * x[columns[k]]);
    }
    y[row] = total;
  }
}

static f64 normalize(f64 *y, f64 *x, i32 rows) {
  f64 squares = 0.0;
  for (i32 i = 0, i_end = rows; i < i_end; i += 1) {
    squares = squares + (y[i] * y[i]);
  }
  f64 norm = sqrt(squares);
  for (i32 i = 0, i_end = rows; i < i_end; i += 1) {
    x[i] = y[i] / norm;
  }
  return norm;
}

i64 kernel(i32 n) {
  i32 *random = new_random(404);
  i32 *starts = array(i32, 10000 + 1);
  i32 *columns = array(i32, 10000 * 24);
  f64 *values = array(f64, 10000 * 24);
  f64 *x = array(f64, 10000);
  f64 *y = array(f64, 10000);
  for (i32 row = 0, row_end = 10000; row < row_end; row += 1) {
    starts[row + 1] = (starts[row] + 24) - (row % 4);
    x[row] = 1.0;
  }
  for (i32 k = 0, k_end = starts[10000]; k < k_end; k += 1) {
    columns[k] = random_below(random, 10000);
    values[k] = ((f64)random_below(random, 64)) / 16.0;
  }
  f64 norm = 0.0;
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    multiply(starts, columns, values, x, y, 10000);
    norm = normalize(y, x, 10000);
  }
  return ((i64)(norm * 1000000.0));
}
