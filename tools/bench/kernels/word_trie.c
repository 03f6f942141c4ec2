// Counts the words of a text in a trie, then walks it. Held out.
// Generated from sources/word_trie.py. Argument: 45

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static void write_text(u8 *text, i32 *random);
static i32 count_words(u8 *text, i32 *children, i32 *counts, i32 known);
static i64 weigh(i32 *children, i32 *counts, i32 node, i32 depth);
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

static void write_text(u8 *text, i32 *random) {
  i32 *vocabulary = new_random(1);
  i32 at = 0;
  while (at < (1000000 - 16)) {
    vocabulary[0] = 1 + (random_below(random, 1 + random_below(random, 9000)) * 7919);
    for (i32 i = 0, i_end = 2 + random_below(vocabulary, 8); i < i_end; i += 1) {
      text[at] = 97 + random_below(vocabulary, 26);
      at = at + 1;
    }
    text[at] = 32;
    at = at + 1;
  }
}

static i32 count_words(u8 *text, i32 *children, i32 *counts, i32 known) {
  i32 used = known;
  i32 node = 0;
  for (i32 at = 0, at_end = 1000000; at < at_end; at += 1) {
    i32 c = text[at];
    if (c >= 97) {
      i32 slot = ((node * 26) + c) - 97;
      if (children[slot] == 0) {
        children[slot] = used;
        used = used + 1;
      }
      node = children[slot];
    } else {
      counts[node] = counts[node] + 1;
      node = 0;
    }
  }
  return used;
}

static i64 weigh(i32 *children, i32 *counts, i32 node, i32 depth) {
  i64 total = ((i64)counts[node]) * ((i64)depth);
  for (i32 branch = 0, branch_end = 26; branch < branch_end; branch += 1) {
    i32 child = children[(node * 26) + branch];
    if (child != 0) {
      total = total + weigh(children, counts, child, depth + 1);
    }
  }
  return total;
}

i64 kernel(i32 n) {
  u8 *text = array(u8, 1000000);
  i32 *children = array(i32, 200000 * 26);
  i32 *counts = array(i32, 200000);
  write_text(text, new_random(1960));
  i32 used = 1;
  i64 total = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    used = count_words(text, children, counts, used);
    total = total + weigh(children, counts, 0, 0);
  }
  return total + ((i64)used);
}
