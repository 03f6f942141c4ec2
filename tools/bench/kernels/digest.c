// Runs the compression function of SHA-256, with round constants of its own.
// Generated from sources/digest.py. Argument: 1200000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static i32 spread(i32 x, i32 a, i32 b, i32 c);
static i32 stir(i32 x, i32 a, i32 b, i32 c);
static void compress(i32 *state, i32 *w, i32 *k);
i64 kernel(i32 n);

static i32 next_random(i32 *state) {
  i32 x = state[0];
  x = x ^ (shl(x, 13));
  x = x ^ (shr(x, 17));
  x = x ^ (shl(x, 5));
  state[0] = x;
  return shr(x, 1);
}

static i32 *new_random(i32 seed) {
  i32 *state = array(i32, 1);
  state[0] = seed;
  return state;
}

static i64 mix(i64 checksum, i32 value) {
  return ((checksum * 31) + ((i64)value)) % 1000000007;
}

static i32 spread(i32 x, i32 a, i32 b, i32 c) {
  return (rotl(x, 32 - a) ^ rotl(x, 32 - b)) ^ rotl(x, 32 - c);
}

static i32 stir(i32 x, i32 a, i32 b, i32 c) {
  return (rotl(x, 32 - a) ^ rotl(x, 32 - b)) ^ (shr(x, c));
}

static void compress(i32 *state, i32 *w, i32 *k) {
  for (i32 i = 16, i_end = 64; i < i_end; i += 1) {
    w[i] = add32(add32(w[i - 16], stir(w[i - 15], 7, 18, 3)), add32(w[i - 7], stir(w[i - 2], 17, 19, 10)));
  }
  i32 a = state[0];
  i32 b = state[1];
  i32 c = state[2];
  i32 d = state[3];
  i32 e = state[4];
  i32 f = state[5];
  i32 g = state[6];
  i32 h = state[7];
  for (i32 i = 0, i_end = 64; i < i_end; i += 1) {
    i32 first = add32(add32(add32(h, add32(k[i], w[i])), (e & f) ^ ((e ^ -1) & g)), spread(e, 6, 11, 25));
    i32 second = add32(spread(a, 2, 13, 22), ((a & b) ^ (a & c)) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = add32(d, first);
    d = c;
    c = b;
    b = a;
    a = add32(first, second);
  }
  state[0] = add32(state[0], a);
  state[1] = add32(state[1], b);
  state[2] = add32(state[2], c);
  state[3] = add32(state[3], d);
  state[4] = add32(state[4], e);
  state[5] = add32(state[5], f);
  state[6] = add32(state[6], g);
  state[7] = add32(state[7], h);
}

i64 kernel(i32 n) {
  i32 *random = new_random(256);
  i32 *state = array(i32, 8);
  i32 *w = array(i32, 64);
  i32 *k = array(i32, 64);
  for (i32 i = 0, i_end = 64; i < i_end; i += 1) {
    k[i] = next_random(random);
  }
  for (i32 block = 0, block_end = n; block < block_end; block += 1) {
    for (i32 i = 0, i_end = 16; i < i_end; i += 1) {
      w[i] = block + i;
    }
    compress(state, w, k);
  }
  i64 checksum = ((i64)0);
  for (i32 i = 0, i_end = 8; i < i_end; i += 1) {
    checksum = mix(checksum, shr(state[i], 1));
  }
  return checksum;
}
