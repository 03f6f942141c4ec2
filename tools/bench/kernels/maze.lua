-- Finds shortest ways through random mazes by breadth-first search. Held out.
-- Generated from sources/maze.py. Argument: 80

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

local function build(walls, random)
  for y = 0, 400 - 1 do
    for x = 0, 400 - 1 do
      local is_border = (x == 0) or (y == 0) or (x == (400 - 1)) or (y == (400 - 1))
      walls[(y * 400) + x] = (is_border or (random_below(random, 100) < 30)) and 1 or 0
    end
  end
end

local function visit(walls, distances, queue, tail, place, distance)
  if (walls[place] == 1) or (distances[place] >= 0) then
    return tail
  end
  distances[place] = distance
  queue[tail] = place
  return tail + 1
end

local function search(walls, distances, queue, start)
  for place = 0, 400 * 400 - 1 do
    distances[place] = -1
  end
  walls[start] = 0
  local head = 0
  local tail = visit(walls, distances, queue, 0, start, 0)
  while head < tail do
    local here = queue[head]
    head = head + 1
    local further = distances[here] + 1
    tail = visit(walls, distances, queue, tail, here - 1, further)
    tail = visit(walls, distances, queue, tail, here + 1, further)
    tail = visit(walls, distances, queue, tail, here - 400, further)
    tail = visit(walls, distances, queue, tail, here + 400, further)
  end
  return tail + distances[queue[tail - 1]]
end

local function main(n)
  local random = new_random(1959)
  local walls = u8((400 * 400))
  local distances = i32((400 * 400))
  local queue = i32((400 * 400))
  local checksum = 0
  for turn = 0, n - 1 do
    if (turn % 4) == 0 then
      build(walls, random)
    end
    local start = (((1 + random_below(random, 400 - 2)) * 400) + 1) + random_below(random, 400 - 2)
    checksum = mix(checksum, search(walls, distances, queue, start))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
