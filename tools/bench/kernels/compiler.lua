-- Writes programs in a small language, then scans, parses, folds, compiles and runs them. Held out.
-- Generated from sources/compiler.py. Argument: 800

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")
local put_statement
local parse_expression
local parse_statement

local function next_random(state)
  local x = state[0]
  x = bxor(x, (lshift(x, 13)))
  x = bxor(x, (rshift(x, 17)))
  x = bxor(x, (lshift(x, 5)))
  state[0] = x
  return rshift(x, 1)
end

local function random_below(state, bound)
  return next_random(state) % bound
end

local function new_random(seed)
  local state = i32(1)
  state[0] = seed
  return state
end

local function mix(checksum, value)
  return ((checksum * 31) + value) % 1000000007
end

local function put(text, state, c)
  text[state[0]] = c
  state[0] = state[0] + 1
end

local function put_number(text, state, number)
  if number >= 10 then
    put_number(text, state, floor(number / 10))
  end
  put(text, state, 48 + (number % 10))
end

local function put_word(text, state, letters)
  local rest = letters
  while rest ~= 0 do
    put(text, state, band(rest, 255))
    rest = rshift(rest, 8)
  end
  put(text, state, 32)
end

local function put_name(text, state, random)
  local choice = random_below(random, 20)
  put(text, state, 118)
  for i = 0, 1 + (choice % 4) - 1 do
    put(text, state, 97 + choice)
  end
end

local function put_expression(text, state, random, depth)
  local kind = random_below(random, (depth > 0) and 9 or 3)
  if kind == 0 then
    put_number(text, state, random_below(random, 1000))
  else
    if kind < 3 then
      put_name(text, state, random)
    else
      if kind == 3 then
        put(text, state, 40)
        put_expression(text, state, random, depth - 1)
        put(text, state, 41)
      else
        put_expression(text, state, random, depth - 1)
        put_word(text, state, (kind < 6) and 43 or ((kind == 6) and 45 or 42))
        put_expression(text, state, random, depth - 1)
      end
    end
  end
end

local function put_block(text, state, random, depth)
  put_word(text, state, 123)
  for i = 0, 1 + random_below(random, 4) - 1 do
    put_statement(text, state, random, depth)
  end
  put_word(text, state, 125)
end

function put_statement(text, state, random, depth)
  local kind = random_below(random, (depth > 0) and 6 or 4)
  if kind == 4 then
    put_word(text, state, 26217)
    put_expression(text, state, random, 2)
    put_word(text, state, (random_below(random, 5) == 0) and 126 or 60)
    put_expression(text, state, random, 2)
    put_block(text, state, random, depth - 1)
    if random_below(random, 2) == 0 then
      put_word(text, state, 1702063205)
      put_block(text, state, random, depth - 1)
    end
  else
    if kind == 5 then
      put_word(text, state, 1886351212)
      put_number(text, state, 1 + random_below(random, 9))
      put_block(text, state, random, depth - 1)
    else
      put_name(text, state, random)
      put_word(text, state, 61)
      put_expression(text, state, random, 3)
      put(text, state, 59)
      put(text, state, 10)
    end
  end
end

local function is_digit(c)
  return (c >= 48) and (c <= 57)
end

local function is_letter(c)
  return (c >= 97) and (c <= 122)
end

local function is_same_name(text, a, b, length)
  local i = 0
  while (i < length) and (text[a + i] == text[b + i]) do
    i = i + 1
  end
  return (i == length) and (not is_letter(text[a + i]))
end

local function intern(text, state, names, start, length)
  local code = 0
  for i = 0, length - 1 do
    code = band(((code * 31) + text[start + i]), 65535)
  end
  local slot = band(code, 63)
  while (names[2 * slot] ~= 0) and (not is_same_name(text, names[2 * slot] - 1, start, length)) do
    slot = band((slot + 1), 63)
  end
  if names[2 * slot] == 0 then
    names[2 * slot] = start + 1
    names[(2 * slot) + 1] = state[4]
    state[4] = state[4] + 1
  end
  return names[(2 * slot) + 1]
end

local function keyword(first)
  local kind = 2
  if first == 101 then
    kind = 4
  elseif first == 105 then
    kind = 3
  elseif first == 108 then
    kind = 5
  else
    kind = 2
  end
  return kind
end

local function add_token(tokens, state, kind, value)
  tokens[2 * state[1]] = kind
  tokens[(2 * state[1]) + 1] = value
  state[1] = state[1] + 1
end

local function scan(text, state, names, tokens)
  local at = 0
  while text[at] ~= 0 do
    local start = at
    local c = text[at]
    at = at + 1
    if is_digit(c) then
      local number = c - 48
      while is_digit(text[at]) do
        number = ((number * 10) + text[at]) - 48
        at = at + 1
      end
      add_token(tokens, state, 1, number)
    else
      if is_letter(c) then
        while is_letter(text[at]) do
          at = at + 1
        end
        local kind = keyword(c)
        add_token(tokens, state, kind, (kind == 2) and intern(text, state, names, start, at - start) or 0)
      else
        if c > 32 then
          add_token(tokens, state, c, 0)
        end
      end
    end
  end
  add_token(tokens, state, 6, 0)
end

local function ahead(tokens, state)
  return tokens[2 * state[0]]
end

local function take(tokens, state)
  state[0] = state[0] + 1
  return tokens[(2 * state[0]) - 1]
end

local function make(tree, state, kind, a, b, c)
  local node = state[2]
  state[2] = state[2] + 4
  tree[node] = kind
  tree[node + 1] = a
  tree[node + 2] = b
  tree[node + 3] = c
  return node
end

local function strength(kind)
  if kind == 42 then
    return 3
  end
  if (kind == 43) or (kind == 45) then
    return 2
  end
  return ((kind == 60) or (kind == 126)) and 1 or 0
end

local function parse_operand(tokens, tree, state)
  local kind = ahead(tokens, state)
  local value = take(tokens, state)
  if kind ~= 40 then
    return make(tree, state, kind, value, 0, 0)
  end
  local inner = parse_expression(tokens, tree, state, 0)
  state[0] = state[0] + 1
  return inner
end

function parse_expression(tokens, tree, state, weakest)
  local left = parse_operand(tokens, tree, state)
  while strength(ahead(tokens, state)) > weakest do
    local kind = ahead(tokens, state)
    state[0] = state[0] + 1
    local right = parse_expression(tokens, tree, state, strength(kind))
    left = make(tree, state, kind, left, right, 0)
  end
  return left
end

local function parse_block(tokens, tree, state)
  state[0] = state[0] + 1
  local whole = make(tree, state, 9, 0, 0, 0)
  while ahead(tokens, state) ~= 125 do
    local statement = parse_statement(tokens, tree, state)
    whole = make(tree, state, 8, whole, statement, 0)
  end
  state[0] = state[0] + 1
  return whole
end

function parse_statement(tokens, tree, state)
  local kind = ahead(tokens, state)
  local first = take(tokens, state)
  local second = 0
  local third = 0
  if kind == 3 then
    first = parse_expression(tokens, tree, state, 0)
    second = parse_block(tokens, tree, state)
    if ahead(tokens, state) == 4 then
      state[0] = state[0] + 1
      third = parse_block(tokens, tree, state)
    else
      third = make(tree, state, 9, 0, 0, 0)
    end
  else
    if kind == 5 then
      first = take(tokens, state)
      second = parse_block(tokens, tree, state)
    else
      kind = 7
      state[0] = state[0] + 1
      second = parse_expression(tokens, tree, state, 0)
      state[0] = state[0] + 1
    end
  end
  return make(tree, state, kind, first, second, third)
end

local function instruction_for(kind)
  local code = 6
  if kind == 42 then
    code = 4
  elseif kind == 43 then
    code = 2
  elseif kind == 45 then
    code = 3
  elseif kind == 60 then
    code = 5
  else
    code = 6
  end
  return code
end

local function calculate(code, a, b)
  if code == 2 then
    return (a + b) % 10007
  end
  if code == 3 then
    return ((a + 10007) - b) % 10007
  end
  if code == 4 then
    return (a * b) % 10007
  end
  if code == 5 then
    return (a < b) and 1 or 0
  end
  return (a == b) and 1 or 0
end

local function fold(tree, count)
  local folded = 0
  for node = 0, count - 1, 4 do
    local left = tree[node + 1]
    local right = tree[node + 2]
    if (strength(tree[node]) > 0) and (tree[left] == 1) and (tree[right] == 1) then
      tree[node + 1] = calculate(instruction_for(tree[node]), tree[left + 1], tree[right + 1])
      tree[node] = 1
      folded = folded + 1
    end
  end
  return folded
end

local function emit(program, state, code, target, a, b)
  local at = state[3]
  state[3] = state[3] + 4
  program[at] = code
  program[at + 1] = target
  program[at + 2] = a
  program[at + 3] = b
  return at
end

local function compile_expression(tree, program, state, node, spare)
  if tree[node] == 2 then
    return tree[node + 1]
  end
  if tree[node] == 1 then
    emit(program, state, 0, spare, tree[node + 1], 0)
  else
    local left = compile_expression(tree, program, state, tree[node + 1], spare)
    local right = compile_expression(tree, program, state, tree[node + 2], spare + 1)
    emit(program, state, instruction_for(tree[node]), spare, left, right)
  end
  return spare
end

local function compile_statement(tree, program, state, node, spare)
  if tree[node] == 3 then
    local condition = compile_expression(tree, program, state, tree[node + 1], spare)
    local skip = emit(program, state, 8, 0, condition, 0)
    compile_statement(tree, program, state, tree[node + 2], spare)
    local leave = emit(program, state, 7, 0, 0, 0)
    program[skip + 1] = state[3]
    compile_statement(tree, program, state, tree[node + 3], spare)
    program[leave + 1] = state[3]
  elseif tree[node] == 5 then
    local head = emit(program, state, 0, spare, tree[node + 1], 0) + 4
    compile_statement(tree, program, state, tree[node + 2], spare + 1)
    emit(program, state, 9, head, spare, 0)
  elseif tree[node] == 7 then
    local value = compile_expression(tree, program, state, tree[node + 2], spare)
    emit(program, state, 1, tree[node + 1], value, 0)
  elseif tree[node] == 8 then
    compile_statement(tree, program, state, tree[node + 1], spare)
    compile_statement(tree, program, state, tree[node + 2], spare)
  else
  end
end

local function execute(program, cells)
  local at = 0
  local steps = 0
  while program[at] ~= 10 do
    local code = program[at]
    local target = program[at + 1]
    local a = program[at + 2]
    local b = program[at + 3]
    at = at + 4
    steps = steps + 1
    if code == 0 then
      cells[target] = a
    elseif code == 1 then
      cells[target] = cells[a]
    elseif code == 7 then
      at = target
    elseif code == 8 then
      if cells[a] == 0 then
        at = target
      end
    elseif code == 9 then
      cells[a] = cells[a] - 1
      if cells[a] > 0 then
        at = target
      end
    else
      cells[target] = calculate(code, cells[a], cells[b])
    end
  end
  return steps
end

local function main(n)
  local random = new_random(1952)
  local text = u8((4 * 100000))
  local state = i32(5)
  local names = i32(128)
  local tokens = i32((4 * 100000))
  local tree = i32((8 * 100000))
  local program = i32((8 * 100000))
  local cells = i32(256)
  local checksum = 0
  for turn = 0, n - 1 do
    for i = 0, 5 - 1 do
      state[i] = 0
    end
    for i = 0, 128 - 1 do
      names[i] = 0
    end
    put(text, state, 123)
    for i = 0, 150 - 1 do
      put_statement(text, state, random, 3)
    end
    put(text, state, 125)
    put(text, state, 0)
    scan(text, state, names, tokens)
    state[0] = 0
    local root = parse_block(tokens, tree, state)
    checksum = mix(checksum, fold(tree, state[2]))
    compile_statement(tree, program, state, root, 64)
    emit(program, state, 10, 0, 0, 0)
    checksum = mix(checksum, execute(program, cells))
    for i = 0, state[4] - 1 do
      checksum = mix(checksum, cells[i])
    end
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
