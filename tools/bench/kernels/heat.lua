-- Spreads heat over a plate with a five-point stencil.
-- Generated from sources/heat.py. Argument: 4000

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function relax(old, new, side)
  for y = 1, side - 1 - 1 do
    for x = 1, side - 1 - 1 do
      local at = (y * side) + x
      new[at] = 0.25 * (((old[at - 1] + old[at + 1]) + old[at - side]) + old[at + side])
    end
  end
end

local function main(n)
  local side = 200 + (n % 2)
  local even = f64((side * side))
  local odd = f64((side * side))
  for i = 0, side * side - 1 do
    even[i] = (i < side) and 100.0 or 1.0
    odd[i] = even[i]
  end
  for turn = 0, n - 1 do
    relax(even, odd, side)
    relax(odd, even, side)
  end
  local total = 0.0
  for i = 0, side * side - 1 do
    total = total + even[i]
  end
  return floor(total * 1000.0)
end

print(string.format("%.0f", main(tonumber(arg[1]))))
