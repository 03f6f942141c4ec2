-- Blurs a grey image, finds its edges, and equalizes its histogram. Held out.
-- Generated from sources/blur.py. Argument: 300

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

local function blur(source, target, width, height)
  for y = 1, height - 1 - 1 do
    for x = 1, width - 1 - 1 do
      local at = (y * width) + x
      local sides = ((source[at - 1] + source[at + 1]) + source[at - width]) + source[at + width]
      local corners = ((source[(at - width) - 1] + source[(at - width) + 1]) + source[(at + width) - 1]) + source[(at + width) + 1]
      target[at] = floor(((((4 * source[at]) + (2 * sides)) + corners) + 8) / 16)
    end
  end
end

local function find_edges(source, target, width, height)
  for y = 1, height - 1 - 1 do
    for x = 1, width - 1 - 1 do
      local at = (y * width) + x
      local across = source[at + 1] - source[at - 1]
      local down = source[at + width] - source[at - width]
      target[at] = min(abs(across) + abs(down), 255)
    end
  end
end

local function equalize(image, count, levels)
  for level = 0, 256 - 1 do
    levels[level] = 0
  end
  for at = 0, count - 1 do
    levels[image[at]] = levels[image[at]] + 1
  end
  local below = 0
  for level = 0, 256 - 1 do
    below = below + levels[level]
    levels[level] = floor((below * 255) / count)
  end
  for at = 0, count - 1 do
    image[at] = levels[image[at]]
  end
end

local function main(n)
  local random = new_random(1968)
  local width = 512 + (n % 2)
  local image = u8((width * 384))
  local smooth = u8((width * 384))
  local levels = i32(256)
  for at = 0, width * 384 - 1 do
    image[at] = random_below(random, 256)
  end
  local checksum = 0
  for turn = 0, n - 1 do
    blur(image, smooth, width, 384)
    find_edges(smooth, image, width, 384)
    equalize(image, width * 384, levels)
    checksum = mix(checksum, image[random_below(random, width * 384)] + levels[20])
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
