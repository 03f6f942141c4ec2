// Transforms a signal back and forth by the radix-2 fast Fourier transform.
// Generated from sources/fft.py. Argument: 1000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void exchange(f64 *data, i32 i, i32 j);
static void reorder(f64 *re, f64 *im, i32 n);
static void transform(f64 *re, f64 *im, i32 n, f64 sign);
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

static void exchange(f64 *data, i32 i, i32 j) {
  f64 held = data[i];
  data[i] = data[j];
  data[j] = held;
}

static void reorder(f64 *re, f64 *im, i32 n) {
  i32 j = 0;
  for (i32 i = 1, i_end = n; i < i_end; i += 1) {
    i32 step = shr(n, 1);
    while ((j & step) != 0) {
      j = j ^ step;
      step = shr(step, 1);
    }
    j = j ^ step;
    if (i < j) {
      exchange(re, i, j);
      exchange(im, i, j);
    }
  }
}

static void transform(f64 *re, f64 *im, i32 n, f64 sign) {
  reorder(re, im, n);
  f64 cosine = -1.0;
  f64 sine = 0.0;
  i32 half = 1;
  while (half < n) {
    for (i32 start = 0, start_end = n; start < start_end; start += 2 * half) {
      f64 wr = 1.0;
      f64 wi = 0.0;
      for (i32 low = start, low_end = start + half; low < low_end; low += 1) {
        i32 high = low + half;
        f64 tr = (re[high] * wr) - (im[high] * wi);
        f64 ti = (re[high] * wi) + (im[high] * wr);
        re[high] = re[low] - tr;
        im[high] = im[low] - ti;
        re[low] = re[low] + tr;
        im[low] = im[low] + ti;
        f64 turned = (wr * cosine) - (wi * sine);
        wi = (wr * sine) + (wi * cosine);
        wr = turned;
      }
    }
    sine = sign * sqrt((1.0 - cosine) / 2.0);
    cosine = sqrt((1.0 + cosine) / 2.0);
    half = half * 2;
  }
}

i64 kernel(i32 n) {
  i32 *random = new_random(21);
  f64 *re = array(f64, 4096);
  f64 *im = array(f64, 4096);
  for (i32 i = 0, i_end = 4096; i < i_end; i += 1) {
    re[i] = ((f64)random_below(random, 1000));
  }
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    transform(re, im, 4096, -1.0);
    transform(re, im, 4096, 1.0);
    for (i32 i = 0, i_end = 4096; i < i_end; i += 1) {
      re[i] = re[i] / ((f64)4096);
      im[i] = im[i] / ((f64)4096);
    }
  }
  i64 checksum = ((i64)0);
  for (i32 i = 0, i_end = 4096; i < i_end; i += 1) {
    checksum = mix(checksum, ((i32)(abs(re[i]) * 1000.0)));
  }
  return checksum;
}
