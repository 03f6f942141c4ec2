-- Counts inversions with a Fenwick tree, and asks a segment tree for minima. Held out.
-- Generated from sources/range_queries.py. Argument: 45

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

local function raise_count(counts, position)
  local at = position + 1
  while at <= 65536 do
    counts[at] = counts[at] + 1
    at = at + (band(at, (-at)))
  end
end

local function count_up_to(counts, position)
  local total = 0
  local at = position + 1
  while at > 0 do
    total = total + counts[at]
    at = at - (band(at, (-at)))
  end
  return total
end

local function assign(minima, position, value)
  local node = 65536 + position
  minima[node] = value
  while node > 1 do
    node = rshift(node, 1)
    minima[node] = min(minima[2 * node], minima[(2 * node) + 1])
  end
end

local function least_between(minima, first, last)
  local least = 65536
  local left = 65536 + first
  local right = (65536 + last) + 1
  while left < right do
    if (band(left, 1)) == 1 then
      least = min(least, minima[left])
      left = left + 1
    end
    if (band(right, 1)) == 1 then
      right = right - 1
      least = min(least, minima[right])
    end
    left = rshift(left, 1)
    right = rshift(right, 1)
  end
  return least
end

local function main(n)
  local random = new_random(1994)
  local counts = i32((65536 + 1))
  local minima = i32((2 * 65536))
  local total = 0
  for seen = 0, n * 40000 - 1 do
    local value = random_below(random, 65536)
    total = total + (seen - count_up_to(counts, value))
    raise_count(counts, value)
    local first = random_below(random, 65536)
    assign(minima, first, value)
    total = total + least_between(minima, first, min(first + (floor(value / 64)), 65536 - 1))
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
