// Groups points of six dimensions by k-means.
// Generated from sources/clusters.py. Argument: 300

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static f64 distance(f64 *points, i32 point, f64 *centres, i32 group, i32 dimensions);
static i32 nearest(f64 *points, i32 point, f64 *centres, i32 dimensions);
static void improve(f64 *points, f64 *centres, f64 *sums, i32 *sizes, i32 dimensions);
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

static f64 distance(f64 *points, i32 point, f64 *centres, i32 group, i32 dimensions) {
  f64 total = 0.0;
  for (i32 axis = 0, axis_end = dimensions; axis < axis_end; axis += 1) {
    f64 gap = points[(point * dimensions) + axis] - centres[(group * dimensions) + axis];
    total = total + (gap * gap);
  }
  return total;
}

static i32 nearest(f64 *points, i32 point, f64 *centres, i32 dimensions) {
  i32 best = 0;
  f64 least = distance(points, point, centres, 0, dimensions);
  for (i32 group = 1, group_end = 12; group < group_end; group += 1) {
    f64 own = distance(points, point, centres, group, dimensions);
    if (own < least) {
      least = own;
      best = group;
    }
  }
  return best;
}

static void improve(f64 *points, f64 *centres, f64 *sums, i32 *sizes, i32 dimensions) {
  for (i32 i = 0, i_end = 12 * dimensions; i < i_end; i += 1) {
    sums[i] = 0.0;
  }
  for (i32 group = 0, group_end = 12; group < group_end; group += 1) {
    sizes[group] = 0;
  }
  for (i32 point = 0, point_end = 20000; point < point_end; point += 1) {
    i32 chosen = nearest(points, point, centres, dimensions);
    sizes[chosen] = sizes[chosen] + 1;
    for (i32 axis = 0, axis_end = dimensions; axis < axis_end; axis += 1) {
      sums[(chosen * dimensions) + axis] = sums[(chosen * dimensions) + axis] + points[(point * dimensions) + axis];
    }
  }
  for (i32 i = 0, i_end = 12 * dimensions; i < i_end; i += 1) {
    centres[i] = sums[i] / ((f64)max(sizes[i / dimensions], 1));
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(1957);
  i32 dimensions = 6 + (n % 2);
  f64 *points = array(f64, 20000 * dimensions);
  f64 *centres = array(f64, 12 * dimensions);
  f64 *sums = array(f64, 12 * dimensions);
  i32 *sizes = array(i32, 12);
  for (i32 i = 0, i_end = 20000 * dimensions; i < i_end; i += 1) {
    points[i] = ((f64)random_below(random, 10000)) / 100.0;
  }
  for (i32 i = 0, i_end = 12 * dimensions; i < i_end; i += 1) {
    centres[i] = points[i];
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    improve(points, centres, sums, sizes, dimensions);
    checksum = mix(checksum, sizes[turn % 12]);
  }
  return checksum;
}
