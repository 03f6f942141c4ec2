// Moves colliding discs in a box, finding neighbours through a grid of linked cells. Held out.
// Generated from sources/particles.py. Argument: 700

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static i32 cell_of(f64 position);
static void link_cells(f64 *xs, f64 *ys, i32 *heads, i32 *links);
static i32 repel(f64 *xs, f64 *ys, f64 *speeds, i32 a, i32 b);
static i32 collide(f64 *xs, f64 *ys, f64 *speeds, i32 *heads, i32 *links);
static void move(f64 *positions, f64 *speeds, i32 axis);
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

static i32 cell_of(f64 position) {
  return min(((i32)abs(position)), 64 - 1);
}

static void link_cells(f64 *xs, f64 *ys, i32 *heads, i32 *links) {
  for (i32 cell = 0, cell_end = 64 * 64; cell < cell_end; cell += 1) {
    heads[cell] = -1;
  }
  for (i32 disc = 0, disc_end = 3000; disc < disc_end; disc += 1) {
    i32 cell = (cell_of(ys[disc]) * 64) + cell_of(xs[disc]);
    links[disc] = heads[cell];
    heads[cell] = disc;
  }
}

static i32 repel(f64 *xs, f64 *ys, f64 *speeds, i32 a, i32 b) {
  f64 dx = xs[a] - xs[b];
  f64 dy = ys[a] - ys[b];
  f64 square = (dx * dx) + (dy * dy);
  if ((square >= 1.0) || (square == 0.0)) {
    return 0;
  }
  f64 push = 0.05 * ((1.0 / sqrt(square)) - 1.0);
  speeds[2 * a] = speeds[2 * a] + (push * dx);
  speeds[(2 * a) + 1] = speeds[(2 * a) + 1] + (push * dy);
  return 1;
}

static i32 collide(f64 *xs, f64 *ys, f64 *speeds, i32 *heads, i32 *links) {
  i32 contacts = 0;
  for (i32 disc = 0, disc_end = 3000; disc < disc_end; disc += 1) {
    i32 column = cell_of(xs[disc]);
    i32 row = cell_of(ys[disc]);
    for (i32 y = max(row - 1, 0), y_end = min(row + 2, 64); y < y_end; y += 1) {
      for (i32 x = max(column - 1, 0), x_end = min(column + 2, 64); x < x_end; x += 1) {
        i32 other = heads[(y * 64) + x];
        while (other >= 0) {
          contacts = contacts + repel(xs, ys, speeds, disc, other);
          other = links[other];
        }
      }
    }
  }
  return contacts;
}

static void move(f64 *positions, f64 *speeds, i32 axis) {
  for (i32 disc = 0, disc_end = 3000; disc < disc_end; disc += 1) {
    f64 speed = speeds[(2 * disc) + axis] * 0.999;
    f64 position = positions[disc] + speed;
    if ((position < 0.0) || (position >= ((f64)64))) {
      speed = -speed;
    } else {
      positions[disc] = position;
    }
    speeds[(2 * disc) + axis] = speed;
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(1967);
  f64 *xs = array(f64, 3000);
  f64 *ys = array(f64, 3000);
  f64 *speeds = array(f64, 2 * 3000);
  i32 *heads = array(i32, 64 * 64);
  i32 *links = array(i32, 3000);
  for (i32 disc = 0, disc_end = 3000; disc < disc_end; disc += 1) {
    xs[disc] = ((f64)random_below(random, 64 * 1000)) / 1000.0;
    ys[disc] = ((f64)random_below(random, 64 * 1000)) / 1000.0;
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    link_cells(xs, ys, heads, links);
    checksum = mix(checksum, collide(xs, ys, speeds, heads, links));
    move(xs, speeds, 0);
    move(ys, speeds, 1);
  }
  return checksum;
}
