-- Runs the compression function of SHA-256, with round constants of its own.
-- Generated from sources/digest.py. Argument: 1200000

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

local function new_random(seed)
  local state = i32(1)
  state[0] = seed
  return state
end

local function mix(checksum, value)
  return ((checksum * 31) + value) % 1000000007
end

local function spread(x, a, b, c)
  return bxor((bxor(rotl(x, 32 - a), rotl(x, 32 - b))), rotl(x, 32 - c))
end

local function stir(x, a, b, c)
  return bxor((bxor(rotl(x, 32 - a), rotl(x, 32 - b))), (rshift(x, c)))
end

local function compress(state, w, k)
  for i = 16, 64 - 1 do
    w[i] = tobit(tobit(w[i - 16] + stir(w[i - 15], 7, 18, 3)) + tobit(w[i - 7] + stir(w[i - 2], 17, 19, 10)))
  end
  local a = state[0]
  local b = state[1]
  local c = state[2]
  local d = state[3]
  local e = state[4]
  local f = state[5]
  local g = state[6]
  local h = state[7]
  for i = 0, 64 - 1 do
    local first = tobit(tobit(tobit(h + tobit(k[i] + w[i])) + (bxor((band(e, f)), (band((bxor(e, -1)), g))))) + spread(e, 6, 11, 25))
    local second = tobit(spread(a, 2, 13, 22) + (bxor((bxor((band(a, b)), (band(a, c)))), (band(b, c)))))
    h = g
    g = f
    f = e
    e = tobit(d + first)
    d = c
    c = b
    b = a
    a = tobit(first + second)
  end
  state[0] = tobit(state[0] + a)
  state[1] = tobit(state[1] + b)
  state[2] = tobit(state[2] + c)
  state[3] = tobit(state[3] + d)
  state[4] = tobit(state[4] + e)
  state[5] = tobit(state[5] + f)
  state[6] = tobit(state[6] + g)
  state[7] = tobit(state[7] + h)
end

local function main(n)
  local random = new_random(256)
  local state = i32(8)
  local w = i32(64)
  local k = i32(64)
  for i = 0, 64 - 1 do
    k[i] = next_random(random)
  end
  for block = 0, n - 1 do
    for i = 0, 16 - 1 do
      w[i] = block + i
    end
    compress(state, w, k)
  end
  local checksum = 0
  for i = 0, 8 - 1 do
    checksum = mix(checksum, rshift(state[i], 1))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
