-- Solves a 0/1 knapsack problem by dynamic programming.
-- Generated from sources/knapsack.py. Argument: 5000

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

local function add_item(best, capacity, weight, value)
  local room = capacity
  while room >= weight do
    local with_item = best[room - weight] + value
    if with_item > best[room] then
      best[room] = with_item
    end
    room = room - 1
  end
end

local function main(n)
  local random = new_random(3)
  local best = i32((50000 + 1))
  for item = 0, n - 1 do
    local weight = 1 + random_below(random, 500)
    add_item(best, 50000, weight, 1 + random_below(random, 1000))
  end
  return best[50000]
end

print(string.format("%.0f", main(tonumber(arg[1]))))
