// Plays the game of life on a torus.
// Generated from sources/life.py. Argument: 500

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static i32 cell(u8 *grid, i32 width, i32 height, i32 x, i32 y);
static i32 neighbours(u8 *grid, i32 width, i32 height, i32 x, i32 y);
static i32 advance(u8 *old, u8 *new, i32 width, i32 height);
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

static i32 cell(u8 *grid, i32 width, i32 height, i32 x, i32 y) {
  i32 column = (x < 0) ? (x + width) : ((x >= width) ? (x - width) : x);
  i32 row = (y < 0) ? (y + height) : ((y >= height) ? (y - height) : y);
  return grid[(row * width) + column];
}

static i32 neighbours(u8 *grid, i32 width, i32 height, i32 x, i32 y) {
  i32 count = 0;
  for (i32 dy = -1, dy_end = 2; dy < dy_end; dy += 1) {
    for (i32 dx = -1, dx_end = 2; dx < dx_end; dx += 1) {
      if ((dx != 0) || (dy != 0)) {
        count = count + cell(grid, width, height, x + dx, y + dy);
      }
    }
  }
  return count;
}

static i32 advance(u8 *old, u8 *new, i32 width, i32 height) {
  i32 alive = 0;
  for (i32 y = 0, y_end = height; y < y_end; y += 1) {
    for (i32 x = 0, x_end = width; x < x_end; x += 1) {
      i32 count = neighbours(old, width, height, x, y);
      i32 state = ((count == 3) || ((count == 2) && (old[(y * width) + x] == 1))) ? 1 : 0;
      new[(y * width) + x] = state;
      alive = alive + state;
    }
  }
  return alive;
}

i64 kernel(i32 n) {
  i32 *random = new_random(11);
  i32 width = 256 + (n % 2);
  u8 *even = array(u8, width * 200);
  u8 *odd = array(u8, width * 200);
  for (i32 i = 0, i_end = width * 200; i < i_end; i += 1) {
    even[i] = random_below(random, 3) / 2;
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n / 2; turn < turn_end; turn += 1) {
    checksum = mix(checksum, advance(even, odd, width, 200));
    checksum = mix(checksum, advance(odd, even, width, 200));
  }
  return checksum;
}
