-- Plays the game of life on a torus.
-- Generated from sources/life.py. Argument: 500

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

local function cell(grid, width, height, x, y)
  local column = (x < 0) and (x + width) or ((x >= width) and (x - width) or x)
  local row = (y < 0) and (y + height) or ((y >= height) and (y - height) or y)
  return grid[(row * width) + column]
end

local function neighbours(grid, width, height, x, y)
  local count = 0
  for dy = -1, 2 - 1 do
    for dx = -1, 2 - 1 do
      if (dx ~= 0) or (dy ~= 0) then
        count = count + cell(grid, width, height, x + dx, y + dy)
      end
    end
  end
  return count
end

local function advance(old, new, width, height)
  local alive = 0
  for y = 0, height - 1 do
    for x = 0, width - 1 do
      local count = neighbours(old, width, height, x, y)
      local state = ((count == 3) or ((count == 2) and (old[(y * width) + x] == 1))) and 1 or 0
      new[(y * width) + x] = state
      alive = alive + state
    end
  end
  return alive
end

local function main(n)
  local random = new_random(11)
  local width = 256 + (n % 2)
  local even = u8((width * 200))
  local odd = u8((width * 200))
  for i = 0, width * 200 - 1 do
    even[i] = floor(random_below(random, 3) / 2)
  end
  local checksum = 0
  for turn = 0, floor(n / 2) - 1 do
    checksum = mix(checksum, advance(even, odd, width, 200))
    checksum = mix(checksum, advance(odd, even, width, 200))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
