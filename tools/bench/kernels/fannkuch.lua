-- Flips the prefixes of every permutation until its first element is zero.
-- Generated from sources/fannkuch.py. Argument: 10

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function swap(data, i, j)
  local held = data[i]
  data[i] = data[j]
  data[j] = held
end

local function count_flips(order, work, n)
  for i = 0, n - 1 do
    work[i] = order[i]
  end
  local flips = 0
  while work[0] ~= 0 do
    local low = 0
    local high = work[0]
    while low < high do
      swap(work, low, high)
      low = low + 1
      high = high - 1
    end
    flips = flips + 1
  end
  return flips
end

local function main(n)
  local order = i32(n)
  local work = i32(n)
  local turns = i32(n)
  for i = 0, n - 1 do
    order[i] = i
  end
  local total = 0
  local most = 0
  local level = 1
  while level < n do
    if turns[level] < level then
      swap(order, ((level % 2) == 0) and 0 or turns[level], level)
      local flips = count_flips(order, work, n)
      total = total + flips
      most = max(most, flips)
      turns[level] = turns[level] + 1
      level = 1
    else
      turns[level] = 0
      level = level + 1
    end
  end
  return (total * 100) + most
end

print(string.format("%.0f", main(tonumber(arg[1]))))
