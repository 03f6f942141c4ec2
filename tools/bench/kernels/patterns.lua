-- Matches lines against patterns with `.` and `*` by backtracking. Held out.
-- Generated from sources/patterns.py. Argument: 1200

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")
local matches_star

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

local function fits(wanted, c)
  return (c ~= 0) and ((wanted == 46) or (wanted == c))
end

local function matches_here(pattern, p, text, at)
  if pattern[p] == 0 then
    return true
  end
  if pattern[p + 1] == 42 then
    return matches_star(pattern, p, text, at)
  end
  return fits(pattern[p], text[at]) and matches_here(pattern, p + 1, text, at + 1)
end

function matches_star(pattern, p, text, start)
  local at = start
  while fits(pattern[p], text[at]) do
    at = at + 1
  end
  local found = false
  while (at >= start) and (not found) do
    found = matches_here(pattern, p + 2, text, at)
    at = at - 1
  end
  return found
end

local function first_match(pattern, text, start)
  local at = start
  while (text[at] ~= 0) and (not matches_here(pattern, 0, text, at)) do
    at = at + 1
  end
  return at - start
end

local function write_pattern(pattern, random)
  local length = 0
  for atom = 0, 7 - 1 do
    pattern[length] = (random_below(random, 6) == 0) and 46 or (97 + random_below(random, 4))
    length = length + 1
    if (atom % 3) == 1 then
      pattern[length] = 42
      length = length + 1
    end
  end
  pattern[length] = 0
end

local function main(n)
  local random = new_random(1998)
  local text = u8((400 * 48))
  local pattern = u8(16)
  for at = 0, 400 * 48 - 1 do
    text[at] = ((at % 48) == (48 - 1)) and 0 or (97 + random_below(random, 4))
  end
  local checksum = 0
  for turn = 0, n - 1 do
    write_pattern(pattern, random)
    for line = 0, 400 - 1 do
      checksum = mix(checksum, first_match(pattern, text, line * 48))
    end
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
