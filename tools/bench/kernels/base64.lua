-- Encodes random bytes as Base64 in lines, and decodes them again. Held out.
-- Generated from sources/base64.py. Argument: 300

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

local function letter(digit)
  if digit < 26 then
    return 65 + digit
  end
  if digit < 52 then
    return 71 + digit
  end
  if digit < 62 then
    return digit - 4
  end
  return (digit == 62) and 43 or 47
end

local function encode(data, length, alphabet, text)
  local written = 0
  local column = 0
  for i = 0, length - 1, 3 do
    local group = bor((bor((lshift(data[i], 16)), (lshift(data[i + 1], 8)))), data[i + 2])
    text[written] = alphabet[rshift(group, 18)]
    text[written + 1] = alphabet[band((rshift(group, 12)), 63)]
    text[written + 2] = alphabet[band((rshift(group, 6)), 63)]
    text[written + 3] = alphabet[band(group, 63)]
    written = written + 4
    column = column + 4
    if column == 76 then
      text[written] = 10
      written = written + 1
      column = 0
    end
  end
  return written
end

local function decode(text, length, digits, data)
  local written = 0
  local bits = 0
  local held = 0
  for i = 0, length - 1 do
    local digit = digits[text[i]]
    if digit < 64 then
      bits = band((bor((lshift(bits, 6)), digit)), 65535)
      held = held + 6
      if held >= 8 then
        held = held - 8
        data[written] = band((rshift(bits, held)), 255)
        written = written + 1
      end
    end
  end
  return written
end

local function main(n)
  local random = new_random(64)
  local alphabet = u8(64)
  local digits = u8(256)
  local data = u8(300000)
  local text = u8((2 * 300000))
  for c = 0, 256 - 1 do
    digits[c] = 255
  end
  for digit = 0, 64 - 1 do
    alphabet[digit] = letter(digit)
    digits[letter(digit)] = digit
  end
  for i = 0, 300000 - 1 do
    data[i] = random_below(random, 256)
  end
  local checksum = 0
  for turn = 0, n - 1 do
    data[turn] = band(turn, 255)
    local length = encode(data, 300000, alphabet, text)
    checksum = mix(checksum, (decode(text, length, digits, data) + text[turn * 7]) + data[turn * 5])
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
