// Counts and looks up random keys in a hash table with linear probing.
// Generated from sources/hashtable.py. Argument: 12000000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i32 hash_of(i32 key);
static i32 find_slot(i32 *keys, i32 mask, i32 key);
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

static i32 hash_of(i32 key) {
  i32 h = mul32(key ^ (shr(key, 16)), 73244475);
  return h ^ (shr(h, 15));
}

static i32 find_slot(i32 *keys, i32 mask, i32 key) {
  i32 slot = hash_of(key) & mask;
  while ((keys[slot] != 0) && (keys[slot] != key)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

i64 kernel(i32 n) {
  i32 *random = new_random(2024);
  i32 *keys = array(i32, 131072);
  i32 *counts = array(i32, 131072);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    i32 key = random_below(random, 80000) + 1;
    i32 slot = find_slot(keys, 131072 - 1, key);
    keys[slot] = key;
    counts[slot] = counts[slot] + 1;
  }
  i64 total = ((i64)0);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    total = total + ((i64)counts[find_slot(keys, 131072 - 1, random_below(random, 160000) + 1)]);
  }
  return total;
}
