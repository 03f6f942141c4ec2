-- Solves dense linear systems by Gaussian elimination with pivoting. Held out.
-- Generated from sources/linear_system.py. Argument: 140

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

local function pivot_row(matrix, width, rows, column)
  local best = column
  for row = column + 1, rows - 1 do
    if abs(matrix[(row * width) + column]) > abs(matrix[(best * width) + column]) then
      best = row
    end
  end
  return best
end

local function eliminate(matrix, rows)
  local width = rows + 1
  for column = 0, rows - 1 do
    local best = pivot_row(matrix, width, rows, column)
    for j = column, width - 1 do
      local held = matrix[(column * width) + j]
      matrix[(column * width) + j] = matrix[(best * width) + j]
      matrix[(best * width) + j] = held
    end
    for row = column + 1, rows - 1 do
      local factor = matrix[(row * width) + column] / matrix[(column * width) + column]
      for j = column, width - 1 do
        matrix[(row * width) + j] = matrix[(row * width) + j] - (factor * matrix[(column * width) + j])
      end
    end
  end
end

local function substitute(matrix, rows, solution)
  local width = rows + 1
  local row = rows - 1
  while row >= 0 do
    local rest = matrix[(row * width) + rows]
    for j = row + 1, rows - 1 do
      rest = rest - (matrix[(row * width) + j] * solution[j])
    end
    solution[row] = rest / matrix[(row * width) + row]
    row = row - 1
  end
end

local function main(n)
  local random = new_random(1810)
  local matrix = f64((200 * (200 + 1)))
  local solution = f64(200)
  local checksum = 0
  for turn = 0, n - 1 do
    local rows = 200 - (turn % 7)
    for i = 0, rows * (rows + 1) - 1 do
      matrix[i] = (random_below(random, 2001) / 1000.0) - 1.0
    end
    eliminate(matrix, rows)
    substitute(matrix, rows, solution)
    for i = 0, rows - 1 do
      checksum = mix(checksum, floor(sqrt(abs(solution[i])) * 1000.0))
    end
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
