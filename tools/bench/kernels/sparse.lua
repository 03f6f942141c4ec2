-- Iterates the product of a sparse matrix and a vector.
-- Generated from sources/sparse.py. Argument: 1000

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

local function multiply(starts, columns, values, x, y, rows)
  for row = 0, rows - 1 do
    local total = 0.0
    for k = starts[row], starts[row + 1] - 1 do
      total = total + (values[k] * x[columns[k]])
    end
    y[row] = total
  end
end

local function normalize(y, x, rows)
  local squares = 0.0
  for i = 0, rows - 1 do
    squares = squares + (y[i] * y[i])
  end
  local norm = sqrt(squares)
  for i = 0, rows - 1 do
    x[i] = y[i] / norm
  end
  return norm
end

local function main(n)
  local random = new_random(404)
  local starts = i32((10000 + 1))
  local columns = i32((10000 * 24))
  local values = f64((10000 * 24))
  local x = f64(10000)
  local y = f64(10000)
  for row = 0, 10000 - 1 do
    starts[row + 1] = (starts[row] + 24) - (row % 4)
    x[row] = 1.0
  end
  for k = 0, starts[10000] - 1 do
    columns[k] = random_below(random, 10000)
    values[k] = random_below(random, 64) / 16.0
  end
  local norm = 0.0
  for turn = 0, n - 1 do
    multiply(starts, columns, values, x, y, 10000)
    norm = normalize(y, x, 10000)
  end
  return floor(norm * 1000000.0)
end

print(string.format("%.0f", main(tonumber(arg[1]))))
