// Solves a 0/1 knapsack problem by dynamic programming.
// Generated from sources/knapsack.py. Argument: 5000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static void add_item(i32 *best, i32 capacity, i32 weight, i32 value);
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

static void add_item(i32 *best, i32 capacity, i32 weight, i32 value) {
  i32 room = capacity;
  while (room >= weight) {
    i32 with_item = best[room - weight] + value;
    if (with_item > best[room]) {
      best[room] = with_item;
    }
    room = room - 1;
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(3);
  i32 *best = array(i32, 50000 + 1);
  for (i32 item = 0, item_end = n; item < item_end; item += 1) {
    i32 weight = 1 + random_below(random, 500);
    add_item(best, 50000, weight, 1 + random_below(random, 1000));
  }
  return ((i64)best[50000]);
}
