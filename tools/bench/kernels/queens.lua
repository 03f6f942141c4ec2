-- Counts the ways to place queens on a board, by backtracking.
-- Generated from sources/queens.py. Argument: 12

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function is_free(columns, rising, falling, n, row, column)
  return (columns[column] == 0) and (rising[row + column] == 0) and (falling[(row - column) + n] == 0)
end

local function mark(columns, rising, falling, n, row, column, taken)
  columns[column] = taken
  rising[row + column] = taken
  falling[(row - column) + n] = taken
end

local function place(columns, rising, falling, n, row)
  if row == n then
    return 1
  end
  local count = 0
  for column = 0, n - 1 do
    if is_free(columns, rising, falling, n, row, column) then
      mark(columns, rising, falling, n, row, column, 1)
      count = count + place(columns, rising, falling, n, row + 1)
      mark(columns, rising, falling, n, row, column, 0)
    end
  end
  return count
end

local function main(n)
  local total = 0
  for turn = 0, 4 - 1 do
    total = total + place(u8(n), u8((2 * n)), u8((2 * n)), n, 0)
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
