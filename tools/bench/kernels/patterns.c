// Matches lines against patterns with `.` and `*` by backtracking. Held out.
// Generated from sources/patterns.py. Argument: 1200

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static bool fits(i32 wanted, i32 c);
static bool matches_here(u8 *pattern, i32 p, u8 *text, i32 at);
static bool matches_star(u8 *pattern, i32 p, u8 *text, i32 start);
static i32 first_match(u8 *pattern, u8 *text, i32 start);
static void write_pattern(u8 *pattern, i32 *random);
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

static bool fits(i32 wanted, i32 c) {
  return (c != 0) && ((wanted == 46) || (wanted == c));
}

static bool matches_here(u8 *pattern, i32 p, u8 *text, i32 at) {
  if (pattern[p] == 0) {
    return true;
  }
  if (pattern[p + 1] == 42) {
    return matches_star(pattern, p, text, at);
  }
  return fits(pattern[p], text[at]) && matches_here(pattern, p + 1, text, at + 1);
}

static bool matches_star(u8 *pattern, i32 p, u8 *text, i32 start) {
  i32 at = start;
  while (fits(pattern[p], text[at])) {
    at = at + 1;
  }
  bool found = false;
  while ((at >= start) && (!found)) {
    found = matches_here(pattern, p + 2, text, at);
    at = at - 1;
  }
  return found;
}

static i32 first_match(u8 *pattern, u8 *text, i32 start) {
  i32 at = start;
  while ((text[at] != 0) && (!matches_here(pattern, 0, text, at))) {
    at = at + 1;
  }
  return at - start;
}

static void write_pattern(u8 *pattern, i32 *random) {
  i32 length = 0;
  for (i32 atom = 0, atom_end = 7; atom < atom_end; atom += 1) {
    pattern[length] = (random_below(random, 6) == 0) ? 46 : (97 + random_below(random, 4));
    length = length + 1;
    if ((atom % 3) == 1) {
      pattern[length] = 42;
      length = length + 1;
    }
  }
  pattern[length] = 0;
}

i64 kernel(i32 n) {
  i32 *random = new_random(1998);
  u8 *text = array(u8, 400 * 48);
  u8 *pattern = array(u8, 16);
  for (i32 at = 0, at_end = 400 * 48; at < at_end; at += 1) {
    text[at] = ((at % 48) == (48 - 1)) ? 0 : (97 + random_below(random, 4));
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    write_pattern(pattern, random);
    for (i32 line = 0, line_end = 400; line < line_end; line += 1) {
      checksum = mix(checksum, first_match(pattern, text, line * 48));
    }
  }
  return checksum;
}
