-- Compresses text by matching earlier runs, expands it again, and takes its CRC.
-- Generated from sources/compress.py. Argument: 25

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

local function write_text(text, length)
  local random = new_random(9)
  local at = 0
  while at < length do
    local word = random_below(random, 1 + random_below(random, 2000))
    for i = 0, min(3 + (word % 7), length - at) - 1 do
      text[at] = (i == 0) and 32 or (97 + (((word * (i + 3)) + (floor(word / 26))) % 26))
      at = at + 1
    end
  end
end

local function hash_at(text, at)
  return rshift(tobit(1LL * (bor((bor((bor(text[at], (lshift(text[at + 1], 8)))), (lshift(text[at + 2], 16)))), (lshift(text[at + 3], 24)))) * 506832829), 18)
end

local function common_length(text, earlier, at, most)
  local length = 0
  while (length < most) and (text[earlier + length] == text[at + length]) do
    length = length + 1
  end
  return length
end

local function pack(text, length, packed, latest)
  for i = 0, 16384 - 1 do
    latest[i] = -32768
  end
  local at = 0
  local size = 0
  while at < length do
    local run = 0
    local earlier = 0
    if (at + 4) <= length then
      local slot = hash_at(text, at)
      earlier = latest[slot]
      latest[slot] = at
      if (at - earlier) < 32768 then
        run = common_length(text, earlier, at, min(127, length - at))
      end
    end
    if run >= 4 then
      packed[size] = 128 + run
      packed[size + 1] = band((at - earlier), 255)
      packed[size + 2] = rshift((at - earlier), 8)
      size = size + 3
      at = at + run
    else
      packed[size] = text[at]
      size = size + 1
      at = at + 1
    end
  end
  return size
end

local function unpack(packed, size, text)
  local at = 0
  local read = 0
  while read < size do
    local code = packed[read]
    if code < 128 then
      text[at] = code
      at = at + 1
      read = read + 1
    else
      local back = bor(packed[read + 1], (lshift(packed[read + 2], 8)))
      for i = 0, code - 128 - 1 do
        text[at + i] = text[(at + i) - back]
      end
      at = at + (code - 128)
      read = read + 3
    end
  end
  return at
end

local function crc(table, text, length)
  local state = -1
  for i = 0, length - 1 do
    state = bxor(table[band((bxor(state, text[i])), 255)], (rshift(state, 8)))
  end
  return rshift(state, 1)
end

local function main(n)
  local table = i32(256)
  for byte = 0, 256 - 1 do
    local entry = byte
    for turn = 0, 8 - 1 do
      entry = bxor((rshift(entry, 1)), (((band(entry, 1)) ~= 0) and -306674912 or 0))
    end
    table[byte] = entry
  end
  local text = u8(500000)
  local packed = u8(500000)
  local copy = u8(500000)
  local latest = i32(16384)
  write_text(text, 500000)
  local checksum = 0
  for turn = 0, n - 1 do
    local size = pack(text, 500000 - turn, packed, latest)
    checksum = mix(mix(checksum, size), crc(table, copy, unpack(packed, size, copy)))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
