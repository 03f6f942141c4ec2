// Searches a sorted array for random keys.
// Generated from sources/binary_search.py. Argument: 5000000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 lower_bound(i64 *data, i64 length, i64 key);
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

static i64 lower_bound(i64 *data, i64 length, i64 key) {
  i64 low = ((i64)0);
  i64 high = length;
  while (low < high) {
    i64 middle = (low + high) / 2;
    if (data[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

i64 kernel(i32 n) {
  i32 *random = new_random(77);
  i64 *data = array(i64, 100000);
  for (i32 i = 1, i_end = 100000; i < i_end; i += 1) {
    data[i] = data[i - 1] + ((i64)random_below(random, 20));
  }
  i64 total = ((i64)0);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    total = total + lower_bound(data, 100000, ((i64)random_below(random, 1000000)));
  }
  return total;
}
