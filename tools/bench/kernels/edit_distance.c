// Finds the edit distance of two strings by dynamic programming.
// Generated from sources/edit_distance.py. Argument: 12000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i32 least(i32 a, i32 b);
static i32 distance(u8 *a, u8 *b, i32 n);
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

static i32 least(i32 a, i32 b) {
  return (a < b) ? a : b;
}

static i32 distance(u8 *a, u8 *b, i32 n) {
  i32 *row = array(i32, n + 1);
  for (i32 j = 0, j_end = n + 1; j < j_end; j += 1) {
    row[j] = j;
  }
  for (i32 i = 1, i_end = n + 1; i < i_end; i += 1) {
    i32 diagonal = row[0];
    row[0] = i;
    for (i32 j = 1, j_end = n + 1; j < j_end; j += 1) {
      i32 above = row[j];
      i32 cost = (a[i - 1] == b[j - 1]) ? 0 : 1;
      row[j] = least(least(above + 1, row[j - 1] + 1), diagonal + cost);
      diagonal = above;
    }
  }
  return row[n];
}

i64 kernel(i32 n) {
  i32 *random = new_random(5);
  u8 *a = array(u8, n);
  u8 *b = array(u8, n);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    a[i] = 97 + random_below(random, 4);
    b[i] = 97 + random_below(random, 4);
  }
  return ((i64)distance(a, b, n));
}
