// Traces rays through spheres in a hierarchy of boxes, with shadows, mirrors and dithering.
// Generated from sources/ray_tracer.py. Argument: 800

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i64 mix(i64 checksum, i32 value);
static void swap(i32 *data, i32 i, i32 j);
static void assign(f64 *space, i32 at, f64 x, f64 y, f64 z);
static void copy(f64 *space, i32 target, i32 source);
static f64 dot(f64 *space, i32 a, i32 b);
static void add_scaled(f64 *space, i32 target, i32 a, i32 b, f64 factor);
static f64 normalize(f64 *space, i32 at);
static f64 lesser(f64 a, f64 b);
static f64 greater(f64 a, f64 b);
static f64 aim(f64 *space, i32 ray);
static f64 between(i32 *random, f64 low, f64 high);
static void scatter(f64 *spheres, i32 *order, i32 *random);
static void enclose(f64 *spheres, i32 *order, f64 *boxes, i32 node, i32 first, i32 count);
static i32 longest_axis(f64 *boxes, i32 node);
static void sort_along(f64 *spheres, i32 *order, i32 first, i32 count, i32 axis);
static i32 build(f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 node, i32 first, i32 count);
static bool meets_box(f64 *space, i32 ray, f64 *boxes, i32 node, f64 limit);
static f64 distance_to_sphere(f64 *space, i32 ray, f64 *spheres, i32 at);
static f64 distance_to_ground(f64 *space, i32 ray);
static i32 first_hit(f64 *space, i32 ray, f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 *stack);
static void add_colour(f64 *space, f64 red, f64 green, f64 blue, f64 weight);
static void add_sky(f64 *space, i32 ray, f64 weight);
static f64 tile_shade(f64 x, f64 z);
static f64 highlight(f64 *space, i32 ray, f64 facing);
static f64 brightness(f64 *space, i32 ray, f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 *stack);
static void trace(f64 *space, i32 bounce, f64 weight, f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 *stack);
static void store_pixel(f64 *space, u8 *image, i32 pixel);
static i32 grey_of(u8 *image, i32 pixel);
static i64 dither(u8 *image, i32 width, i32 height);
i64 kernel(i32 n);

static i32 next_random(i32 *state) {
  i32 x = state[0];
  x = x ^ (shl(x, 13));
  x = x ^ (shr(x, 17));
  x = x ^ (shl(x, 5));
  state[0] = x;
  return shr(x, 1);
}

static i32 random_below(i32 *state, i32 bound) {
  return next_random(state) % bound;
}

static i32 *new_random(i32 seed) {
  i32 *state = array(i32, 1);
  state[0] = seed;
  return state;
}

static i64 mix(i64 checksum, i32 value) {
  return ((checksum * 31) + ((i64)value)) % 1000000007;
}

static void swap(i32 *data, i32 i, i32 j) {
  i32 held = data[i];
  data[i] = data[j];
  data[j] = held;
}

static void assign(f64 *space, i32 at, f64 x, f64 y, f64 z) {
  space[at] = x;
  space[at + 1] = y;
  space[at + 2] = z;
}

static void copy(f64 *space, i32 target, i32 source) {
  assign(space, target, space[source], space[source + 1], space[source + 2]);
}

static f64 dot(f64 *space, i32 a, i32 b) {
  return ((space[a] * space[b]) + (space[a + 1] * space[b + 1])) + (space[a + 2] * space[b + 2]);
}

static void add_scaled(f64 *space, i32 target, i32 a, i32 b, f64 factor) {
  for (i32 axis = 0, axis_end = 3; axis < axis_end; axis += 1) {
    space[target + axis] = space[a + axis] + (space[b + axis] * factor);
  }
}

static f64 normalize(f64 *space, i32 at) {
  f64 length = sqrt(dot(space, at, at));
  for (i32 axis = 0, axis_end = 3; axis < axis_end; axis += 1) {
    space[at + axis] = space[at + axis] / length;
  }
  return length;
}

static f64 lesser(f64 a, f64 b) {
  return (a < b) ? a : b;
}

static f64 greater(f64 a, f64 b) {
  return (a > b) ? a : b;
}

static f64 aim(f64 *space, i32 ray) {
  f64 length = normalize(space, ray + 3);
  for (i32 axis = 0, axis_end = 3; axis < axis_end; axis += 1) {
    f64 part = space[(ray + 3) + axis];
    space[(ray + 6) + axis] = (abs(part) < 1e-06) ? 1000000.0 : (1.0 / part);
  }
  return length;
}

static f64 between(i32 *random, f64 low, f64 high) {
  return low + (((high - low) * ((f64)random_below(random, 10000))) / 10000.0);
}

static void scatter(f64 *spheres, i32 *order, i32 *random) {
  for (i32 sphere = 0, sphere_end = 200; sphere < sphere_end; sphere += 1) {
    i32 at = sphere * 8;
    f64 radius = between(random, 0.2, 0.7);
    spheres[at] = between(random, -9.0, 9.0);
    spheres[at + 1] = radius + between(random, 0.0, 4.0);
    spheres[at + 2] = between(random, 4.0, 22.0);
    spheres[at + 3] = radius;
    for (i32 channel = 0, channel_end = 3; channel < channel_end; channel += 1) {
      spheres[(at + 4) + channel] = between(random, 0.1, 1.0);
    }
    spheres[at + 7] = ((sphere % 3) == 0) ? 0.6 : 0.0;
    order[sphere] = sphere;
  }
}

static void enclose(f64 *spheres, i32 *order, f64 *boxes, i32 node, i32 first, i32 count) {
  for (i32 axis = 0, axis_end = 3; axis < axis_end; axis += 1) {
    f64 low = 1000000.0;
    f64 high = -1000000.0;
    for (i32 i = first, i_end = first + count; i < i_end; i += 1) {
      i32 at = order[i] * 8;
      low = lesser(low, spheres[at + axis] - spheres[at + 3]);
      high = greater(high, spheres[at + axis] + spheres[at + 3]);
    }
    boxes[(node * 6) + axis] = low;
    boxes[((node * 6) + 3) + axis] = high;
  }
}

static i32 longest_axis(f64 *boxes, i32 node) {
  i32 best = 0;
  for (i32 axis = 1, axis_end = 3; axis < axis_end; axis += 1) {
    if ((boxes[((node * 6) + 3) + axis] - boxes[(node * 6) + axis]) > (boxes[((node * 6) + 3) + best] - boxes[(node * 6) + best])) {
      best = axis;
    }
  }
  return best;
}

static void sort_along(f64 *spheres, i32 *order, i32 first, i32 count, i32 axis) {
  for (i32 i = first + 1, i_end = first + count; i < i_end; i += 1) {
    i32 j = i;
    while ((j > first) && (spheres[(order[j - 1] * 8) + axis] > spheres[(order[j] * 8) + axis])) {
      swap(order, j - 1, j);
      j = j - 1;
    }
  }
}

static i32 build(f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 node, i32 first, i32 count) {
  enclose(spheres, order, boxes, node, first, count);
  nodes[node * 4] = -1;
  nodes[(node * 4) + 1] = -1;
  nodes[(node * 4) + 2] = first;
  nodes[(node * 4) + 3] = count;
  if (count <= 3) {
    return node + 1;
  }
  sort_along(spheres, order, first, count, longest_axis(boxes, node));
  i32 half = count / 2;
  i32 second = build(spheres, order, nodes, boxes, node + 1, first, half);
  nodes[node * 4] = node + 1;
  nodes[(node * 4) + 1] = second;
  return build(spheres, order, nodes, boxes, second, first + half, count - half);
}

static bool meets_box(f64 *space, i32 ray, f64 *boxes, i32 node, f64 limit) {
  f64 entering = 0.0;
  f64 leaving = limit;
  for (i32 axis = 0, axis_end = 3; axis < axis_end; axis += 1) {
    f64 a = (boxes[(node * 6) + axis] - space[ray + axis]) * space[(ray + 6) + axis];
    f64 b = (boxes[((node * 6) + 3) + axis] - space[ray + axis]) * space[(ray + 6) + axis];
    entering = greater(entering, lesser(a, b));
    leaving = lesser(leaving, greater(a, b));
  }
  return entering <= leaving;
}

static f64 distance_to_sphere(f64 *space, i32 ray, f64 *spheres, i32 at) {
  f64 x = spheres[at] - space[ray];
  f64 y = spheres[at + 1] - space[ray + 1];
  f64 z = spheres[at + 2] - space[ray + 2];
  f64 along = ((x * space[ray + 3]) + (y * space[ray + 4])) + (z * space[ray + 5]);
  f64 inside = (spheres[at + 3] * spheres[at + 3]) - ((((x * x) + (y * y)) + (z * z)) - (along * along));
  if (inside < 0.0) {
    return 1000000.0;
  }
  f64 distance = along - sqrt(inside);
  return (distance > 0.0001) ? distance : 1000000.0;
}

static f64 distance_to_ground(f64 *space, i32 ray) {
  if (space[ray + 4] > -0.001) {
    return 1000000.0;
  }
  f64 distance = (-space[ray + 1]) * space[ray + 7];
  return (distance > 0.0001) ? distance : 1000000.0;
}

static i32 first_hit(f64 *space, i32 ray, f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 *stack) {
  i32 hit = -1;
  stack[0] = 0;
  i32 depth = 1;
  while (depth > 0) {
    depth = depth - 1;
    i32 node = stack[depth];
    if (meets_box(space, ray, boxes, node, space[69])) {
      if (nodes[node * 4] >= 0) {
        stack[depth] = nodes[(node * 4) + 1];
        stack[depth + 1] = nodes[node * 4];
        depth = depth + 2;
      } else {
        i32 first = nodes[(node * 4) + 2];
        for (i32 i = first, i_end = first + nodes[(node * 4) + 3]; i < i_end; i += 1) {
          f64 distance = distance_to_sphere(space, ray, spheres, order[i] * 8);
          if (distance < space[69]) {
            space[69] = distance;
            hit = order[i];
          }
        }
      }
    }
  }
  return hit;
}

static void add_colour(f64 *space, f64 red, f64 green, f64 blue, f64 weight) {
  space[66] = space[66] + (red * weight);
  space[66 + 1] = space[66 + 1] + (green * weight);
  space[66 + 2] = space[66 + 2] + (blue * weight);
}

static void add_sky(f64 *space, i32 ray, f64 weight) {
  f64 height = greater(space[ray + 4], 0.0);
  add_colour(space, 0.9 - (0.6 * height), 0.9 - (0.4 * height), 1.0, weight);
}

static f64 tile_shade(f64 x, f64 z) {
  if ((abs(x) > 1000.0) || (abs(z) > 1000.0)) {
    return 0.5;
  }
  return (((((i32)(x + 2000.0)) + ((i32)(z + 2000.0))) % 2) == 0) ? 0.9 : 0.2;
}

static f64 highlight(f64 *space, i32 ray, f64 facing) {
  f64 glint = dot(space, 45 + 3, ray + 3) - ((2.0 * facing) * dot(space, 54, ray + 3));
  if (glint <= 0.0) {
    return 0.0;
  }
  for (i32 turn = 0, turn_end = 4; turn < turn_end; turn += 1) {
    glint = glint * glint;
  }
  return glint;
}

static f64 brightness(f64 *space, i32 ray, f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 *stack) {
  f64 total = 0.15;
  for (i32 light = 0, light_end = 2; light < light_end; light += 1) {
    copy(space, 45, 57);
    add_scaled(space, 45 + 3, 60 + (3 * light), 57, -1.0);
    space[69] = aim(space, 45);
    f64 facing = dot(space, 54, 45 + 3);
    if ((facing > 0.0) && (first_hit(space, 45, spheres, order, nodes, boxes, stack) < 0)) {
      total = total + ((0.5 * facing) + (0.3 * highlight(space, ray, facing)));
    }
  }
  return total;
}

static void trace(f64 *space, i32 bounce, f64 weight, f64 *spheres, i32 *order, i32 *nodes, f64 *boxes, i32 *stack) {
  i32 ray = bounce * 9;
  aim(space, ray);
  space[69] = distance_to_ground(space, ray);
  i32 hit = first_hit(space, ray, spheres, order, nodes, boxes, stack);
  if (space[69] >= 1000000.0) {
    add_sky(space, ray, weight);
  } else {
    add_scaled(space, 57, ray, ray + 3, space[69]);
    f64 mirrored = 0.25;
    if (hit < 0) {
      assign(space, 54, 0.0, 1.0, 0.0);
      f64 shade = tile_shade(space[57], space[57 + 2]);
      f64 lit = brightness(space, ray, spheres, order, nodes, boxes, stack);
      add_colour(space, shade, shade, shade, (weight * lit) * (1.0 - mirrored));
    } else {
      i32 at = hit * 8;
      mirrored = spheres[at + 7];
      for (i32 axis = 0, axis_end = 3; axis < axis_end; axis += 1) {
        space[54 + axis] = (space[57 + axis] - spheres[at + axis]) / spheres[at + 3];
      }
      f64 lit = brightness(space, ray, spheres, order, nodes, boxes, stack);
      f64 share = (weight * lit) * (1.0 - mirrored);
      add_colour(space, spheres[at + 4], spheres[(at + 4) + 1], spheres[(at + 4) + 2], share);
    }
    if ((bounce < 4) && ((weight * mirrored) > 0.05)) {
      copy(space, ray + 9, 57);
      add_scaled(space, (ray + 9) + 3, ray + 3, 54, -2.0 * dot(space, ray + 3, 54));
      trace(space, bounce + 1, weight * mirrored, spheres, order, nodes, boxes, stack);
    }
  }
}

static void store_pixel(f64 *space, u8 *image, i32 pixel) {
  for (i32 channel = 0, channel_end = 3; channel < channel_end; channel += 1) {
    f64 light = space[66 + channel];
    image[(pixel * 3) + channel] = ((i32)(255.0 * sqrt(light / (1.0 + light))));
  }
}

static i32 grey_of(u8 *image, i32 pixel) {
  return shr((((77 * image[pixel * 3]) + (150 * image[(pixel * 3) + 1])) + (29 * image[(pixel * 3) + 2])), 8);
}

static i64 dither(u8 *image, i32 width, i32 height) {
  f64 *errors = array(f64, 2 * (width + 2));
  i64 checksum = ((i64)0);
  for (i32 y = 0, y_end = height; y < y_end; y += 1) {
    i32 this_row = ((y % 2) * (width + 2)) + 1;
    i32 next_row = ((1 - (y % 2)) * (width + 2)) + 1;
    for (i32 x = -1, x_end = width + 1; x < x_end; x += 1) {
      errors[next_row + x] = 0.0;
    }
    i32 white = 0;
    for (i32 x = 0, x_end = width; x < x_end; x += 1) {
      f64 rest = ((f64)grey_of(image, (y * width) + x)) + errors[this_row + x];
      if (rest >= 128.0) {
        rest = rest - 255.0;
        white = white + x;
      }
      errors[(this_row + x) + 1] = errors[(this_row + x) + 1] + (rest * 0.4375);
      errors[(next_row + x) - 1] = errors[(next_row + x) - 1] + (rest * 0.1875);
      errors[next_row + x] = errors[next_row + x] + (rest * 0.3125);
      errors[(next_row + x) + 1] = errors[(next_row + x) + 1] + (rest * 0.0625);
    }
    checksum = mix(checksum, white);
  }
  return checksum;
}

i64 kernel(i32 n) {
  i32 width = n;
  i32 height = (n * 3) / 4;
  f64 *spheres = array(f64, 200 * 8);
  i32 *order = array(i32, 200);
  i32 *nodes = array(i32, (2 * 200) * 4);
  f64 *boxes = array(f64, (2 * 200) * 6);
  i32 *stack = array(i32, 64);
  f64 *space = array(f64, 70);
  u8 *image = array(u8, (width * height) * 3);
  scatter(spheres, order, new_random(1980));
  build(spheres, order, nodes, boxes, 0, 0, 200);
  assign(space, 60, -10.0, 15.0, 0.0);
  assign(space, 60 + 3, 8.0, 9.0, 5.0);
  for (i32 y = 0, y_end = height; y < y_end; y += 1) {
    for (i32 x = 0, x_end = width; x < x_end; x += 1) {
      assign(space, 0, 0.0, 3.0, -4.0);
      assign(space, 3, ((f64)((2 * x) - width)) / ((f64)width), (((f64)(height - (2 * y))) / ((f64)width)) - 0.1, 1.6);
      assign(space, 66, 0.0, 0.0, 0.0);
      trace(space, 0, 1.0, spheres, order, nodes, boxes, stack);
      store_pixel(space, image, (y * width) + x);
    }
  }
  return dither(image, width, height);
}
