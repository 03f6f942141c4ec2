-- Counts the iterations of the Mandelbrot set over a square grid.
-- Generated from sources/mandelbrot.py. Argument: 1200

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function escape_time(cr, ci, limit)
  local zr = 0.0
  local zi = 0.0
  local count = 0
  while (count < limit) and (((zr * zr) + (zi * zi)) <= 4.0) do
    local real = ((zr * zr) - (zi * zi)) + cr
    zi = ((2.0 * zr) * zi) + ci
    zr = real
    count = count + 1
  end
  return count
end

local function main(n)
  local total = 0
  for y = 0, n - 1 do
    for x = 0, n - 1 do
      total = total + escape_time(((3.0 * x) / n) - 2.0, ((3.0 * y) / n) - 1.5, 200)
    end
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
