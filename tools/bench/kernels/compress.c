// Compresses text by matching earlier runs, expands it again, and takes its CRC.
// Generated from sources/compress.py. Argument: 25

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void write_text(u8 *text, i32 length);
static i32 hash_at(u8 *text, i32 at);
static i32 common_length(u8 *text, i32 earlier, i32 at, i32 most);
static i32 pack(u8 *text, i32 length, u8 *packed, i32 *latest);
static i32 unpack(u8 *packed, i32 size, u8 *text);
static i32 crc(i32 *table, u8 *text, i32 length);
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

static void write_text(u8 *text, i32 length) {
  i32 *random = new_random(9);
  i32 at = 0;
  while (at < length) {
    i32 word = random_below(random, 1 + random_below(random, 2000));
    for (i32 i = 0, i_end = min(3 + (word % 7), length - at); i < i_end; i += 1) {
      text[at] = (i == 0) ? 32 : (97 + (((word * (i + 3)) + (word / 26)) % 26));
      at = at + 1;
    }
  }
}

static i32 hash_at(u8 *text, i32 at) {
  return shr(mul32(((text[at] | (shl(text[at + 1], 8))) | (shl(text[at + 2], 16))) | (shl(text[at + 3], 24)), 506832829), 18);
}

static i32 common_length(u8 *text, i32 earlier, i32 at, i32 most) {
  i32 length = 0;
  while ((length < most) && (text[earlier + length] == text[at + length])) {
    length = length + 1;
  }
  return length;
}

static i32 pack(u8 *text, i32 length, u8 *packed, i32 *latest) {
  for (i32 i = 0, i_end = 16384; i < i_end; i += 1) {
    latest[i] = -32768;
  }
  i32 at = 0;
  i32 size = 0;
  while (at < length) {
    i32 run = 0;
    i32 earlier = 0;
    if ((at + 4) <= length) {
      i32 slot = hash_at(text, at);
      earlier = latest[slot];
      latest[slot] = at;
      if ((at - earlier) < 32768) {
        run = common_length(text, earlier, at, min(127, length - at));
      }
    }
    if (run >= 4) {
      packed[size] = 128 + run;
      packed[size + 1] = (at - earlier) & 255;
      packed[size + 2] = shr((at - earlier), 8);
      size = size + 3;
      at = at + run;
    } else {
      packed[size] = text[at];
      size = size + 1;
      at = at + 1;
    }
  }
  return size;
}

static i32 unpack(u8 *packed, i32 size, u8 *text) {
  i32 at = 0;
  i32 read = 0;
  while (read < size) {
    i32 code = packed[read];
    if (code < 128) {
      text[at] = code;
      at = at + 1;
      read = read + 1;
    } else {
      i32 back = packed[read + 1] | (shl(packed[read + 2], 8));
      for (i32 i = 0, i_end = code - 128; i < i_end; i += 1) {
        text[at + i] = text[(at + i) - back];
      }
      at = at + (code - 128);
      read = read + 3;
    }
  }
  return at;
}

static i32 crc(i32 *table, u8 *text, i32 length) {
  i32 state = -1;
  for (i32 i = 0, i_end = length; i < i_end; i += 1) {
    state = table[(state ^ text[i]) & 255] ^ (shr(state, 8));
  }
  return shr(state, 1);
}

i64 kernel(i32 n) {
  i32 *table = array(i32, 256);
  for (i32 byte = 0, byte_end = 256; byte < byte_end; byte += 1) {
    i32 entry = byte;
    for (i32 turn = 0, turn_end = 8; turn < turn_end; turn += 1) {
      entry = (shr(entry, 1)) ^ (((entry & 1) != 0) ? -306674912 : 0);
    }
    table[byte] = entry;
  }
  u8 *text = array(u8, 500000);
  u8 *packed = array(u8, 500000);
  u8 *copy = array(u8, 500000);
  i32 *latest = array(i32, 16384);
  write_text(text, 500000);
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    i32 size = pack(text, 500000 - turn, packed, latest);
    checksum = mix(mix(checksum, size), crc(table, copy, unpack(packed, size, copy)));
  }
  return checksum;
}
