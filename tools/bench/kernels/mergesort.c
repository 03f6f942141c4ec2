// Sorts random integers by bottom-up merge sort.
// Generated from sources/mergesort.py. Argument: 3000000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void merge(i32 *source, i32 *target, i32 low, i32 middle, i32 high);
static void merge_all(i32 *source, i32 *target, i32 n, i32 width);
i64 kernel(i32 n);

static i32 next_random(i32 *state) {
  i32 x = state[0];
  x = x ^ (shl(x, 13));
  x = x ^ (shr(x, 17));
  x = x ^ (shl(x, 5));
  state[0] = x;
  return shr(x, 1);
}

static i32 *new_random(i32 seed) {
  i32 *state = array(i32, 1);
  state[0] = seed;
  return state;
}

static i64 mix(i64 checksum, i32 value) {
  return ((checksum * 31) + ((i64)value)) % 1000000007;
}

static void merge(i32 *source, i32 *target, i32 low, i32 middle, i32 high) {
  i32 i = low;
  i32 j = middle;
  i32 k = low;
  while ((i < middle) && (j < high)) {
    if (source[i] <= source[j]) {
      target[k] = source[i];
      i = i + 1;
    } else {
      target[k] = source[j];
      j = j + 1;
    }
    k = k + 1;
  }
  while (i < middle) {
    target[k] = source[i];
    i = i + 1;
    k = k + 1;
  }
  while (j < high) {
    target[k] = source[j];
    j = j + 1;
    k = k + 1;
  }
}

static void merge_all(i32 *source, i32 *target, i32 n, i32 width) {
  for (i32 low = 0, low_end = n; low < low_end; low += 2 * width) {
    merge(source, target, low, min(low + width, n), min(low + (2 * width), n));
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(8);
  i32 *data = array(i32, n);
  i32 *spare = array(i32, n);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    data[i] = next_random(random);
  }
  i32 width = 1;
  while (width < n) {
    merge_all(data, spare, n, width);
    merge_all(spare, data, n, 2 * width);
    width = width * 4;
  }
  i64 checksum = ((i64)0);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    checksum = mix(checksum, data[i]);
  }
  return checksum;
}
