// Moves five bodies under gravity.
// Generated from sources/nbody.py. Argument: 2500000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void advance(f64 *body, i32 count, f64 dt);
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

static void advance(f64 *body, i32 count, f64 dt) {
  for (i32 i = 0, i_end = count; i < i_end; i += 1) {
    i32 p = i * 7;
    for (i32 j = i + 1, j_end = count; j < j_end; j += 1) {
      i32 q = j * 7;
      f64 dx = body[p] - body[q];
      f64 dy = body[p + 1] - body[q + 1];
      f64 dz = body[p + 2] - body[q + 2];
      f64 squared = (((dx * dx) + (dy * dy)) + (dz * dz)) + 0.01;
      f64 pull = dt / (squared * sqrt(squared));
      f64 toward = body[q + 6] * pull;
      f64 away = body[p + 6] * pull;
      body[p + 3] = body[p + 3] - (dx * toward);
      body[p + 4] = body[p + 4] - (dy * toward);
      body[p + 5] = body[p + 5] - (dz * toward);
      body[q + 3] = body[q + 3] + (dx * away);
      body[q + 4] = body[q + 4] + (dy * away);
      body[q + 5] = body[q + 5] + (dz * away);
    }
  }
  for (i32 i = 0, i_end = count; i < i_end; i += 1) {
    i32 p = i * 7;
    body[p] = body[p] + (dt * body[p + 3]);
    body[p + 1] = body[p + 1] + (dt * body[p + 4]);
    body[p + 2] = body[p + 2] + (dt * body[p + 5]);
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(99);
  f64 *body = array(f64, 5 * 7);
  for (i32 i = 0, i_end = 5 * 7; i < i_end; i += 1) {
    body[i] = ((f64)random_below(random, 1000)) / 500.0;
  }
  for (i32 step = 0, step_end = n; step < step_end; step += 1) {
    advance(body, 5, 0.001);
  }
  i64 checksum = ((i64)0);
  for (i32 i = 0, i_end = 5 * 7; i < i_end; i += 1) {
    checksum = mix(checksum, ((i32)(abs(body[i]) * 1000.0)));
  }
  return checksum;
}
