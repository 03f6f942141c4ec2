-- Writes a nested JSON document, then checks and sums it by recursive descent.
-- Generated from sources/json_walk.py. Argument: 600

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")
local read_value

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

local function emit(text, cursor, c)
  text[cursor[0]] = c
  cursor[0] = cursor[0] + 1
end

local function write_number(text, cursor, number)
  if number >= 10 then
    write_number(text, cursor, floor(number / 10))
  end
  emit(text, cursor, 48 + (number % 10))
end

local function write_string(text, cursor, random)
  emit(text, cursor, 34)
  for i = 0, 2 + random_below(random, 10) - 1 do
    if random_below(random, 30) == 0 then
      emit(text, cursor, 92)
    end
    emit(text, cursor, 97 + random_below(random, 26))
  end
  emit(text, cursor, 34)
end

local function write_value(text, cursor, random, depth)
  local kind = random_below(random, 2) + (((depth > 4) or ((depth > 0) and (random_below(random, 2) == 0))) and 2 or 0)
  if kind == 0 then
    write_number(text, cursor, random_below(random, 1000000))
  else
    if kind == 1 then
      write_string(text, cursor, random)
    else
      emit(text, cursor, (kind == 2) and 91 or 123)
      for i = 0, 2 + random_below(random, 6) - 1 do
        if i > 0 then
          emit(text, cursor, 44)
          emit(text, cursor, 32)
        end
        if kind == 3 then
          write_string(text, cursor, random)
          emit(text, cursor, 58)
        end
        write_value(text, cursor, random, depth - 1)
      end
      emit(text, cursor, (kind == 2) and 93 or 125)
    end
  end
end

local function peek(text, cursor)
  while (text[cursor[0]] == 32) or (text[cursor[0]] == 10) do
    cursor[0] = cursor[0] + 1
  end
  return text[cursor[0]]
end

local function accept(text, cursor, c)
  if peek(text, cursor) ~= c then
    return false
  end
  cursor[0] = cursor[0] + 1
  return true
end

local function read_number(text, cursor)
  local at = cursor[0]
  local number = 0
  while (text[at] >= 48) and (text[at] <= 57) do
    number = (number * 10) + (text[at] - 48)
    at = at + 1
  end
  cursor[0] = at
  return number
end

local function read_string(text, cursor)
  local at = cursor[0]
  local length = 0
  while text[at] ~= 34 do
    at = at + ((text[at] == 92) and 2 or 1)
    length = length + 1
  end
  cursor[0] = at + 1
  return length
end

local function read_items(text, cursor, closing)
  local total = 0
  local more = true
  while more do
    total = total + read_value(text, cursor)
    if (closing == 125) and accept(text, cursor, 58) then
      total = total + read_value(text, cursor)
    end
    more = accept(text, cursor, 44)
  end
  return accept(text, cursor, closing) and total or -1
end

function read_value(text, cursor)
  if accept(text, cursor, 34) then
    return read_string(text, cursor)
  end
  if accept(text, cursor, 91) then
    return read_items(text, cursor, 93)
  end
  if accept(text, cursor, 123) then
    return read_items(text, cursor, 125)
  end
  return read_number(text, cursor)
end

local function main(n)
  local text = u8(2000000)
  local cursor = i32(1)
  write_value(text, cursor, new_random(4), 8)
  local total = cursor[0]
  for turn = 0, n - 1 do
    cursor[0] = 0
    total = total + read_value(text, cursor)
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
