// Finds shortest ways through random mazes by breadth-first search. Held out.
// Generated from sources/maze.py. Argument: 80

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void build(u8 *walls, i32 *random);
static i32 visit(u8 *walls, i32 *distances, i32 *queue, i32 tail, i32 place, i32 distance);
static i32 search(u8 *walls, i32 *distances, i32 *queue, i32 start);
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

static void build(u8 *walls, i32 *random) {
  for (i32 y = 0, y_end = 400; y < y_end; y += 1) {
    for (i32 x = 0, x_end = 400; x < x_end; x += 1) {
      bool is_border = (x == 0) || (y == 0) || (x == (400 - 1)) || (y == (400 - 1));
      walls[(y * 400) + x] = (is_border || (random_below(random, 100) < 30)) ? 1 : 0;
    }
  }
}

static i32 visit(u8 *walls, i32 *distances, i32 *queue, i32 tail, i32 place, i32 distance) {
  if ((walls[place] == 1) || (distances[place] >= 0)) {
    return tail;
  }
  distances[place] = distance;
  queue[tail] = place;
  return tail + 1;
}

static i32 search(u8 *walls, i32 *distances, i32 *queue, i32 start) {
  for (i32 place = 0, place_end = 400 * 400; place < place_end; place += 1) {
    distances[place] = -1;
  }
  walls[start] = 0;
  i32 head = 0;
  i32 tail = visit(walls, distances, queue, 0, start, 0);
  while (head < tail) {
    i32 here = queue[head];
    head = head + 1;
    i32 further = distances[here] + 1;
    tail = visit(walls, distances, queue, tail, here - 1, further);
    tail = visit(walls, distances, queue, tail, here + 1, further);
    tail = visit(walls, distances, queue, tail, here - 400, further);
    tail = visit(walls, distances, queue, tail, here + 400, further);
  }
  return tail + distances[queue[tail - 1]];
}

i64 kernel(i32 n) {
  i32 *random = new_random(1959);
  u8 *walls = array(u8, 400 * 400);
  i32 *distances = array(i32, 400 * 400);
  i32 *queue = array(i32, 400 * 400);
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    if ((turn % 4) == 0) {
      build(walls, random);
    }
    i32 start = (((1 + random_below(random, 400 - 2)) * 400) + 1) + random_below(random, 400 - 2);
    checksum = mix(checksum, search(walls, distances, queue, start));
  }
  return checksum;
}
