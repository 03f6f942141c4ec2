-- Groups points of six dimensions by k-means.
-- Generated from sources/clusters.py. Argument: 300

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

local function distance(points, point, centres, group, dimensions)
  local total = 0.0
  for axis = 0, dimensions - 1 do
    local gap = points[(point * dimensions) + axis] - centres[(group * dimensions) + axis]
    total = total + (gap * gap)
  end
  return total
end

local function nearest(points, point, centres, dimensions)
  local best = 0
  local least = distance(points, point, centres, 0, dimensions)
  for group = 1, 12 - 1 do
    local own = distance(points, point, centres, group, dimensions)
    if own < least then
      least = own
      best = group
    end
  end
  return best
end

local function improve(points, centres, sums, sizes, dimensions)
  for i = 0, 12 * dimensions - 1 do
    sums[i] = 0.0
  end
  for group = 0, 12 - 1 do
    sizes[group] = 0
  end
  for point = 0, 20000 - 1 do
    local chosen = nearest(points, point, centres, dimensions)
    sizes[chosen] = sizes[chosen] + 1
    for axis = 0, dimensions - 1 do
      sums[(chosen * dimensions) + axis] = sums[(chosen * dimensions) + axis] + points[(point * dimensions) + axis]
    end
  end
  for i = 0, 12 * dimensions - 1 do
    centres[i] = sums[i] / max(sizes[floor(i / dimensions)], 1)
  end
end

local function main(n)
  local random = new_random(1957)
  local dimensions = 6 + (n % 2)
  local points = f64((20000 * dimensions))
  local centres = f64((12 * dimensions))
  local sums = f64((12 * dimensions))
  local sizes = i32(12)
  for i = 0, 20000 * dimensions - 1 do
    points[i] = random_below(random, 10000) / 100.0
  end
  for i = 0, 12 * dimensions - 1 do
    centres[i] = points[i]
  end
  local checksum = 0
  for turn = 0, n - 1 do
    improve(points, centres, sums, sizes, dimensions)
    checksum = mix(checksum, sizes[turn % 12])
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
