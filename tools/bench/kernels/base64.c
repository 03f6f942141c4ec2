// Encodes random bytes as Base64 in lines, and decodes them again. Held out.
// Generated from sources/base64.py. Argument: 300

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static i32 letter(i32 digit);
static i32 encode(u8 *data, i32 length, u8 *alphabet, u8 *text);
static i32 decode(u8 *text, i32 length, u8 *digits, u8 *data);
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

static i32 letter(i32 digit) {
  if (digit < 26) {
    return 65 + digit;
  }
  if (digit < 52) {
    return 71 + digit;
  }
  if (digit < 62) {
    return digit - 4;
  }
  return (digit == 62) ? 43 : 47;
}

static i32 encode(u8 *data, i32 length, u8 *alphabet, u8 *text) {
  i32 written = 0;
  i32 column = 0;
  for (i32 i = 0, i_end = length; i < i_end; i += 3) {
    i32 group = ((shl(data[i], 16)) | (shl(data[i + 1], 8))) | data[i + 2];
    text[written] = alphabet[shr(group, 18)];
    text[written + 1] = alphabet[(shr(group, 12)) & 63];
    text[written + 2] = alphabet[(shr(group, 6)) & 63];
    text[written + 3] = alphabet[group & 63];
    written = written + 4;
    column = column + 4;
    if (column == 76) {
      text[written] = 10;
      written = written + 1;
      column = 0;
    }
  }
  return written;
}

static i32 decode(u8 *text, i32 length, u8 *digits, u8 *data) {
  i32 written = 0;
  i32 bits = 0;
  i32 held = 0;
  for (i32 i = 0, i_end = length; i < i_end; i += 1) {
    i32 digit = digits[text[i]];
    if (digit < 64) {
      bits = ((shl(bits, 6)) | digit) & 65535;
      held = held + 6;
      if (held >= 8) {
        held = held - 8;
        data[written] = (shr(bits, held)) & 255;
        written = written + 1;
      }
    }
  }
  return written;
}

i64 kernel(i32 n) {
  i32 *random = new_random(64);
  u8 *alphabet = array(u8, 64);
  u8 *digits = array(u8, 256);
  u8 *data = array(u8, 300000);
  u8 *text = array(u8, 2 * 300000);
  for (i32 c = 0, c_end = 256; c < c_end; c += 1) {
    digits[c] = 255;
  }
  for (i32 digit = 0, digit_end = 64; digit < digit_end; digit += 1) {
    alphabet[digit] = letter(digit);
    digits[letter(digit)] = digit;
  }
  for (i32 i = 0, i_end = 300000; i < i_end; i += 1) {
    data[i] = random_below(random, 256);
  }
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    data[turn] = turn & 255;
    i32 length = encode(data, 300000, alphabet, text);
    checksum = mix(checksum, (decode(text, length, digits, data) + text[turn * 7]) + data[turn * 5]);
  }
  return checksum;
}
