-- Searches a sorted array for random keys.
-- Generated from sources/binary_search.py. Argument: 5000000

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

local function lower_bound(data, length, key)
  local low = 0
  local high = length
  while low < high do
    local middle = floor((low + high) / 2)
    if data[middle] < key then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

local function main(n)
  local random = new_random(77)
  local data = i64(100000)
  for i = 1, 100000 - 1 do
    data[i] = data[i - 1] + random_below(random, 20)
  end
  local total = 0
  for i = 0, n - 1 do
    total = total + lower_bound(data, 100000, random_below(random, 1000000))
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
