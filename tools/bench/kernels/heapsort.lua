-- Sorts random floats by heapsort. Held out.
-- Generated from sources/heapsort.py. Argument: 24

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

local function sift_down(heap, start, count)
  local moved = heap[start]
  local hole = start
  local child = (2 * hole) + 1
  while child < count do
    if ((child + 1) < count) and (heap[child + 1] > heap[child]) then
      child = child + 1
    end
    if heap[child] > moved then
      heap[hole] = heap[child]
      hole = child
      child = (2 * hole) + 1
    else
      child = count
    end
  end
  heap[hole] = moved
end

local function sort(heap, count)
  for i = 0, floor(count / 2) - 1 do
    sift_down(heap, ((floor(count / 2)) - 1) - i, count)
  end
  local last = count - 1
  while last > 0 do
    local greatest = heap[0]
    heap[0] = heap[last]
    heap[last] = greatest
    sift_down(heap, 0, last)
    last = last - 1
  end
end

local function main(n)
  local random = new_random(1964)
  local heap = f64(100000)
  local checksum = 0
  for turn = 0, n - 1 do
    for i = 0, 100000 - 1 do
      heap[i] = next_random(random) / 7.0
    end
    sort(heap, 100000)
    for i = 0, 100000 - 1, 97 do
      checksum = mix(checksum, floor(heap[i]))
    end
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
