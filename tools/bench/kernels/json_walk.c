// Writes a nested JSON document, then checks and sums it by recursive descent.
// Generated from sources/json_walk.py. Argument: 600

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static void emit(u8 *text, i32 *cursor, i32 c);
static void write_number(u8 *text, i32 *cursor, i32 number);
static void write_string(u8 *text, i32 *cursor, i32 *random);
static void write_value(u8 *text, i32 *cursor, i32 *random, i32 depth);
static i32 peek(u8 *text, i32 *cursor);
static bool accept(u8 *text, i32 *cursor, i32 c);
static i64 read_number(u8 *text, i32 *cursor);
static i64 read_string(u8 *text, i32 *cursor);
static i64 read_items(u8 *text, i32 *cursor, i32 closing);
static i64 read_value(u8 *text, i32 *cursor);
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

static void emit(u8 *text, i32 *cursor, i32 c) {
  text[cursor[0]] = c;
  cursor[0] = cursor[0] + 1;
}

static void write_number(u8 *text, i32 *cursor, i32 number) {
  if (number >= 10) {
    write_number(text, cursor, number / 10);
  }
  emit(text, cursor, 48 + (number % 10));
}

static void write_string(u8 *text, i32 *cursor, i32 *random) {
  emit(text, cursor, 34);
  for (i32 i = 0, i_end = 2 + random_below(random, 10); i < i_end; i += 1) {
    if (random_below(random, 30) == 0) {
      emit(text, cursor, 92);
    }
    emit(text, cursor, 97 + random_below(random, 26));
  }
  emit(text, cursor, 34);
}

static void write_value(u8 *text, i32 *cursor, i32 *random, i32 depth) {
  i32 kind = random_below(random, 2) + (((depth > 4) || ((depth > 0) && (random_below(random, 2) == 0))) ? 2 : 0);
  if (kind == 0) {
    write_number(text, cursor, random_below(random, 1000000));
  } else {
    if (kind == 1) {
      write_string(text, cursor, random);
    } else {
      emit(text, cursor, (kind == 2) ? 91 : 123);
      for (i32 i = 0, i_end = 2 + random_below(random, 6); i < i_end; i += 1) {
        if (i > 0) {
          emit(text, cursor, 44);
          emit(text, cursor, 32);
        }
        if (kind == 3) {
          write_string(text, cursor, random);
          emit(text, cursor, 58);
        }
        write_value(text, cursor, random, depth - 1);
      }
      emit(text, cursor, (kind == 2) ? 93 : 125);
    }
  }
}

static i32 peek(u8 *text, i32 *cursor) {
  while ((text[cursor[0]] == 32) || (text[cursor[0]] == 10)) {
    cursor[0] = cursor[0] + 1;
  }
  return text[cursor[0]];
}

static bool accept(u8 *text, i32 *cursor, i32 c) {
  if (peek(text, cursor) != c) {
    return false;
  }
  cursor[0] = cursor[0] + 1;
  return true;
}

static i64 read_number(u8 *text, i32 *cursor) {
  i32 at = cursor[0];
  i64 number = ((i64)0);
  while ((text[at] >= 48) && (text[at] <= 57)) {
    number = (number * 10) + ((i64)(text[at] - 48));
    at = at + 1;
  }
  cursor[0] = at;
  return number;
}

static i64 read_string(u8 *text, i32 *cursor) {
  i32 at = cursor[0];
  i64 length = ((i64)0);
  while (text[at] != 34) {
    at = at + ((text[at] == 92) ? 2 : 1);
    length = length + 1;
  }
  cursor[0] = at + 1;
  return length;
}

static i64 read_items(u8 *text, i32 *cursor, i32 closing) {
  i64 total = ((i64)0);
  bool more = true;
  while (more) {
    total = total + read_value(text, cursor);
    if ((closing == 125) && accept(text, cursor, 58)) {
      total = total + read_value(text, cursor);
    }
    more = accept(text, cursor, 44);
  }
  return accept(text, cursor, closing) ? total : -1;
}

static i64 read_value(u8 *text, i32 *cursor) {
  if (accept(text, cursor, 34)) {
    return read_string(text, cursor);
  }
  if (accept(text, cursor, 91)) {
    return read_items(text, cursor, 93);
  }
  if (accept(text, cursor, 123)) {
    return read_items(text, cursor, 125);
  }
  return read_number(text, cursor);
}

i64 kernel(i32 n) {
  u8 *text = array(u8, 2000000);
  i32 *cursor = array(i32, 1);
  write_value(text, cursor, new_random(4), 8);
  i64 total = ((i64)cursor[0]);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    cursor[0] = 0;
    total = total + read_value(text, cursor);
  }
  return total;
}
