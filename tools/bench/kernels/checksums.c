// Computes the CRC-32 and Adler-32 of random bytes, block by block. Held out.
// Generated from sources/checksums.py. Argument: 60

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void make_table(i32 *table);
static i32 crc(i32 *table, u8 *data, i32 start, i32 length);
static i32 adler(u8 *data, i32 start, i32 length);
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

static void make_table(i32 *table) {
  for (i32 byte = 0, byte_end = 256; byte < byte_end; byte += 1) {
    i32 remainder = byte;
    for (i32 turn = 0, turn_end = 8; turn < turn_end; turn += 1) {
      remainder = (shr(remainder, 1)) ^ (((remainder & 1) == 1) ? -306674912 : 0);
    }
    table[byte] = remainder;
  }
}

static i32 crc(i32 *table, u8 *data, i32 start, i32 length) {
  i32 state = -1;
  for (i32 i = start, i_end = start + length; i < i_end; i += 1) {
    state = table[(state ^ data[i]) & 255] ^ (shr(state, 8));
  }
  return state ^ -1;
}

static i32 adler(u8 *data, i32 start, i32 length) {
  i32 low = 1;
  i32 high = 0;
  for (i32 i = start, i_end = start + length; i < i_end; i += 1) {
    low = low + data[i];
    if (low >= 65521) {
      low = low - 65521;
    }
    high = (high + low) % 65521;
  }
  return (shl(high, 16)) | low;
}

i64 kernel(i32 n) {
  i32 *random = new_random(32);
  i32 *table = array(i32, 256);
  u8 *data = array(u8, 500000);
  make_table(table);
  for (i32 i = 0, i_end = 500000; i < i_end; i += 1) {
    data[i] = random_below(random, 256);
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    data[random_below(random, 500000)] = turn & 255;
    for (i32 start = 0, start_end = 500000; start < start_end; start += 5000) {
      checksum = mix(checksum, shr((crc(table, data, start, 5000) ^ adler(data, start, 5000)), 1));
    }
  }
  return checksum;
}
