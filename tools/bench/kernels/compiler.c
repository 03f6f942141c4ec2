// Writes programs in a small language, then scans, parses, folds, compiles and runs them. Held out.
// Generated from sources/compiler.py. Argument: 800

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void put(u8 *text, i32 *state, i32 c);
static void put_number(u8 *text, i32 *state, i32 number);
static void put_word(u8 *text, i32 *state, i32 letters);
static void put_name(u8 *text, i32 *state, i32 *random);
static void put_expression(u8 *text, i32 *state, i32 *random, i32 depth);
static void put_block(u8 *text, i32 *state, i32 *random, i32 depth);
static void put_statement(u8 *text, i32 *state, i32 *random, i32 depth);
static bool is_digit(i32 c);
static bool is_letter(i32 c);
static bool is_same_name(u8 *text, i32 a, i32 b, i32 length);
static i32 intern(u8 *text, i32 *state, i32 *names, i32 start, i32 length);
static i32 keyword(i32 first);
static void add_token(i32 *tokens, i32 *state, i32 kind, i32 value);
static void scan(u8 *text, i32 *state, i32 *names, i32 *tokens);
static i32 ahead(i32 *tokens, i32 *state);
static i32 take(i32 *tokens, i32 *state);
static i32 make(i32 *tree, i32 *state, i32 kind, i32 a, i32 b, i32 c);
static i32 strength(i32 kind);
static i32 parse_operand(i32 *tokens, i32 *tree, i32 *state);
static i32 parse_expression(i32 *tokens, i32 *tree, i32 *state, i32 weakest);
static i32 parse_block(i32 *tokens, i32 *tree, i32 *state);
static i32 parse_statement(i32 *tokens, i32 *tree, i32 *state);
static i32 instruction_for(i32 kind);
static i32 calculate(i32 code, i32 a, i32 b);
static i32 fold(i32 *tree, i32 count);
static i32 emit(i32 *program, i32 *state, i32 code, i32 target, i32 a, i32 b);
static i32 compile_expression(i32 *tree, i32 *program, i32 *state, i32 node, i32 spare);
static void compile_statement(i32 *tree, i32 *program, i32 *state, i32 node, i32 spare);
static i32 execute(i32 *program, i32 *cells);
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

static void put(u8 *text, i32 *state, i32 c) {
  text[state[0]] = c;
  state[0] = state[0] + 1;
}

static void put_number(u8 *text, i32 *state, i32 number) {
  if (number >= 10) {
    put_number(text, state, number / 10);
  }
  put(text, state, 48 + (number % 10));
}

static void put_word(u8 *text, i32 *state, i32 letters) {
  i32 rest = letters;
  while (rest != 0) {
    put(text, state, rest & 255);
    rest = shr(rest, 8);
  }
  put(text, state, 32);
}

static void put_name(u8 *text, i32 *state, i32 *random) {
  i32 choice = random_below(random, 20);
  put(text, state, 118);
  for (i32 i = 0, i_end = 1 + (choice % 4); i < i_end; i += 1) {
    put(text, state, 97 + choice);
  }
}

static void put_expression(u8 *text, i32 *state, i32 *random, i32 depth) {
  i32 kind = random_below(random, (depth > 0) ? 9 : 3);
  if (kind == 0) {
    put_number(text, state, random_below(random, 1000));
  } else {
    if (kind < 3) {
      put_name(text, state, random);
    } else {
      if (kind == 3) {
        put(text, state, 40);
        put_expression(text, state, random, depth - 1);
        put(text, state, 41);
      } else {
        put_expression(text, state, random, depth - 1);
        put_word(text, state, (kind < 6) ? 43 : ((kind == 6) ? 45 : 42));
        put_expression(text, state, random, depth - 1);
      }
    }
  }
}

static void put_block(u8 *text, i32 *state, i32 *random, i32 depth) {
  put_word(text, state, 123);
  for (i32 i = 0, i_end = 1 + random_below(random, 4); i < i_end; i += 1) {
    put_statement(text, state, random, depth);
  }
  put_word(text, state, 125);
}

static void put_statement(u8 *text, i32 *state, i32 *random, i32 depth) {
  i32 kind = random_below(random, (depth > 0) ? 6 : 4);
  if (kind == 4) {
    put_word(text, state, 26217);
    put_expression(text, state, random, 2);
    put_word(text, state, (random_below(random, 5) == 0) ? 126 : 60);
    put_expression(text, state, random, 2);
    put_block(text, state, random, depth - 1);
    if (random_below(random, 2) == 0) {
      put_word(text, state, 1702063205);
      put_block(text, state, random, depth - 1);
    }
  } else {
    if (kind == 5) {
      put_word(text, state, 1886351212);
      put_number(text, state, 1 + random_below(random, 9));
      put_block(text, state, random, depth - 1);
    } else {
      put_name(text, state, random);
      put_word(text, state, 61);
      put_expression(text, state, random, 3);
      put(text, state, 59);
      put(text, state, 10);
    }
  }
}

static bool is_digit(i32 c) {
  return (c >= 48) && (c <= 57);
}

static bool is_letter(i32 c) {
  return (c >= 97) && (c <= 122);
}

static bool is_same_name(u8 *text, i32 a, i32 b, i32 length) {
  i32 i = 0;
  while ((i < length) && (text[a + i] == text[b + i])) {
    i = i + 1;
  }
  return (i == length) && (!is_letter(text[a + i]));
}

static i32 intern(u8 *text, i32 *state, i32 *names, i32 start, i32 length) {
  i32 code = 0;
  for (i32 i = 0, i_end = length; i < i_end; i += 1) {
    code = ((code * 31) + text[start + i]) & 65535;
  }
  i32 slot = code & 63;
  while ((names[2 * slot] != 0) && (!is_same_name(text, names[2 * slot] - 1, start, length))) {
    slot = (slot + 1) & 63;
  }
  if (names[2 * slot] == 0) {
    names[2 * slot] = start + 1;
    names[(2 * slot) + 1] = state[4];
    state[4] = state[4] + 1;
  }
  return names[(2 * slot) + 1];
}

static i32 keyword(i32 first) {
  i32 kind = 2;
  switch (first) {
    case 101: {
      kind = 4;
    } break;
    case 105: {
      kind = 3;
    } break;
    case 108: {
      kind = 5;
    } break;
    default: {
      kind = 2;
    } break;
  }
  return kind;
}

static void add_token(i32 *tokens, i32 *state, i32 kind, i32 value) {
  tokens[2 * state[1]] = kind;
  tokens[(2 * state[1]) + 1] = value;
  state[1] = state[1] + 1;
}

static void scan(u8 *text, i32 *state, i32 *names, i32 *tokens) {
  i32 at = 0;
  while (text[at] != 0) {
    i32 start = at;
    i32 c = text[at];
    at = at + 1;
    if (is_digit(c)) {
      i32 number = c - 48;
      while (is_digit(text[at])) {
        number = ((number * 10) + text[at]) - 48;
        at = at + 1;
      }
      add_token(tokens, state, 1, number);
    } else {
      if (is_letter(c)) {
        while (is_letter(text[at])) {
          at = at + 1;
        }
        i32 kind = keyword(c);
        add_token(tokens, state, kind, (kind == 2) ? intern(text, state, names, start, at - start) : 0);
      } else {
        if (c > 32) {
          add_token(tokens, state, c, 0);
        }
      }
    }
  }
  add_token(tokens, state, 6, 0);
}

static i32 ahead(i32 *tokens, i32 *state) {
  return tokens[2 * state[0]];
}

static i32 take(i32 *tokens, i32 *state) {
  state[0] = state[0] + 1;
  return tokens[(2 * state[0]) - 1];
}

static i32 make(i32 *tree, i32 *state, i32 kind, i32 a, i32 b, i32 c) {
  i32 node = state[2];
  state[2] = state[2] + 4;
  tree[node] = kind;
  tree[node + 1] = a;
  tree[node + 2] = b;
  tree[node + 3] = c;
  return node;
}

static i32 strength(i32 kind) {
  if (kind == 42) {
    return 3;
  }
  if ((kind == 43) || (kind == 45)) {
    return 2;
  }
  return ((kind == 60) || (kind == 126)) ? 1 : 0;
}

static i32 parse_operand(i32 *tokens, i32 *tree, i32 *state) {
  i32 kind = ahead(tokens, state);
  i32 value = take(tokens, state);
  if (kind != 40) {
    return make(tree, state, kind, value, 0, 0);
  }
  i32 inner = parse_expression(tokens, tree, state, 0);
  state[0] = state[0] + 1;
  return inner;
}

static i32 parse_expression(i32 *tokens, i32 *tree, i32 *state, i32 weakest) {
  i32 left = parse_operand(tokens, tree, state);
  while (strength(ahead(tokens, state)) > weakest) {
    i32 kind = ahead(tokens, state);
    state[0] = state[0] + 1;
    i32 right = parse_expression(tokens, tree, state, strength(kind));
    left = make(tree, state, kind, left, right, 0);
  }
  return left;
}

static i32 parse_block(i32 *tokens, i32 *tree, i32 *state) {
  state[0] = state[0] + 1;
  i32 whole = make(tree, state, 9, 0, 0, 0);
  while (ahead(tokens, state) != 125) {
    i32 statement = parse_statement(tokens, tree, state);
    whole = make(tree, state, 8, whole, statement, 0);
  }
  state[0] = state[0] + 1;
  return whole;
}

static i32 parse_statement(i32 *tokens, i32 *tree, i32 *state) {
  i32 kind = ahead(tokens, state);
  i32 first = take(tokens, state);
  i32 second = 0;
  i32 third = 0;
  if (kind == 3) {
    first = parse_expression(tokens, tree, state, 0);
    second = parse_block(tokens, tree, state);
    if (ahead(tokens, state) == 4) {
      state[0] = state[0] + 1;
      third = parse_block(tokens, tree, state);
    } else {
      third = make(tree, state, 9, 0, 0, 0);
    }
  } else {
    if (kind == 5) {
      first = take(tokens, state);
      second = parse_block(tokens, tree, state);
    } else {
      kind = 7;
      state[0] = state[0] + 1;
      second = parse_expression(tokens, tree, state, 0);
      state[0] = state[0] + 1;
    }
  }
  return make(tree, state, kind, first, second, third);
}

static i32 instruction_for(i32 kind) {
  i32 code = 6;
  switch (kind) {
    case 42: {
      code = 4;
    } break;
    case 43: {
      code = 2;
    } break;
    case 45: {
      code = 3;
    } break;
    case 60: {
      code = 5;
    } break;
    default: {
      code = 6;
    } break;
  }
  return code;
}

static i32 calculate(i32 code, i32 a, i32 b) {
  if (code == 2) {
    return (a + b) % 10007;
  }
  if (code == 3) {
    return ((a + 10007) - b) % 10007;
  }
  if (code == 4) {
    return (a * b) % 10007;
  }
  if (code == 5) {
    return (a < b) ? 1 : 0;
  }
  return (a == b) ? 1 : 0;
}

static i32 fold(i32 *tree, i32 count) {
  i32 folded = 0;
  for (i32 node = 0, node_end = count; node < node_end; node += 4) {
    i32 left = tree[node + 1];
    i32 right = tree[node + 2];
    if ((strength(tree[node]) > 0) && (tree[left] == 1) && (tree[right] == 1)) {
      tree[node + 1] = calculate(instruction_for(tree[node]), tree[left + 1], tree[right + 1]);
      tree[node] = 1;
      folded = folded + 1;
    }
  }
  return folded;
}

static i32 emit(i32 *program, i32 *state, i32 code, i32 target, i32 a, i32 b) {
  i32 at = state[3];
  state[3] = state[3] + 4;
  program[at] = code;
  program[at + 1] = target;
  program[at + 2] = a;
  program[at + 3] = b;
  return at;
}

static i32 compile_expression(i32 *tree, i32 *program, i32 *state, i32 node, i32 spare) {
  if (tree[node] == 2) {
    return tree[node + 1];
  }
  if (tree[node] == 1) {
    emit(program, state, 0, spare, tree[node + 1], 0);
  } else {
    i32 left = compile_expression(tree, program, state, tree[node + 1], spare);
    i32 right = compile_expression(tree, program, state, tree[node + 2], spare + 1);
    emit(program, state, instruction_for(tree[node]), spare, left, right);
  }
  return spare;
}

static void compile_statement(i32 *tree, i32 *program, i32 *state, i32 node, i32 spare) {
  switch (tree[node]) {
    case 3: {
      i32 condition = compile_expression(tree, program, state, tree[node + 1], spare);
      i32 skip = emit(program, state, 8, 0, condition, 0);
      compile_statement(tree, program, state, tree[node + 2], spare);
      i32 leave = emit(program, state, 7, 0, 0, 0);
      program[skip + 1] = state[3];
      compile_statement(tree, program, state, tree[node + 3], spare);
      program[leave + 1] = state[3];
    } break;
    case 5: {
      i32 head = emit(program, state, 0, spare, tree[node + 1], 0) + 4;
      compile_statement(tree, program, state, tree[node + 2], spare + 1);
      emit(program, state, 9, head, spare, 0);
    } break;
    case 7: {
      i32 value = compile_expression(tree, program, state, tree[node + 2], spare);
      emit(program, state, 1, tree[node + 1], value, 0);
    } break;
    case 8: {
      compile_statement(tree, program, state, tree[node + 1], spare);
      compile_statement(tree, program, state, tree[node + 2], spare);
    } break;
    default: {
    } break;
  }
}

static i32 execute(i32 *program, i32 *cells) {
  i32 at = 0;
  i32 steps = 0;
  while (program[at] != 10) {
    i32 code = program[at];
    i32 target = program[at + 1];
    i32 a = program[at + 2];
    i32 b = program[at + 3];
    at = at + 4;
    steps = steps + 1;
    switch (code) {
      case 0: {
        cells[target] = a;
      } break;
      case 1: {
        cells[target] = cells[a];
      } break;
      case 7: {
        at = target;
      } break;
      case 8: {
        if (cells[a] == 0) {
          at = target;
        }
      } break;
      case 9: {
        cells[a] = cells[a] - 1;
        if (cells[a] > 0) {
          at = target;
        }
      } break;
      default: {
        cells[target] = calculate(code, cells[a], cells[b]);
      } break;
    }
  }
  return steps;
}

i64 kernel(i32 n) {
  i32 *random = new_random(1952);
  u8 *text = array(u8, 4 * 100000);
  i32 *state = array(i32, 5);
  i32 *names = array(i32, 128);
  i32 *tokens = array(i32, 4 * 100000);
  i32 *tree = array(i32, 8 * 100000);
  i32 *program = array(i32, 8 * 100000);
  i32 *cells = array(i32, 256);
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    for (i32 i = 0, i_end = 5; i < i_end; i += 1) {
      state[i] = 0;
    }
    for (i32 i = 0, i_end = 128; i < i_end; i += 1) {
      names[i] = 0;
    }
    put(text, state, 123);
    for (i32 i = 0, i_end = 150; i < i_end; i += 1) {
      put_statement(text, state, random, 3);
    }
    put(text, state, 125);
    put(text, state, 0);
    scan(text, state, names, tokens);
    state[0] = 0;
    i32 root = parse_block(tokens, tree, state);
    checksum = mix(checksum, fold(tree, state[2]));
    compile_statement(tree, program, state, root, 64);
    emit(program, state, 10, 0, 0, 0);
    checksum = mix(checksum, execute(program, cells));
    for (i32 i = 0, i_end = state[4]; i < i_end; i += 1) {
      checksum = mix(checksum, cells[i]);
    }
  }
  return checksum;
}
