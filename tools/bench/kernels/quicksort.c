// Sorts random integers by quicksort, with insertion sort for short runs.
// Generated from sources/quicksort.py. Argument: 3000000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void swap(i32 *data, i32 i, i32 j);
static void insertion_sort(i32 *data, i32 low, i32 high);
static void sort(i32 *data, i32 low, i32 high);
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

static void swap(i32 *data, i32 i, i32 j) {
  i32 held = data[i];
  data[i] = data[j];
  data[j] = held;
}

static void insertion_sort(i32 *data, i32 low, i32 high) {
  for (i32 i = low + 1, i_end = high + 1; i < i_end; i += 1) {
    i32 value = data[i];
    i32 j = i - 1;
    while ((j >= low) && (data[j] > value)) {
      data[j + 1] = data[j];
      j = j - 1;
    }
    data[j + 1] = value;
  }
}

static void sort(i32 *data, i32 low, i32 high) {
  if ((high - low) < 12) {
    insertion_sort(data, low, high);
  } else {
    i32 pivot = data[(low + high) / 2];
    i32 i = low;
    i32 j = high;
    while (i <= j) {
      while (data[i] < pivot) {
        i = i + 1;
      }
      while (data[j] > pivot) {
        j = j - 1;
      }
      if (i <= j) {
        swap(data, i, j);
        i = i + 1;
        j = j - 1;
      }
    }
    sort(data, low, j);
    sort(data, i, high);
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(12345);
  i32 *data = array(i32, n);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    data[i] = next_random(random);
  }
  sort(data, 0, n - 1);
  i64 checksum = ((i64)0);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    checksum = mix(checksum, data[i]);
  }
  return checksum;
}
