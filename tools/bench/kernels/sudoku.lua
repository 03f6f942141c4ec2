-- Fills sudoku grids, empties most cells, and counts the solutions by backtracking.
-- Generated from sources/sudoku.py. Argument: 4000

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

local function box_of(cell)
  return ((floor(cell / 27)) * 3) + (floor((cell % 9) / 3))
end

local function choices(used, cell)
  return bxor((bor((bor(used[floor(cell / 9)], used[9 + (cell % 9)])), used[18 + box_of(cell)])), 511)
end

local function toggle(grid, used, cell, digit)
  grid[cell] = bxor(grid[cell], digit)
  used[floor(cell / 9)] = bxor(used[floor(cell / 9)], digit)
  used[9 + (cell % 9)] = bxor(used[9 + (cell % 9)], digit)
  used[18 + box_of(cell)] = bxor(used[18 + box_of(cell)], digit)
end

local function count_bits(mask)
  local rest = mask
  local count = 0
  while rest ~= 0 do
    rest = band(rest, (rest - 1))
    count = count + 1
  end
  return count
end

local function hardest_cell(grid, used)
  local best = -1
  local fewest = 10
  local cell = 0
  while (cell < 81) and (fewest > 1) do
    if grid[cell] == 0 then
      local count = count_bits(choices(used, cell))
      if count < fewest then
        fewest = count
        best = cell
      end
    end
    cell = cell + 1
  end
  return best
end

local function solve(grid, used, wanted)
  local cell = hardest_cell(grid, used)
  if cell < 0 then
    return 1
  end
  local found = 0
  local rest = choices(used, cell)
  while (rest ~= 0) and (found < wanted) do
    local digit = band(rest, (-rest))
    rest = bxor(rest, digit)
    toggle(grid, used, cell, digit)
    found = found + solve(grid, used, wanted - found)
    toggle(grid, used, cell, digit)
  end
  return found
end

local function main(n)
  local random = new_random(81)
  local grid = i32(81)
  local used = i32(27)
  local total = 0
  for turn = 0, n - 1 do
    for cell = 0, 81 - 1 do
      toggle(grid, used, cell, grid[cell])
    end
    for cell = 0, 81 - 1 do
      if random_below(random, 81) < 28 then
        toggle(grid, used, cell, lshift(1, ((((((floor(cell / 9)) * 3) + (floor(cell / 27))) + cell) + turn) % 9)))
      end
    end
    total = total + solve(grid, used, 20)
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
