// Flips the prefixes of every permutation until its first element is zero.
// Generated from sources/fannkuch.py. Argument: 10

#include "kernel.h"

static void swap(i32 *data, i32 i, i32 j);
static i32 count_flips(i32 *order, i32 *work, i32 n);
i64 kernel(i32 n);

static void swap(i32 *data, i32 i, i32 j) {
  i32 held = data[i];
  data[i] = data[j];
  data[j] = held;
}

static i32 count_flips(i32 *order, i32 *work, i32 n) {
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    work[i] = order[i];
  }
  i32 flips = 0;
  while (work[0] != 0) {
    i32 low = 0;
    i32 high = work[0];
    while (low < high) {
      swap(work, low, high);
      low = low + 1;
      high = high - 1;
    }
    flips = flips + 1;
  }
  return flips;
}

i64 kernel(i32 n) {
  i32 *order = array(i32, n);
  i32 *work = array(i32, n);
  i32 *turns = array(i32, n);
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    order[i] = i;
  }
  i64 total = ((i64)0);
  i32 most = 0;
  i32 level = 1;
  while (level < n) {
    if (turns[level] < level) {
      swap(order, ((level % 2) == 0) ? 0 : turns[level], level);
      i32 flips = count_flips(order, work, n);
      total = total + ((i64)flips);
      most = max(most, flips);
      turns[level] = turns[level] + 1;
      level = 1;
    } else {
      turns[level] = 0;
      level = level + 1;
    }
  }
  return (total * 100) + ((i64)most);
}
