-- Counts the words of a text in a trie, then walks it. Held out.
-- Generated from sources/word_trie.py. Argument: 45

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

local function write_text(text, random)
  local vocabulary = new_random(1)
  local at = 0
  while at < (1000000 - 16) do
    vocabulary[0] = 1 + (random_below(random, 1 + random_below(random, 9000)) * 7919)
    for i = 0, 2 + random_below(vocabulary, 8) - 1 do
      text[at] = 97 + random_below(vocabulary, 26)
      at = at + 1
    end
    text[at] = 32
    at = at + 1
  end
end

local function count_words(text, children, counts, known)
  local used = known
  local node = 0
  for at = 0, 1000000 - 1 do
    local c = text[at]
    if c >= 97 then
      local slot = ((node * 26) + c) - 97
      if children[slot] == 0 then
        children[slot] = used
        used = used + 1
      end
      node = children[slot]
    else
      counts[node] = counts[node] + 1
      node = 0
    end
  end
  return used
end

local function weigh(children, counts, node, depth)
  local total = counts[node] * depth
  for branch = 0, 26 - 1 do
    local child = children[(node * 26) + branch]
    if child ~= 0 then
      total = total + weigh(children, counts, child, depth + 1)
    end
  end
  return total
end

local function main(n)
  local text = u8(1000000)
  local children = i32((200000 * 26))
  local counts = i32(200000)
  write_text(text, new_random(1960))
  local used = 1
  local total = 0
  for turn = 0, n - 1 do
    used = count_words(text, children, counts, used)
    total = total + weigh(children, counts, 0, 0)
  end
  return total + used
end

print(string.format("%.0f", main(tonumber(arg[1]))))
