-- Tests numbers for primality by modular powers, and sums greatest common divisors and Collatz lengths. Held out.
-- Generated from sources/number_theory.py. Argument: 600000

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function mix(checksum, value)
  return ((checksum * 31) + value) % 1000000007
end

local function power(base, exponent, modulus)
  local result = 1
  local square = base % modulus
  local rest = exponent
  while rest > 0 do
    if (rest % 2) == 1 then
      result = (result * square) % modulus
    end
    square = (square * square) % modulus
    rest = floor(rest / 2)
  end
  return result
end

local function common_divisor(a, b)
  if b == 0 then
    return a
  end
  return common_divisor(b, a % b)
end

local function collatz_length(start)
  local value = start
  local steps = 0
  while value ~= 1 do
    value = ((value % 2) == 0) and (floor(value / 2)) or ((3 * value) + 1)
    steps = steps + 1
  end
  return steps
end

local function main(n)
  local checksum = 0
  for k = 1, n - 1 do
    local odd = ((2 * k) + 1)
    if (power(2, odd - 1, odd) == 1) and (power(3, odd - 1, odd) == 1) then
      checksum = mix(checksum, k)
    end
    checksum = mix(checksum, common_divisor((k * 7) + 3, n) + collatz_length(k))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
