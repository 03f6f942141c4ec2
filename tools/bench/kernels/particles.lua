-- Moves colliding discs in a box, finding neighbours through a grid of linked cells. Held out.
-- Generated from sources/particles.py. Argument: 700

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

local function cell_of(position)
  return min(floor(abs(position)), 64 - 1)
end

local function link_cells(xs, ys, heads, links)
  for cell = 0, 64 * 64 - 1 do
    heads[cell] = -1
  end
  for disc = 0, 3000 - 1 do
    local cell = (cell_of(ys[disc]) * 64) + cell_of(xs[disc])
    links[disc] = heads[cell]
    heads[cell] = disc
  end
end

local function repel(xs, ys, speeds, a, b)
  local dx = xs[a] - xs[b]
  local dy = ys[a] - ys[b]
  local square = (dx * dx) + (dy * dy)
  if (square >= 1.0) or (square == 0.0) then
    return 0
  end
  local push = 0.05 * ((1.0 / sqrt(square)) - 1.0)
  speeds[2 * a] = speeds[2 * a] + (push * dx)
  speeds[(2 * a) + 1] = speeds[(2 * a) + 1] + (push * dy)
  return 1
end

local function collide(xs, ys, speeds, heads, links)
  local contacts = 0
  for disc = 0, 3000 - 1 do
    local column = cell_of(xs[disc])
    local row = cell_of(ys[disc])
    for y = max(row - 1, 0), min(row + 2, 64) - 1 do
      for x = max(column - 1, 0), min(column + 2, 64) - 1 do
        local other = heads[(y * 64) + x]
        while other >= 0 do
          contacts = contacts + repel(xs, ys, speeds, disc, other)
          other = links[other]
        end
      end
    end
  end
  return contacts
end

local function move(positions, speeds, axis)
  for disc = 0, 3000 - 1 do
    local speed = speeds[(2 * disc) + axis] * 0.999
    local position = positions[disc] + speed
    if (position < 0.0) or (position >= 64) then
      speed = -speed
    else
      positions[disc] = position
    end
    speeds[(2 * disc) + axis] = speed
  end
end

local function main(n)
  local random = new_random(1967)
  local xs = f64(3000)
  local ys = f64(3000)
  local speeds = f64((2 * 3000))
  local heads = i32((64 * 64))
  local links = i32(3000)
  for disc = 0, 3000 - 1 do
    xs[disc] = random_below(random, 64 * 1000) / 1000.0
    ys[disc] = random_below(random, 64 * 1000) / 1000.0
  end
  local checksum = 0
  for turn = 0, n - 1 do
    link_cells(xs, ys, heads, links)
    checksum = mix(checksum, collide(xs, ys, speeds, heads, links))
    move(xs, speeds, 0)
    move(ys, speeds, 1)
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
