// Finds minimum spanning trees by radix sort and union-find.
// Generated from sources/spanning_tree.py. Argument: 30

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static void sort_by_byte(i32 *weights, i32 *order, i32 *sorted_order, i32 *starts, i32 n, i32 shift);
static i32 find(i32 *parents, i32 start);
static bool unite(i32 *parents, i32 *sizes, i32 a, i32 b);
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

static void sort_by_byte(i32 *weights, i32 *order, i32 *sorted_order, i32 *starts, i32 n, i32 shift) {
  for (i32 digit = 0, digit_end = 257; digit < digit_end; digit += 1) {
    starts[digit] = 0;
  }
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    starts[((shr(weights[order[i]], shift)) & 255) + 1] = starts[((shr(weights[order[i]], shift)) & 255) + 1] + 1;
  }
  for (i32 digit = 0, digit_end = 256; digit < digit_end; digit += 1) {
    starts[digit + 1] = starts[digit + 1] + starts[digit];
  }
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    i32 digit = (shr(weights[order[i]], shift)) & 255;
    sorted_order[starts[digit]] = order[i];
    starts[digit] = starts[digit] + 1;
  }
}

static i32 find(i32 *parents, i32 start) {
  i32 node = start;
  while (parents[node] != node) {
    parents[node] = parents[parents[node]];
    node = parents[node];
  }
  return node;
}

static bool unite(i32 *parents, i32 *sizes, i32 a, i32 b) {
  i32 first = find(parents, a);
  i32 second = find(parents, b);
  if (first == second) {
    return false;
  }
  if (sizes[first] < sizes[second]) {
    parents[first] = second;
    sizes[second] = sizes[second] + sizes[first];
  } else {
    parents[second] = first;
    sizes[first] = sizes[first] + sizes[second];
  }
  return true;
}

i64 kernel(i32 n) {
  i32 *random = new_random(1956);
  i32 *ends = array(i32, 2 * 400000);
  i32 *weights = array(i32, 400000);
  i32 *order = array(i32, 400000);
  i32 *spare = array(i32, 400000);
  i32 *starts = array(i32, 257);
  i32 *parents = array(i32, 50000);
  i32 *sizes = array(i32, 50000);
  for (i32 i = 0, i_end = 2 * 400000; i < i_end; i += 1) {
    ends[i] = random_below(random, 50000);
  }
  i64 total = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    for (i32 edge = 0, edge_end = 400000; edge < edge_end; edge += 1) {
      weights[edge] = random_below(random, 65536);
      order[edge] = edge;
    }
    for (i32 node = 0, node_end = 50000; node < node_end; node += 1) {
      parents[node] = node;
      sizes[node] = 1;
    }
    sort_by_byte(weights, order, spare, starts, 400000, 0);
    sort_by_byte(weights, spare, order, starts, 400000, 8);
    for (i32 i = 0, i_end = 400000; i < i_end; i += 1) {
      i32 edge = order[i];
      if (unite(parents, sizes, ends[2 * edge], ends[(2 * edge) + 1])) {
        total = total + ((i64)weights[edge]);
      }
    }
  }
  return total;
}
