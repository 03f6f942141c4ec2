-- Sorts random integers by bottom-up merge sort.
-- Generated from sources/mergesort.py. Argument: 3000000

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

local function new_random(seed)
  local state = i32(1)
  state[0] = seed
  return state
end

local function mix(checksum, value)
  return ((checksum * 31) + value) % 1000000007
end

local function merge(source, target, low, middle, high)
  local i = low
  local j = middle
  local k = low
  while (i < middle) and (j < high) do
    if source[i] <= source[j] then
      target[k] = source[i]
      i = i + 1
    else
      target[k] = source[j]
      j = j + 1
    end
    k = k + 1
  end
  while i < middle do
    target[k] = source[i]
    i = i + 1
    k = k + 1
  end
  while j < high do
    target[k] = source[j]
    j = j + 1
    k = k + 1
  end
end

local function merge_all(source, target, n, width)
  for low = 0, n - 1, 2 * width do
    merge(source, target, low, min(low + width, n), min(low + (2 * width), n))
  end
end

local function main(n)
  local random = new_random(8)
  local data = i32(n)
  local spare = i32(n)
  for i = 0, n - 1 do
    data[i] = next_random(random)
  end
  local width = 1
  while width < n do
    merge_all(data, spare, n, width)
    merge_all(spare, data, n, 2 * width)
    width = width * 4
  end
  local checksum = 0
  for i = 0, n - 1 do
    checksum = mix(checksum, data[i])
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
