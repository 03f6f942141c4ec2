-- Finds minimum spanning trees by radix sort and union-find.
-- Generated from sources/spanning_tree.py. Argument: 30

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

local function sort_by_byte(weights, order, sorted_order, starts, n, shift)
  for digit = 0, 257 - 1 do
    starts[digit] = 0
  end
  for i = 0, n - 1 do
    starts[(band((rshift(weights[order[i]], shift)), 255)) + 1] = starts[(band((rshift(weights[order[i]], shift)), 255)) + 1] + 1
  end
  for digit = 0, 256 - 1 do
    starts[digit + 1] = starts[digit + 1] + starts[digit]
  end
  for i = 0, n - 1 do
    local digit = band((rshift(weights[order[i]], shift)), 255)
    sorted_order[starts[digit]] = order[i]
    starts[digit] = starts[digit] + 1
  end
end

local function find(parents, start)
  local node = start
  while parents[node] ~= node do
    parents[node] = parents[parents[node]]
    node = parents[node]
  end
  return node
end

local function unite(parents, sizes, a, b)
  local first = find(parents, a)
  local second = find(parents, b)
  if first == second then
    return false
  end
  if sizes[first] < sizes[second] then
    parents[first] = second
    sizes[second] = sizes[second] + sizes[first]
  else
    parents[second] = first
    sizes[first] = sizes[first] + sizes[second]
  end
  return true
end

local function main(n)
  local random = new_random(1956)
  local ends = i32((2 * 400000))
  local weights = i32(400000)
  local order = i32(400000)
  local spare = i32(400000)
  local starts = i32(257)
  local parents = i32(50000)
  local sizes = i32(50000)
  for i = 0, 2 * 400000 - 1 do
    ends[i] = random_below(random, 50000)
  end
  local total = 0
  for turn = 0, n - 1 do
    for edge = 0, 400000 - 1 do
      weights[edge] = random_below(random, 65536)
      order[edge] = edge
    end
    for node = 0, 50000 - 1 do
      parents[node] = node
      sizes[node] = 1
    end
    sort_by_byte(weights, order, spare, starts, 400000, 0)
    sort_by_byte(weights, spare, order, starts, 400000, 8)
    for i = 0, 400000 - 1 do
      local edge = order[i]
      if unite(parents, sizes, ends[2 * edge], ends[(2 * edge) + 1]) then
        total = total + weights[edge]
      end
    end
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
