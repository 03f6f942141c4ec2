// Inserts into and searches a balanced binary tree whose nodes are records in one array.
// Generated from sources/tree.py. Argument: 2000000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i32 get(i32 *heap, i32 node, i32 field);
static void put(i32 *heap, i32 node, i32 field, i32 value);
static i32 height_of(i32 *heap, i32 node, i32 side);
static void measure(i32 *heap, i32 node);
static i32 lift(i32 *heap, i32 node, i32 side);
static i32 balance(i32 *heap, i32 node, i32 side);
static i32 new_node(i32 *heap, i32 *used, i32 key);
static i32 insert(i32 *heap, i32 *used, i32 node, i32 key);
static i32 depth_of(i32 *heap, i32 root, i32 key);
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

static i32 get(i32 *heap, i32 node, i32 field) {
  return heap[(node * 4) + field];
}

static void put(i32 *heap, i32 node, i32 field, i32 value) {
  heap[(node * 4) + field] = value;
}

static i32 height_of(i32 *heap, i32 node, i32 side) {
  return get(heap, get(heap, node, side), 3);
}

static void measure(i32 *heap, i32 node) {
  put(heap, node, 3, 1 + max(height_of(heap, node, 1), height_of(heap, node, 2)));
}

static i32 lift(i32 *heap, i32 node, i32 side) {
  i32 child = get(heap, node, side);
  put(heap, node, side, get(heap, child, 3 - side));
  put(heap, child, 3 - side, node);
  measure(heap, node);
  measure(heap, child);
  return child;
}

static i32 balance(i32 *heap, i32 node, i32 side) {
  measure(heap, node);
  if ((height_of(heap, node, side) - height_of(heap, node, 3 - side)) < 2) {
    return node;
  }
  i32 child = get(heap, node, side);
  if (height_of(heap, child, 3 - side) > height_of(heap, child, side)) {
    put(heap, node, side, lift(heap, child, 3 - side));
  }
  return lift(heap, node, side);
}

static i32 new_node(i32 *heap, i32 *used, i32 key) {
  used[0] = used[0] + 1;
  put(heap, used[0], 0, key);
  put(heap, used[0], 3, 1);
  return used[0];
}

static i32 insert(i32 *heap, i32 *used, i32 node, i32 key) {
  if (node == 0) {
    return new_node(heap, used, key);
  }
  if (key == get(heap, node, 0)) {
    return node;
  }
  i32 side = (key < get(heap, node, 0)) ? 1 : 2;
  put(heap, node, side, insert(heap, used, get(heap, node, side), key));
  return balance(heap, node, side);
}

static i32 depth_of(i32 *heap, i32 root, i32 key) {
  i32 node = root;
  i32 depth = 0;
  while ((node != 0) && (get(heap, node, 0) != key)) {
    if (key < get(heap, node, 0)) {
      node = get(heap, node, 1);
    } else {
      node = get(heap, node, 2);
    }
    depth = depth + 1;
  }
  return depth;
}

i64 kernel(i32 n) {
  i32 *random = new_random(17);
  i32 *heap = array(i32, 4 * (20000 + 1));
  i32 *used = array(i32, 1);
  i32 root = 0;
  i64 total = ((i64)0);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    root = insert(heap, used, root, random_below(random, 20000));
    total = total + ((i64)depth_of(heap, root, random_below(random, 20000)));
  }
  return total;
}
