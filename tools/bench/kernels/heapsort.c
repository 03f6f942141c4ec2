// Sorts random floats by heapsort. Held out.
// Generated from sources/heapsort.py. Argument: 24

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void sift_down(f64 *heap, i32 start, i32 count);
static void sort(f64 *heap, i32 count);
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

static void sift_down(f64 *heap, i32 start, i32 count) {
  f64 moved = heap[start];
  i32 hole = start;
  i32 child = (2 * hole) + 1;
  while (child < count) {
    if (((child + 1) < count) && (heap[child + 1] > heap[child])) {
      child = child + 1;
    }
    if (heap[child] > moved) {
      heap[hole] = heap[child];
      hole = child;
      child = (2 * hole) + 1;
    } else {
      child = count;
    }
  }
  heap[hole] = moved;
}

static void sort(f64 *heap, i32 count) {
  for (i32 i = 0, i_end = count / 2; i < i_end; i += 1) {
    sift_down(heap, ((count / 2) - 1) - i, count);
  }
  i32 last = count - 1;
  while (last > 0) {
    f64 greatest = heap[0];
    heap[0] = heap[last];
    heap[last] = greatest;
    sift_down(heap, 0, last);
    last = last - 1;
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(1964);
  f64 *heap = array(f64, 100000);
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    for (i32 i = 0, i_end = 100000; i < i_end; i += 1) {
      heap[i] = ((f64)next_random(random)) / 7.0;
    }
    sort(heap, 100000);
    for (i32 i = 0, i_end = 100000; i < i_end; i += 97) {
      checksum = mix(checksum, ((i32)heap[i]));
    }
  }
  return checksum;
}
