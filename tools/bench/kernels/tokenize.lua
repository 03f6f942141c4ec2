-- Splits text into words, numbers and signs, byte by byte.
-- Generated from sources/tokenize.py. Argument: 60

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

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

local function is_digit(c)
  return (c >= 48) and (c <= 57)
end

local function is_letter(c)
  return ((c >= 97) and (c <= 122)) or ((c >= 65) and (c <= 90)) or (c == 95)
end

local function is_space(c)
  return (c == 32) or (c == 10) or (c == 9)
end

local function fill(text, length)
  local random = new_random(31)
  local at = 0
  while at < (length - 12) do
    local kind = random_below(random, 8)
    for i = 0, 1 + random_below(random, (kind < 7) and 8 or 2) - 1 do
      if kind < 4 then
        text[at] = 97 + random_below(random, 26)
      else
        if kind < 7 then
          text[at] = 48 + random_below(random, 10)
        else
          text[at] = 40 + random_below(random, 8)
        end
      end
      at = at + 1
    end
    text[at] = 32
    at = at + 1
  end
end

local function scan(text, start, length)
  local total = 0
  local at = start
  while at < length do
    local c = text[at]
    if is_space(c) then
      at = at + 1
    else
      if is_digit(c) then
        local number = 0
        while (at < length) and is_digit(text[at]) do
          number = (number * 10) + (text[at] - 48)
          at = at + 1
        end
        total = total + number
      else
        if is_letter(c) then
          local h = 0
          while (at < length) and (is_letter(text[at]) or is_digit(text[at])) do
            h = band(((h * 33) + text[at]), 1048575)
            at = at + 1
          end
          total = total + h
        else
          total = total + 1
          at = at + 1
        end
      end
    end
  end
  return total
end

local function main(n)
  local text = u8(1000000)
  fill(text, 1000000)
  local checksum = 0
  for turn = 0, n - 1 do
    checksum = ((checksum * 3) + scan(text, turn, 1000000)) % 1000000007
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
