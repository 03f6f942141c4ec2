// Multiplies dense matrices, once row by row and once by dot products.
// Generated from sources/matmul.py. Argument: 12

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static i32 at(i32 row, i32 column, i32 n);
static void by_rows(f64 *a, f64 *b, f64 *c, i32 n);
static void by_dots(f64 *a, f64 *b, f64 *c, i32 n);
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

static i32 at(i32 row, i32 column, i32 n) {
  return (row * n) + column;
}

static void by_rows(f64 *a, f64 *b, f64 *c, i32 n) {
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    for (i32 k = 0, k_end = n; k < k_end; k += 1) {
      f64 factor = a[at(i, k, n)];
      for (i32 j = 0, j_end = n; j < j_end; j += 1) {
        c[at(i, j, n)] = c[at(i, j, n)] + (factor * b[at(k, j, n)]);
      }
    }
  }
}

static void by_dots(f64 *a, f64 *b, f64 *c, i32 n) {
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    for (i32 j = 0, j_end = n; j < j_end; j += 1) {
      f64 total = 0.0;
      for (i32 k = 0, k_end = n; k < k_end; k += 1) {
        total = total + (a[at(i, k, n)] * b[at(k, j, n)]);
      }
      c[at(i, j, n)] = total;
    }
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(7);
  i32 size = 250 + (n % 2);
  f64 *a = array(f64, size * size);
  f64 *b = array(f64, size * size);
  f64 *c = array(f64, size * size);
  for (i32 i = 0, i_end = size * size; i < i_end; i += 1) {
    a[i] = ((f64)random_below(random, 100)) / 8.0;
    b[i] = ((f64)random_below(random, 100)) / 8.0;
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    by_dots(a, b, c, size);
    by_rows(b, a, c, size);
    a[turn] = 1.0;
    for (i32 i = 0, i_end = size; i < i_end; i += 1) {
      checksum = mix(checksum, ((i32)c[at(i, i, size)]));
    }
  }
  return checksum;
}
