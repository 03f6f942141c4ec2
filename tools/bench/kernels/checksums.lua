-- Computes the CRC-32 and Adler-32 of random bytes, block by block. Held out.
-- Generated from sources/checksums.py. Argument: 60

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

local function mix(checksum, value)
  return ((checksum * 31) + value) % 1000000007
end

local function make_table(table)
  for byte = 0, 256 - 1 do
    local remainder = byte
    for turn = 0, 8 - 1 do
      remainder = bxor((rshift(remainder, 1)), (((band(remainder, 1)) == 1) and -306674912 or 0))
    end
    table[byte] = remainder
  end
end

local function crc(table, data, start, length)
  local state = -1
  for i = start, start + length - 1 do
    state = bxor(table[band((bxor(state, data[i])), 255)], (rshift(state, 8)))
  end
  return bxor(state, -1)
end

local function adler(data, start, length)
  local low = 1
  local high = 0
  for i = start, start + length - 1 do
    low = low + data[i]
    if low >= 65521 then
      low = low - 65521
    end
    high = (high + low) % 65521
  end
  return bor((lshift(high, 16)), low)
end

local function main(n)
  local random = new_random(32)
  local table = i32(256)
  local data = u8(500000)
  make_table(table)
  for i = 0, 500000 - 1 do
    data[i] = random_below(random, 256)
  end
  local checksum = 0
  for turn = 0, n - 1 do
    data[random_below(random, 500000)] = band(turn, 255)
    for start = 0, 500000 - 1, 5000 do
      checksum = mix(checksum, rshift((bxor(crc(table, data, start, 5000), adler(data, start, 5000))), 1))
    end
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
