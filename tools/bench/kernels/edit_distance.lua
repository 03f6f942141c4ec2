-- Finds the edit distance of two strings by dynamic programming.
-- Generated from sources/edit_distance.py. Argument: 12000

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

local function least(a, b)
  return (a < b) and a or b
end

local function distance(a, b, n)
  local row = i32((n + 1))
  for j = 0, n + 1 - 1 do
    row[j] = j
  end
  for i = 1, n + 1 - 1 do
    local diagonal = row[0]
    row[0] = i
    for j = 1, n + 1 - 1 do
      local above = row[j]
      local cost = (a[i - 1] == b[j - 1]) and 0 or 1
      row[j] = least(least(above + 1, row[j - 1] + 1), diagonal + cost)
      diagonal = above
    end
  end
  return row[n]
end

local function main(n)
  local random = new_random(5)
  local a = u8(n)
  local b = u8(n)
  for i = 0, n - 1 do
    a[i] = 97 + random_below(random, 4)
    b[i] = 97 + random_below(random, 4)
  end
  return distance(a, b, n)
end

print(string.format("%.0f", main(tonumber(arg[1]))))
