-- Transforms a signal back and forth by the radix-2 fast Fourier transform.
-- Generated from sources/fft.py. Argument: 1000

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

local function exchange(data, i, j)
  local held = data[i]
  data[i] = data[j]
  data[j] = held
end

local function reorder(re, im, n)
  local j = 0
  for i = 1, n - 1 do
    local step = rshift(n, 1)
    while (band(j, step)) ~= 0 do
      j = bxor(j, step)
      step = rshift(step, 1)
    end
    j = bxor(j, step)
    if i < j then
      exchange(re, i, j)
      exchange(im, i, j)
    end
  end
end

local function transform(re, im, n, sign)
  reorder(re, im, n)
  local cosine = -1.0
  local sine = 0.0
  local half = 1
  while half < n do
    for start = 0, n - 1, 2 * half do
      local wr = 1.0
      local wi = 0.0
      for low = start, start + half - 1 do
        local high = low + half
        local tr = (re[high] * wr) - (im[high] * wi)
        local ti = (re[high] * wi) + (im[high] * wr)
        re[high] = re[low] - tr
        im[high] = im[low] - ti
        re[low] = re[low] + tr
        im[low] = im[low] + ti
        local turned = (wr * cosine) - (wi * sine)
        wi = (wr * sine) + (wi * cosine)
        wr = turned
      end
    end
    sine = sign * sqrt((1.0 - cosine) / 2.0)
    cosine = sqrt((1.0 + cosine) / 2.0)
    half = half * 2
  end
end

local function main(n)
  local random = new_random(21)
  local re = f64(4096)
  local im = f64(4096)
  for i = 0, 4096 - 1 do
    re[i] = random_below(random, 1000)
  end
  for turn = 0, n - 1 do
    transform(re, im, 4096, -1.0)
    transform(re, im, 4096, 1.0)
    for i = 0, 4096 - 1 do
      re[i] = re[i] / 4096
      im[i] = im[i] / 4096
    end
  end
  local checksum = 0
  for i = 0, 4096 - 1 do
    checksum = mix(checksum, floor(abs(re[i]) * 1000.0))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
