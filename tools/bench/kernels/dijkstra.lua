-- Finds shortest paths over a weighted grid, with a binary heap.
-- Generated from sources/dijkstra.py. Argument: 24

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

local function push(keys, nodes, size, key, node)
  local at = size
  while (at > 0) and (keys[floor((at - 1) / 2)] > key) do
    local parent = floor((at - 1) / 2)
    keys[at] = keys[parent]
    nodes[at] = nodes[parent]
    at = parent
  end
  keys[at] = key
  nodes[at] = node
end

local function pop(keys, nodes, size)
  local key = keys[size]
  local node = nodes[size]
  local at = 0
  local sinking = true
  while sinking and (((2 * at) + 1) < size) do
    local child = (2 * at) + 1
    if ((child + 1) < size) and (keys[child + 1] < keys[child]) then
      child = child + 1
    end
    if keys[child] < key then
      keys[at] = keys[child]
      nodes[at] = nodes[child]
      at = child
    else
      sinking = false
    end
  end
  keys[at] = key
  nodes[at] = node
end

local function relax(cost, best, keys, nodes, size, so_far, node)
  local total = so_far + cost[node]
  if total >= best[node] then
    return size
  end
  best[node] = total
  push(keys, nodes, size, total, node)
  return size + 1
end

local function search(cost, best, keys, nodes, side, start)
  for i = 0, side * side - 1 do
    best[i] = 1000000000
  end
  local size = relax(cost, best, keys, nodes, 0, 0, start)
  while size > 0 do
    local so_far = keys[0]
    local node = nodes[0]
    size = size - 1
    pop(keys, nodes, size)
    if so_far == best[node] then
      local x = node % side
      local y = floor(node / side)
      if x > 0 then
        size = relax(cost, best, keys, nodes, size, so_far, node - 1)
      end
      if x < (side - 1) then
        size = relax(cost, best, keys, nodes, size, so_far, node + 1)
      end
      if y > 0 then
        size = relax(cost, best, keys, nodes, size, so_far, node - side)
      end
      if y < (side - 1) then
        size = relax(cost, best, keys, nodes, size, so_far, node + side)
      end
    end
  end
  return best[(side * side) - 1]
end

local function main(n)
  local random = new_random(64)
  local side = 400 + (n % 2)
  local cost = u8((side * side))
  local best = i32((side * side))
  local keys = i32((side * side))
  local nodes = i32((side * side))
  for i = 0, side * side - 1 do
    cost[i] = 1 + random_below(random, 50)
  end
  local checksum = 0
  for turn = 0, n - 1 do
    checksum = mix(checksum, search(cost, best, keys, nodes, side, random_below(random, side * side)))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
