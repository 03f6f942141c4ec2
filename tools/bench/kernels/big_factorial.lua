-- Computes a factorial in base 10^9, and sums its digits.
-- Generated from sources/big_factorial.py. Argument: 22000

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function multiply(limbs, used, factor)
  local carry = 0
  for i = 0, used - 1 do
    local product = (limbs[i] * factor) + carry
    limbs[i] = (product % 1000000000)
    carry = floor(product / 1000000000)
  end
  if carry == 0 then
    return used
  end
  limbs[used] = carry
  return used + 1
end

local function digit_sum(number)
  if number < 10 then
    return number
  end
  return (number % 10) + digit_sum(floor(number / 10))
end

local function main(n)
  local limbs = i32(n)
  limbs[0] = 1
  local used = 1
  for factor = 2, n + 1 - 1 do
    used = multiply(limbs, used, factor)
  end
  local total = 0
  for i = 0, used - 1 do
    total = total + digit_sum(limbs[i])
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
