// Solves dense linear systems by Gaussian elimination with pivoting. Held out.
// Generated from sources/linear_system.py. Argument: 140

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static i32 pivot_row(f64 *matrix, i32 width, i32 rows, i32 column);
static void eliminate(f64 *matrix, i32 rows);
static void substitute(f64 *matrix, i32 rows, f64 *solution);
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

static i64 mix(i64 checksum, i32 value) {
  return ((checksum * 31) + ((i64)value)) % 1000000007;
}

static i32 pivot_row(f64 *matrix, i32 width, i32 rows, i32 column) {
  i32 best = column;
  for (i32 row = column + 1, row_end = rows; row < row_end; row += 1) {
    if (abs(matrix[(row * width) + column]) > abs(matrix[(best * width) + column])) {
      best = row;
    }
  }
  return best;
}

static void eliminate(f64 *matrix, i32 rows) {
  i32 width = rows + 1;
  for (i32 column = 0, column_end = rows; column < column_end; column += 1) {
    i32 best = pivot_row(matrix, width, rows, column);
    for (i32 j = column, j_end = width; j < j_end; j += 1) {
      f64 held = matrix[(column * width) + j];
      matrix[(column * width) + j] = matrix[(best * width) + j];
      matrix[(best * width) + j] = held;
    }
    for (i32 row = column + 1, row_end = rows; row < row_end; row += 1) {
      f64 factor = matrix[(row * width) + column] / matrix[(column * width) + column];
      for (i32 j = column, j_end = width; j < j_end; j += 1) {
        matrix[(row * width) + j] = matrix[(row * width) + j] - (factor * matrix[(column * width) + j]);
      }
    }
  }
}

static void substitute(f64 *matrix, i32 rows, f64 *solution) {
  i32 width = rows + 1;
  i32 row = rows - 1;
  while (row >= 0) {
    f64 rest = matrix[(row * width) + rows];
    for (i32 j = row + 1, j_end = rows; j < j_end; j += 1) {
      rest = rest - (matrix[(row * width) + j] * solution[j]);
    }
    solution[row] = rest / matrix[(row * width) + row];
    row = row - 1;
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(1810);
  f64 *matrix = array(f64, 200 * (200 + 1));
  f64 *solution = array(f64, 200);
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    i32 rows = 200 - (turn % 7);
    for (i32 i = 0, i_end = rows * (rows + 1); i < i_end; i += 1) {
      matrix[i] = (((f64)random_below(random, 2001)) / 1000.0) - 1.0;
    }
    eliminate(matrix, rows);
    substitute(matrix, rows, solution);
    for (i32 i = 0, i_end = rows; i < i_end; i += 1) {
      checksum = mix(checksum, ((i32)(sqrt(abs(solution[i])) * 1000.0)));
    }
  }
  return checksum;
}
