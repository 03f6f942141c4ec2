-- Multiplies dense matrices, once row by row and once by dot products.
-- Generated from sources/matmul.py. Argument: 12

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

local function at(row, column, n)
  return (row * n) + column
end

local function by_rows(a, b, c, n)
  for i = 0, n - 1 do
    for k = 0, n - 1 do
      local factor = a[at(i, k, n)]
      for j = 0, n - 1 do
        c[at(i, j, n)] = c[at(i, j, n)] + (factor * b[at(k, j, n)])
      end
    end
  end
end

local function by_dots(a, b, c, n)
  for i = 0, n - 1 do
    for j = 0, n - 1 do
      local total = 0.0
      for k = 0, n - 1 do
        total = total + (a[at(i, k, n)] * b[at(k, j, n)])
      end
      c[at(i, j, n)] = total
    end
  end
end

local function main(n)
  local random = new_random(7)
  local size = 250 + (n % 2)
  local a = f64((size * size))
  local b = f64((size * size))
  local c = f64((size * size))
  for i = 0, size * size - 1 do
    a[i] = random_below(random, 100) / 8.0
    b[i] = random_below(random, 100) / 8.0
  end
  local checksum = 0
  for turn = 0, n - 1 do
    by_dots(a, b, c, size)
    by_rows(b, a, c, size)
    a[turn] = 1.0
    for i = 0, size - 1 do
      checksum = mix(checksum, floor(c[at(i, i, size)]))
    end
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
