-- Counts and looks up random keys in a hash table with linear probing.
-- Generated from sources/hashtable.py. Argument: 12000000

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

local function hash_of(key)
  local h = tobit(1LL * (bxor(key, (rshift(key, 16)))) * 73244475)
  return bxor(h, (rshift(h, 15)))
end

local function find_slot(keys, mask, key)
  local slot = band(hash_of(key), mask)
  while (keys[slot] ~= 0) and (keys[slot] ~= key) do
    slot = band((slot + 1), mask)
  end
  return slot
end

local function main(n)
  local random = new_random(2024)
  local keys = i32(131072)
  local counts = i32(131072)
  for i = 0, n - 1 do
    local key = random_below(random, 80000) + 1
    local slot = find_slot(keys, 131072 - 1, key)
    keys[slot] = key
    counts[slot] = counts[slot] + 1
  end
  local total = 0
  for i = 0, n - 1 do
    total = total + counts[find_slot(keys, 131072 - 1, random_below(random, 160000) + 1)]
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
