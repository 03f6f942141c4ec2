-- Sorts random integers by quicksort, with insertion sort for short runs.
-- Generated from sources/quicksort.py. Argument: 3000000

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

local function swap(data, i, j)
  local held = data[i]
  data[i] = data[j]
  data[j] = held
end

local function insertion_sort(data, low, high)
  for i = low + 1, high + 1 - 1 do
    local value = data[i]
    local j = i - 1
    while (j >= low) and (data[j] > value) do
      data[j + 1] = data[j]
      j = j - 1
    end
    data[j + 1] = value
  end
end

local function sort(data, low, high)
  if (high - low) < 12 then
    insertion_sort(data, low, high)
  else
    local pivot = data[floor((low + high) / 2)]
    local i = low
    local j = high
    while i <= j do
      while data[i] < pivot do
        i = i + 1
      end
      while data[j] > pivot do
        j = j - 1
      end
      if i <= j then
        swap(data, i, j)
        i = i + 1
        j = j - 1
      end
    end
    sort(data, low, j)
    sort(data, i, high)
  end
end

local function main(n)
  local random = new_random(12345)
  local data = i32(n)
  for i = 0, n - 1 do
    data[i] = next_random(random)
  end
  sort(data, 0, n - 1)
  local checksum = 0
  for i = 0, n - 1 do
    checksum = mix(checksum, data[i])
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
