-- Counts matches of patterns by the methods of Knuth, Morris and Pratt, and of Horspool.
-- Generated from sources/substring.py. Argument: 40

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

local function extend(pattern, fallback, matched, c)
  local length = matched
  while (length > 0) and (pattern[length] ~= c) do
    length = fallback[length - 1]
  end
  return (pattern[length] == c) and (length + 1) or length
end

local function count_forward(text, n, pattern, m, fallback)
  fallback[0] = 0
  for i = 1, m - 1 do
    fallback[i] = extend(pattern, fallback, fallback[i - 1], pattern[i])
  end
  local count = 0
  local matched = 0
  for i = 0, n - 1 do
    matched = extend(pattern, fallback, matched, text[i])
    if matched == m then
      count = count + 1
      matched = fallback[m - 1]
    end
  end
  return count
end

local function count_skipping(text, n, pattern, m, skips)
  for c = 0, 256 - 1 do
    skips[c] = m
  end
  for i = 0, m - 1 - 1 do
    skips[pattern[i]] = (m - 1) - i
  end
  local count = 0
  local at = 0
  while (at + m) <= n do
    local i = m - 1
    while (i >= 0) and (text[at + i] == pattern[i]) do
      i = i - 1
    end
    if i < 0 then
      count = count + 1
    end
    at = at + skips[text[(at + m) - 1]]
  end
  return count
end

local function main(n)
  local random = new_random(6)
  local text = u8(1000000)
  local pattern = u8(16)
  local table = i32(256)
  for i = 0, 1000000 - 1 do
    text[i] = 97 + random_below(random, 8)
  end
  local checksum = 0
  for turn = 0, n - 1 do
    local m = 3 + (turn % 8)
    for i = 0, m - 1 do
      pattern[i] = text[(turn * 1000) + i]
    end
    checksum = mix(checksum, count_forward(text, 1000000, pattern, m, table))
    checksum = mix(checksum, count_skipping(text, 1000000, pattern, m, table))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
