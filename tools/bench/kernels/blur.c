// Blurs a grey image, finds its edges, and equalizes its histogram. Held out.
// Generated from sources/blur.py. Argument: 300

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void blur(u8 *source, u8 *target, i32 width, i32 height);
static void find_edges(u8 *source, u8 *target, i32 width, i32 height);
static void equalize(u8 *image, i32 count, i32 *levels);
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

static void blur(u8 *source, u8 *target, i32 width, i32 height) {
  for (i32 y = 1, y_end = height - 1; y < y_end; y += 1) {
    for (i32 x = 1, x_end = width - 1; x < x_end; x += 1) {
      i32 at = (y * width) + x;
      i32 sides = ((source[at - 1] + source[at + 1]) + source[at - width]) + source[at + width];
      i32 corners = ((source[(at - width) - 1] + source[(at - width) + 1]) + source[(at + width) - 1]) + source[(at + width) + 1];
      target[at] = ((((4 * source[at]) + (2 * sides)) + corners) + 8) / 16;
    }
  }
}

static void find_edges(u8 *source, u8 *target, i32 width, i32 height) {
  for (i32 y = 1, y_end = height - 1; y < y_end; y += 1) {
    for (i32 x = 1, x_end = width - 1; x < x_end; x += 1) {
      i32 at = (y * width) + x;
      i32 across = source[at + 1] - source[at - 1];
      i32 down = source[at + width] - source[at - width];
      target[at] = min(abs(across) + abs(down), 255);
    }
  }
}

static void equalize(u8 *image, i32 count, i32 *levels) {
  for (i32 level = 0, level_end = 256; level < level_end; level += 1) {
    levels[level] = 0;
  }
  for (i32 at = 0, at_end = count; at < at_end; at += 1) {
    levels[image[at]] = levels[image[at]] + 1;
  }
  i32 below = 0;
  for (i32 level = 0, level_end = 256; level < level_end; level += 1) {
    below = below + levels[level];
    levels[level] = (below * 255) / count;
  }
  for (i32 at = 0, at_end = count; at < at_end; at += 1) {
    image[at] = levels[image[at]];
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(1968);
  i32 width = 512 + (n % 2);
  u8 *image = array(u8, width * 384);
  u8 *smooth = array(u8, width * 384);
  i32 *levels = array(i32, 256);
  for (i32 at = 0, at_end = width * 384; at < at_end; at += 1) {
    image[at] = random_below(random, 256);
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    blur(image, smooth, width, 384);
    find_edges(smooth, image, width, 384);
    equalize(image, width * 384, levels);
    checksum = mix(checksum, image[random_below(random, width * 384)] + levels[20]);
  }
  return checksum;
}
