-- Orders chains of matrix products, and finds longest rising subsequences, by dynamic programming. Held out.
-- Generated from sources/matrix_chain.py. Argument: 70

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

local function cheapest_order(sides, costs, links)
  for span = 1, links - 1 do
    for first = 0, links - span - 1 do
      local last = first + span
      local least = 1000000000 * 1000
      for split = first, last - 1 do
        local product = ((sides[first] * sides[split + 1]) * sides[last + 1])
        local cost = (costs[(first * links) + split] + costs[((split + 1) * links) + last]) + product
        if cost < least then
          least = cost
        end
      end
      costs[(first * links) + last] = least
    end
  end
  return costs[links - 1]
end

local function longest_rise(items, lengths, count)
  local longest = 0
  for last = 0, count - 1 do
    local best = 0
    for before = 0, last - 1 do
      if (lengths[before] > best) and (items[before] < items[last]) then
        best = lengths[before]
      end
    end
    lengths[last] = best + 1
    longest = max(longest, best + 1)
  end
  return longest
end

local function main(n)
  local random = new_random(1973)
  local sides = i32((220 + 1))
  local costs = i64((220 * 220))
  local items = i32(1500)
  local lengths = i32(1500)
  local total = 0
  for turn = 0, n - 1 do
    for i = 0, 220 + 1 - 1 do
      sides[i] = 2 + random_below(random, 200)
    end
    for i = 0, 1500 - 1 do
      items[i] = next_random(random)
    end
    total = total + (cheapest_order(sides, costs, 220) + longest_rise(items, lengths, 1500))
  end
  return total
end

print(string.format("%.0f", main(tonumber(arg[1]))))
