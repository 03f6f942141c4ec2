// Finds shortest paths over a weighted grid, with a binary heap.
// Generated from sources/dijkstra.py. Argument: 24

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void push(i32 *keys, i32 *nodes, i32 size, i32 key, i32 node);
static void pop(i32 *keys, i32 *nodes, i32 size);
static i32 relax(u8 *cost, i32 *best, i32 *keys, i32 *nodes, i32 size, i32 so_far, i32 node);
static i32 search(u8 *cost, i32 *best, i32 *keys, i32 *nodes, i32 side, i32 start);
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

static void push(i32 *keys, i32 *nodes, i32 size, i32 key, i32 node) {
  i32 at = size;
  while ((at > 0) && (keys[(at - 1) / 2] > key)) {
    i32 parent = (at - 1) / 2;
    keys[at] = keys[parent];
    nodes[at] = nodes[parent];
    at = parent;
  }
  keys[at] = key;
  nodes[at] = node;
}

static void pop(i32 *keys, i32 *nodes, i32 size) {
  i32 key = keys[size];
  i32 node = nodes[size];
  i32 at = 0;
  bool sinking = true;
  while (sinking && (((2 * at) + 1) < size)) {
    i32 child = (2 * at) + 1;
    if (((child + 1) < size) && (keys[child + 1] < keys[child])) {
      child = child + 1;
    }
    if (keys[child] < key) {
      keys[at] = keys[child];
      nodes[at] = nodes[child];
      at = child;
    } else {
      sinking = false;
    }
  }
  keys[at] = key;
  nodes[at] = node;
}

static i32 relax(u8 *cost, i32 *best, i32 *keys, i32 *nodes, i32 size, i32 so_far, i32 node) {
  i32 total = so_far + cost[node];
  if (total >= best[node]) {
    return size;
  }
  best[node] = total;
  push(keys, nodes, size, total, node);
  return size + 1;
}

static i32 search(u8 *cost, i32 *best, i32 *keys, i32 *nodes, i32 side, i32 start) {
  for (i32 i = 0, i_end = side * side; i < i_end; i += 1) {
    best[i] = 1000000000;
  }
  i32 size = relax(cost, best, keys, nodes, 0, 0, start);
  while (size > 0) {
    i32 so_far = keys[0];
    i32 node = nodes[0];
    size = size - 1;
    pop(keys, nodes, size);
    if (so_far == best[node]) {
      i32 x = node % side;
      i32 y = node / side;
      if (x > 0) {
        size = relax(cost, best, keys, nodes, size, so_far, node - 1);
      }
      if (x < (side - 1)) {
        size = relax(cost, best, keys, nodes, size, so_far, node + 1);
      }
      if (y > 0) {
        size = relax(cost, best, keys, nodes, size, so_far, node - side);
      }
      if (y < (side - 1)) {
        size = relax(cost, best, keys, nodes, size, so_far, node + side);
      }
    }
  }
  return best[(side * side) - 1];
}

i64 kernel(i32 n) {
  i32 *random = new_random(64);
  i32 side = 400 + (n % 2);
  u8 *cost = array(u8, side * side);
  i32 *best = array(i32, side * side);
  i32 *keys = array(i32, side * side);
  i32 *nodes = array(i32, side * side);
  for (i32 i = 0, i_end = side * side; i < i_end; i += 1) {
    cost[i] = 1 + random_below(random, 50);
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    checksum = mix(checksum, search(cost, best, keys, nodes, side, random_below(random, side * side)));
  }
  return checksum;
}
