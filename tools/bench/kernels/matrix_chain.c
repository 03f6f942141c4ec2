// Orders chains of matrix products, and finds longest rising subsequences, by dynamic programming. Held out.
// Generated from sources/matrix_chain.py. Argument: 70

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 cheapest_order(i32 *sides, i64 *costs, i32 links);
static i32 longest_rise(i32 *items, i32 *lengths, i32 count);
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

static i64 cheapest_order(i32 *sides, i64 *costs, i32 links) {
  for (i32 span = 1, span_end = links; span < span_end; span += 1) {
    for (i32 first = 0, first_end = links - span; first < first_end; first += 1) {
      i32 last = first + span;
      i64 least = ((i64)1000000000) * 1000;
      for (i32 split = first, split_end = last; split < split_end; split += 1) {
        i64 product = ((i64)((sides[first] * sides[split + 1]) * sides[last + 1]));
        i64 cost = (costs[(first * links) + split] + costs[((split + 1) * links) + last]) + product;
        if (cost < least) {
          least = cost;
        }
      }
      costs[(first * links) + last] = least;
    }
  }
  return costs[links - 1];
}

static i32 longest_rise(i32 *items, i32 *lengths, i32 count) {
  i32 longest = 0;
  for (i32 last = 0, last_end = count; last < last_end; last += 1) {
    i32 best = 0;
    for (i32 before = 0, before_end = last; before < before_end; before += 1) {
      if ((lengths[before] > best) && (items[before] < items[last])) {
        best = lengths[before];
      }
    }
    lengths[last] = best + 1;
    longest = max(longest, best + 1);
  }
  return longest;
}

i64 kernel(i32 n) {
  i32 *random = new_random(1973);
  i32 *sides = array(i32, 220 + 1);
  i64 *costs = array(i64, 220 * 220);
  i32 *items = array(i32, 1500);
  i32 *lengths = array(i32, 1500);
  i64 total = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    for (i32 i = 0, i_end = 220 + 1; i < i_end; i += 1) {
      sides[i] = 2 + random_below(random, 200);
    }
    for (i32 i = 0, i_end = 1500; i < i_end; i += 1) {
      items[i] = next_random(random);
    }
    total = total + (cheapest_order(sides, costs, 220) + ((i64)longest_rise(items, lengths, 1500)));
  }
  return total;
}
