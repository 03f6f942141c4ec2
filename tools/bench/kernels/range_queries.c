// Counts inversions with a Fenwick tree, and asks a segment tree for minima. Held out.
// Generated from sources/range_queries.py. Argument: 45

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static void raise_count(i32 *counts, i32 position);
static i32 count_up_to(i32 *counts, i32 position);
static void assign(i32 *minima, i32 position, i32 value);
static i32 least_between(i32 *minima, i32 first, i32 last);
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

static void raise_count(i32 *counts, i32 position) {
  i32 at = position + 1;
  while (at <= 65536) {
    counts[at] = counts[at] + 1;
    at = at + (at & (-at));
  }
}

static i32 count_up_to(i32 *counts, i32 position) {
  i32 total = 0;
  i32 at = position + 1;
  while (at > 0) {
    total = total + counts[at];
    at = at - (at & (-at));
  }
  return total;
}

static void assign(i32 *minima, i32 position, i32 value) {
  i32 node = 65536 + position;
  minima[node] = value;
  while (node > 1) {
    node = shr(node, 1);
    minima[node] = min(minima[2 * node], minima[(2 * node) + 1]);
  }
}

static i32 least_between(i32 *minima, i32 first, i32 last) {
  i32 least = 65536;
  i32 left = 65536 + first;
  i32 right = (65536 + last) + 1;
  while (left < right) {
    if ((left & 1) == 1) {
      least = min(least, minima[left]);
      left = left + 1;
    }
    if ((right & 1) == 1) {
      right = right - 1;
      least = min(least, minima[right]);
    }
    left = shr(left, 1);
    right = shr(right, 1);
  }
  return least;
}

i64 kernel(i32 n) {
  i32 *random = new_random(1994);
  i32 *counts = array(i32, 65536 + 1);
  i32 *minima = array(i32, 2 * 65536);
  i64 total = ((i64)0);
  for (i32 seen = 0, seen_end = n * 40000; seen < seen_end; seen += 1) {
    i32 value = random_below(random, 65536);
    total = total + ((i64)(seen - count_up_to(counts, value)));
    raise_count(counts, value);
    i32 first = random_below(random, 65536);
    assign(minima, first, value);
    total = total + ((i64)least_between(minima, first, min(first + (value / 64), 65536 - 1)));
  }
  return total;
}
