-- Traces rays through spheres in a hierarchy of boxes, with shadows, mirrors and dithering.
-- Generated from sources/ray_tracer.py. Argument: 800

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

local function swap(data, i, j)
  local held = data[i]
  data[i] = data[j]
  data[j] = held
end

local function assign(space, at, x, y, z)
  space[at] = x
  space[at + 1] = y
  space[at + 2] = z
end

local function copy(space, target, source)
  assign(space, target, space[source], space[source + 1], space[source + 2])
end

local function dot(space, a, b)
  return ((space[a] * space[b]) + (space[a + 1] * space[b + 1])) + (space[a + 2] * space[b + 2])
end

local function add_scaled(space, target, a, b, factor)
  for axis = 0, 3 - 1 do
    space[target + axis] = space[a + axis] + (space[b + axis] * factor)
  end
end

local function normalize(space, at)
  local length = sqrt(dot(space, at, at))
  for axis = 0, 3 - 1 do
    space[at + axis] = space[at + axis] / length
  end
  return length
end

local function lesser(a, b)
  return (a < b) and a or b
end

local function greater(a, b)
  return (a > b) and a or b
end

local function aim(space, ray)
  local length = normalize(space, ray + 3)
  for axis = 0, 3 - 1 do
    local part = space[(ray + 3) + axis]
    space[(ray + 6) + axis] = (abs(part) < 1e-06) and 1000000.0 or (1.0 / part)
  end
  return length
end

local function between(random, low, high)
  return low + (((high - low) * random_below(random, 10000)) / 10000.0)
end

local function scatter(spheres, order, random)
  for sphere = 0, 200 - 1 do
    local at = sphere * 8
    local radius = between(random, 0.2, 0.7)
    spheres[at] = between(random, -9.0, 9.0)
    spheres[at + 1] = radius + between(random, 0.0, 4.0)
    spheres[at + 2] = between(random, 4.0, 22.0)
    spheres[at + 3] = radius
    for channel = 0, 3 - 1 do
      spheres[(at + 4) + channel] = between(random, 0.1, 1.0)
    end
    spheres[at + 7] = ((sphere % 3) == 0) and 0.6 or 0.0
    order[sphere] = sphere
  end
end

local function enclose(spheres, order, boxes, node, first, count)
  for axis = 0, 3 - 1 do
    local low = 1000000.0
    local high = -1000000.0
    for i = first, first + count - 1 do
      local at = order[i] * 8
      low = lesser(low, spheres[at + axis] - spheres[at + 3])
      high = greater(high, spheres[at + axis] + spheres[at + 3])
    end
    boxes[(node * 6) + axis] = low
    boxes[((node * 6) + 3) + axis] = high
  end
end

local function longest_axis(boxes, node)
  local best = 0
  for axis = 1, 3 - 1 do
    if (boxes[((node * 6) + 3) + axis] - boxes[(node * 6) + axis]) > (boxes[((node * 6) + 3) + best] - boxes[(node * 6) + best]) then
      best = axis
    end
  end
  return best
end

local function sort_along(spheres, order, first, count, axis)
  for i = first + 1, first + count - 1 do
    local j = i
    while (j > first) and (spheres[(order[j - 1] * 8) + axis] > spheres[(order[j] * 8) + axis]) do
      swap(order, j - 1, j)
      j = j - 1
    end
  end
end

local function build(spheres, order, nodes, boxes, node, first, count)
  enclose(spheres, order, boxes, node, first, count)
  nodes[node * 4] = -1
  nodes[(node * 4) + 1] = -1
  nodes[(node * 4) + 2] = first
  nodes[(node * 4) + 3] = count
  if count <= 3 then
    return node + 1
  end
  sort_along(spheres, order, first, count, longest_axis(boxes, node))
  local half = floor(count / 2)
  local second = build(spheres, order, nodes, boxes, node + 1, first, half)
  nodes[node * 4] = node + 1
  nodes[(node * 4) + 1] = second
  return build(spheres, order, nodes, boxes, second, first + half, count - half)
end

local function meets_box(space, ray, boxes, node, limit)
  local entering = 0.0
  local leaving = limit
  for axis = 0, 3 - 1 do
    local a = (boxes[(node * 6) + axis] - space[ray + axis]) * space[(ray + 6) + axis]
    local b = (boxes[((node * 6) + 3) + axis] - space[ray + axis]) * space[(ray + 6) + axis]
    entering = greater(entering, lesser(a, b))
    leaving = lesser(leaving, greater(a, b))
  end
  return entering <= leaving
end

local function distance_to_sphere(space, ray, spheres, at)
  local x = spheres[at] - space[ray]
  local y = spheres[at + 1] - space[ray + 1]
  local z = spheres[at + 2] - space[ray + 2]
  local along = ((x * space[ray + 3]) + (y * space[ray + 4])) + (z * space[ray + 5])
  local inside = (spheres[at + 3] * spheres[at + 3]) - ((((x * x) + (y * y)) + (z * z)) - (along * along))
  if inside < 0.0 then
    return 1000000.0
  end
  local distance = along - sqrt(inside)
  return (distance > 0.0001) and distance or 1000000.0
end

local function distance_to_ground(space, ray)
  if space[ray + 4] > -0.001 then
    return 1000000.0
  end
  local distance = (-space[ray + 1]) * space[ray + 7]
  return (distance > 0.0001) and distance or 1000000.0
end

local function first_hit(space, ray, spheres, order, nodes, boxes, stack)
  local hit = -1
  stack[0] = 0
  local depth = 1
  while depth > 0 do
    depth = depth - 1
    local node = stack[depth]
    if meets_box(space, ray, boxes, node, space[69]) then
      if nodes[node * 4] >= 0 then
        stack[depth] = nodes[(node * 4) + 1]
        stack[depth + 1] = nodes[node * 4]
        depth = depth + 2
      else
        local first = nodes[(node * 4) + 2]
        for i = first, first + nodes[(node * 4) + 3] - 1 do
          local distance = distance_to_sphere(space, ray, spheres, order[i] * 8)
          if distance < space[69] then
            space[69] = distance
            hit = order[i]
          end
        end
      end
    end
  end
  return hit
end

local function add_colour(space, red, green, blue, weight)
  space[66] = space[66] + (red * weight)
  space[66 + 1] = space[66 + 1] + (green * weight)
  space[66 + 2] = space[66 + 2] + (blue * weight)
end

local function add_sky(space, ray, weight)
  local height = greater(space[ray + 4], 0.0)
  add_colour(space, 0.9 - (0.6 * height), 0.9 - (0.4 * height), 1.0, weight)
end

local function tile_shade(x, z)
  if (abs(x) > 1000.0) or (abs(z) > 1000.0) then
    return 0.5
  end
  return (((floor(x + 2000.0) + floor(z + 2000.0)) % 2) == 0) and 0.9 or 0.2
end

local function highlight(space, ray, facing)
  local glint = dot(space, 45 + 3, ray + 3) - ((2.0 * facing) * dot(space, 54, ray + 3))
  if glint <= 0.0 then
    return 0.0
  end
  for turn = 0, 4 - 1 do
    glint = glint * glint
  end
  return glint
end

local function brightness(space, ray, spheres, order, nodes, boxes, stack)
  local total = 0.15
  for light = 0, 2 - 1 do
    copy(space, 45, 57)
    add_scaled(space, 45 + 3, 60 + (3 * light), 57, -1.0)
    space[69] = aim(space, 45)
    local facing = dot(space, 54, 45 + 3)
    if (facing > 0.0) and (first_hit(space, 45, spheres, order, nodes, boxes, stack) < 0) then
      total = total + ((0.5 * facing) + (0.3 * highlight(space, ray, facing)))
    end
  end
  return total
end

local function trace(space, bounce, weight, spheres, order, nodes, boxes, stack)
  local ray = bounce * 9
  aim(space, ray)
  space[69] = distance_to_ground(space, ray)
  local hit = first_hit(space, ray, spheres, order, nodes, boxes, stack)
  if space[69] >= 1000000.0 then
    add_sky(space, ray, weight)
  else
    add_scaled(space, 57, ray, ray + 3, space[69])
    local mirrored = 0.25
    if hit < 0 then
      assign(space, 54, 0.0, 1.0, 0.0)
      local shade = tile_shade(space[57], space[57 + 2])
      local lit = brightness(space, ray, spheres, order, nodes, boxes, stack)
      add_colour(space, shade, shade, shade, (weight * lit) * (1.0 - mirrored))
    else
      local at = hit * 8
      mirrored = spheres[at + 7]
      for axis = 0, 3 - 1 do
        space[54 + axis] = (space[57 + axis] - spheres[at + axis]) / spheres[at + 3]
      end
      local lit = brightness(space, ray, spheres, order, nodes, boxes, stack)
      local share = (weight * lit) * (1.0 - mirrored)
      add_colour(space, spheres[at + 4], spheres[(at + 4) + 1], spheres[(at + 4) + 2], share)
    end
    if (bounce < 4) and ((weight * mirrored) > 0.05) then
      copy(space, ray + 9, 57)
      add_scaled(space, (ray + 9) + 3, ray + 3, 54, -2.0 * dot(space, ray + 3, 54))
      trace(space, bounce + 1, weight * mirrored, spheres, order, nodes, boxes, stack)
    end
  end
end

local function store_pixel(space, image, pixel)
  for channel = 0, 3 - 1 do
    local light = space[66 + channel]
    image[(pixel * 3) + channel] = floor(255.0 * sqrt(light / (1.0 + light)))
  end
end

local function grey_of(image, pixel)
  return rshift((((77 * image[pixel * 3]) + (150 * image[(pixel * 3) + 1])) + (29 * image[(pixel * 3) + 2])), 8)
end

local function dither(image, width, height)
  local errors = f64((2 * (width + 2)))
  local checksum = 0
  for y = 0, height - 1 do
    local this_row = ((y % 2) * (width + 2)) + 1
    local next_row = ((1 - (y % 2)) * (width + 2)) + 1
    for x = -1, width + 1 - 1 do
      errors[next_row + x] = 0.0
    end
    local white = 0
    for x = 0, width - 1 do
      local rest = grey_of(image, (y * width) + x) + errors[this_row + x]
      if rest >= 128.0 then
        rest = rest - 255.0
        white = white + x
      end
      errors[(this_row + x) + 1] = errors[(this_row + x) + 1] + (rest * 0.4375)
      errors[(next_row + x) - 1] = errors[(next_row + x) - 1] + (rest * 0.1875)
      errors[next_row + x] = errors[next_row + x] + (rest * 0.3125)
      errors[(next_row + x) + 1] = errors[(next_row + x) + 1] + (rest * 0.0625)
    end
    checksum = mix(checksum, white)
  end
  return checksum
end

local function main(n)
  local width = n
  local height = floor((n * 3) / 4)
  local spheres = f64((200 * 8))
  local order = i32(200)
  local nodes = i32(((2 * 200) * 4))
  local boxes = f64(((2 * 200) * 6))
  local stack = i32(64)
  local space = f64(70)
  local image = u8(((width * height) * 3))
  scatter(spheres, order, new_random(1980))
  build(spheres, order, nodes, boxes, 0, 0, 200)
  assign(space, 60, -10.0, 15.0, 0.0)
  assign(space, 60 + 3, 8.0, 9.0, 5.0)
  for y = 0, height - 1 do
    for x = 0, width - 1 do
      assign(space, 0, 0.0, 3.0, -4.0)
      assign(space, 3, ((2 * x) - width) / width, ((height - (2 * y)) / width) - 0.1, 1.6)
      assign(space, 66, 0.0, 0.0, 0.0)
      trace(space, 0, 1.0, spheres, order, nodes, boxes, stack)
      store_pixel(space, image, (y * width) + x)
    end
  end
  return dither(image, width, height)
end

print(string.format("%.0f", main(tonumber(arg[1]))))
