-- Counts primes by the sieve of Eratosthenes, several times.
-- Generated from sources/sieve.py. Argument: 100

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function mix(checksum, value)
  return ((checksum * 31) + value) % 1000000007
end

local function count_primes(composite, limit)
  for i = 0, limit - 1 do
    composite[i] = 0
  end
  local p = 2
  while (p * p) < limit do
    if composite[p] == 0 then
      for multiple = p * p, limit - 1, p do
        composite[multiple] = 1
      end
    end
    p = p + 1
  end
  local count = 0
  for i = 2, limit - 1 do
    if composite[i] == 0 then
      count = count + 1
    end
  end
  return count
end

local function main(n)
  local composite = u8(1000000)
  local checksum = 0
  for turn = 0, n - 1 do
    checksum = mix(checksum, count_primes(composite, 1000000 - (turn * 100)))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
