// Counts matches of patterns by the methods of Knuth, Morris and Pratt, and of Horspool.
// Generated from sources/substring.py. Argument: 40

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static i32 extend(u8 *pattern, i32 *fallback, i32 matched, i32 c);
static i32 count_forward(u8 *text, i32 n, u8 *pattern, i32 m, i32 *fallback);
static i32 count_skipping(u8 *text, i32 n, u8 *pattern, i32 m, i32 *skips);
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

static i32 extend(u8 *pattern, i32 *fallback, i32 matched, i32 c) {
  i32 length = matched;
  while ((length > 0) && (pattern[length] != c)) {
    length = fallback[length - 1];
  }
  return (pattern[length] == c) ? (length + 1) : length;
}

static i32 count_forward(u8 *text, i32 n, u8 *pattern, i32 m, i32 *fallback) {
  fallback[0] = 0;
  for (i32 i = 1, i_end = m; i < i_end; i += 1) {
    fallback[i] = extend(pattern, fallback, fallback[i - 1], pattern[i]);
  }
  i32 count = 0;
  i32 matched = 0;
  for (i32 i = 0, i_end = n; i < i_end; i += 1) {
    matched = extend(pattern, fallback, matched, text[i]);
    if (matched == m) {
      count = count + 1;
      matched = fallback[m - 1];
    }
  }
  return count;
}

static i32 count_skipping(u8 *text, i32 n, u8 *pattern, i32 m, i32 *skips) {
  for (i32 c = 0, c_end = 256; c < c_end; c += 1) {
    skips[c] = m;
  }
  for (i32 i = 0, i_end = m - 1; i < i_end; i += 1) {
    skips[pattern[i]] = (m - 1) - i;
  }
  i32 count = 0;
  i32 at = 0;
  while ((at + m) <= n) {
    i32 i = m - 1;
    while ((i >= 0) && (text[at + i] == pattern[i])) {
      i = i - 1;
    }
    if (i < 0) {
      count = count + 1;
    }
    at = at + skips[text[(at + m) - 1]];
  }
  return count;
}

i64 kernel(i32 n) {
  i32 *random = new_random(6);
  u8 *text = array(u8, 1000000);
  u8 *pattern = array(u8, 16);
  i32 *table = array(i32, 256);
  for (i32 i = 0, i_end = 1000000; i < i_end; i += 1) {
    text[i] = 97 + random_below(random, 8);
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    i32 m = 3 + (turn % 8);
    for (i32 i = 0, i_end = m; i < i_end; i += 1) {
      pattern[i] = text[(turn * 1000) + i];
    }
    checksum = mix(checksum, count_forward(text, 1000000, pattern, m, table));
    checksum = mix(checksum, count_skipping(text, 1000000, pattern, m, table));
  }
  return checksum;
}
