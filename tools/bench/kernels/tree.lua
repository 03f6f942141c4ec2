-- Inserts into and searches a balanced binary tree whose nodes are records in one array.
-- Generated from sources/tree.py. Argument: 2000000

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

local function get(heap, node, field)
  return heap[(node * 4) + field]
end

local function put(heap, node, field, value)
  heap[(node * 4) + field] = value
end

local function height_of(heap, node, side)
  return get(heap, get(heap, node, side), 3)
end

local function measure(heap, node)
  put(heap, node, 3, 1 + max(height_of(heap, node, 1), height_of(heap, node, 2)))
end

local function lift(heap, node, side)
  local child = get(heap, node, side)
  put(heap, node, side, get(heap, child, 3 - side))
  put(heap, child, 3 - side, node)
  measure(heap, node)
  measure(heap, child)
  return child
end

local function balance(heap, node, side)
  measure(heap, node)
  if (height_of(heap, node, side) - height_of(heap, node, 3 - side)) < 2 then
    return node
  end
  local child = get(heap, node, side)
  if height_of(heap, child, 3 - side) > height_of(heap, child, side) then
    put(heap, node, side, lift(heap, child, 3 - side))
  end
  return lift(heap, node, side)
end

local function new_node(heap, used, key)
  used[0] = used[0] + 1
  put(heap, used[0], 0, key)
  put(heap, used[0], 3, 1)
  return used[0]
end

local function insert(heap, used, node, key)
  if node == 0 then
    return new_node(heap, used, key)
  end
  if key == get(heap, node, 0) then
    return node
  end
  local side = (key < get(heap, node, 0)) and 1 or 2
  put(heap, node, side, insert(heap, used, get(heap, node, side), key))
  return balance(heap, node, side)
end

local function depth_of(heap, root, key)
  local node = root
  local depth = 0
  while (node ~= 0) and (get(heap, node, 0) ~= key) do
    if key < get(heap, node, 0) then
      node = get(heap, node, 1)
    else
      node = get(heap, node, 2)
    end
    depth = depth + 1
  end
  return depth
end

local function main(n)
  local random = new_random(17)
  local heap = i32((4 * (20000 + 1)))
  local used = i32(1)
  local root = 0
  local total = 0
  for i = 0, n - 1 do
    root = insert(heap, used, root, random_below(random, 20000))
    total = total + depth_of(heap, root, random_below(random, 20000))
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
