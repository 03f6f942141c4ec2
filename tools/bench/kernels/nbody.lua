-- Moves five bodies under gravity.
-- Generated from sources/nbody.py. Argument: 2500000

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

local function advance(body, count, dt)
  for i = 0, count - 1 do
    local p = i * 7
    for j = i + 1, count - 1 do
      local q = j * 7
      local dx = body[p] - body[q]
      local dy = body[p + 1] - body[q + 1]
      local dz = body[p + 2] - body[q + 2]
      local squared = (((dx * dx) + (dy * dy)) + (dz * dz)) + 0.01
      local pull = dt / (squared * sqrt(squared))
      local toward = body[q + 6] * pull
      local away = body[p + 6] * pull
      body[p + 3] = body[p + 3] - (dx * toward)
      body[p + 4] = body[p + 4] - (dy * toward)
      body[p + 5] = body[p + 5] - (dz * toward)
      body[q + 3] = body[q + 3] + (dx * away)
      body[q + 4] = body[q + 4] + (dy * away)
      body[q + 5] = body[q + 5] + (dz * away)
    end
  end
  for i = 0, count - 1 do
    local p = i * 7
    body[p] = body[p] + (dt * body[p + 3])
    body[p + 1] = body[p + 1] + (dt * body[p + 4])
    body[p + 2] = body[p + 2] + (dt * body[p + 5])
  end
end

local function main(n)
  local random = new_random(99)
  local body = f64((5 * 7))
  for i = 0, 5 * 7 - 1 do
    body[i] = random_below(random, 1000) / 500.0
  end
  for step = 0, n - 1 do
    advance(body, 5, 0.001)
  end
  local checksum = 0
  for i = 0, 5 * 7 - 1 do
    checksum = mix(checksum, floor(abs(body[i]) * 1000.0))
  end
  return checksum
end

print(string.format("%.0f", main(tonumber(arg[1]))))
