// Splits text into words, numbers and signs, byte by byte.
// Generated from sources/tokenize.py. Argument: 60

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static bool is_digit(i32 c);
static bool is_letter(i32 c);
static bool is_space(i32 c);
static void fill(u8 *text, i32 length);
static i64 scan(u8 *text, i32 start, i32 length);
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

static bool is_digit(i32 c) {
  return (c >= 48) && (c <= 57);
}

static bool is_letter(i32 c) {
  return ((c >= 97) && (c <= 122)) || ((c >= 65) && (c <= 90)) || (c == 95);
}

static bool is_space(i32 c) {
  return (c == 32) || (c == 10) || (c == 9);
}

static void fill(u8 *text, i32 length) {
  i32 *random = new_random(31);
  i32 at = 0;
  while (at < (length - 12)) {
    i32 kind = random_below(random, 8);
    for (i32 i = 0, i_end = 1 + random_below(random, (kind < 7) ? 8 : 2); i < i_end; i += 1) {
      if (kind < 4) {
        text[at] = 97 + random_below(random, 26);
      } else {
        if (kind < 7) {
          text[at] = 48 + random_below(random, 10);
        } else {
          text[at] = 40 + random_below(random, 8);
        }
      }
      at = at + 1;
    }
    text[at] = 32;
    at = at + 1;
  }
}

static i64 scan(u8 *text, i32 start, i32 length) {
  i64 total = ((i64)0);
  i32 at = start;
  while (at < length) {
    i32 c = text[at];
    if (is_space(c)) {
      at = at + 1;
    } else {
      if (is_digit(c)) {
        i32 number = 0;
        while ((at < length) && is_digit(text[at])) {
          number = (number * 10) + (text[at] - 48);
          at = at + 1;
        }
        total = total + ((i64)number);
      } else {
        if (is_letter(c)) {
          i32 h = 0;
          while ((at < length) && (is_letter(text[at]) || is_digit(text[at]))) {
            h = ((h * 33) + text[at]) & 1048575;
            at = at + 1;
          }
          total = total + ((i64)h);
        } else {
          total = total + 1;
          at = at + 1;
        }
      }
    }
  }
  return total;
}

i64 kernel(i32 n) {
  u8 *text = array(u8, 1000000);
  fill(text, 1000000);
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    checksum = ((checksum * 3) + scan(text, turn, 1000000)) % 1000000007;
  }
  return checksum;
}
