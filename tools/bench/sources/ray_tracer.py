"""Traces rays through spheres in a hierarchy of boxes, with shadows, mirrors and dithering."""

ARGUMENT = 800
SPHERES = 200
LIGHTS = 2
FAR = 1000000.0
NEAR = 0.0001

# A sphere is its centre, radius, colour and the share of light that it mirrors.
SPHERE = 8
RADIUS = 3
COLOUR = 4
MIRROR = 7

# A node is its two children or, in a leaf, -1 and -1, then its first sphere and their count.
NODE = 4

# `space` holds each ray as three vectors: origin, direction and its reciprocal. Other vectors follow.
RAY = 9
SHADOW = 45
NORMAL = 54
POINT = 57
LIGHT = 60
PIXEL = 66
DISTANCE = 69


def assign(space: f64[...], at: i32, x: f64, y: f64, z: f64):
    space[at] = x
    space[at + 1] = y
    space[at + 2] = z


def copy(space: f64[...], target: i32, source: i32):
    assign(space, target, space[source], space[source + 1], space[source + 2])


def dot(space: f64[...], a: i32, b: i32) -> f64:
    return space[a] * space[b] + space[a + 1] * space[b + 1] + space[a + 2] * space[b + 2]


def add_scaled(space: f64[...], target: i32, a: i32, b: i32, factor: f64):
    for axis in range(3):
        space[target + axis] = space[a + axis] + space[b + axis] * factor


def normalize(space: f64[...], at: i32) -> f64:
    length = sqrt(dot(space, at, at))
    for axis in range(3):
        space[at + axis] = space[at + axis] / length
    return length


def lesser(a: f64, b: f64) -> f64:
    return a if a < b else b


def greater(a: f64, b: f64) -> f64:
    return a if a > b else b


def aim(space: f64[...], ray: i32) -> f64:
    length = normalize(space, ray + 3)
    for axis in range(3):
        part = space[ray + 3 + axis]
        space[ray + 6 + axis] = FAR if abs(part) < 0.000001 else 1.0 / part
    return length


def between(random: i32[...], low: f64, high: f64) -> f64:
    return low + (high - low) * f64(random_below(random, 10000)) / 10000.0


def scatter(spheres: f64[...], order: i32[...], random: i32[...]):
    for sphere in range(SPHERES):
        at = sphere * SPHERE
        radius = between(random, 0.2, 0.7)
        spheres[at] = between(random, -9.0, 9.0)
        spheres[at + 1] = radius + between(random, 0.0, 4.0)
        spheres[at + 2] = between(random, 4.0, 22.0)
        spheres[at + RADIUS] = radius
        for channel in range(3):
            spheres[at + COLOUR + channel] = between(random, 0.1, 1.0)
        spheres[at + MIRROR] = 0.6 if sphere % 3 == 0 else 0.0
        order[sphere] = sphere


def enclose(spheres: f64[...], order: i32[...], boxes: f64[...], node: i32, first: i32, count: i32):
    for axis in range(3):
        low = FAR
        high = -FAR
        for i in range(first, first + count):
            at = order[i] * SPHERE
            low = lesser(low, spheres[at + axis] - spheres[at + RADIUS])
            high = greater(high, spheres[at + axis] + spheres[at + RADIUS])
        boxes[node * 6 + axis] = low
        boxes[node * 6 + 3 + axis] = high


def longest_axis(boxes: f64[...], node: i32) -> i32:
    best = 0
    for axis in range(1, 3):
        if boxes[node * 6 + 3 + axis] - boxes[node * 6 + axis] > boxes[node * 6 + 3 + best] - boxes[node * 6 + best]:
            best = axis
    return best


def sort_along(spheres: f64[...], order: i32[...], first: i32, count: i32, axis: i32):
    for i in range(first + 1, first + count):
        j = i
        while j > first and spheres[order[j - 1] * SPHERE + axis] > spheres[order[j] * SPHERE + axis]:
            swap(order, j - 1, j)
            j -= 1


def build(spheres: f64[...], order: i32[...], nodes: i32[...], boxes: f64[...], node: i32, first: i32, count: i32) -> i32:
    enclose(spheres, order, boxes, node, first, count)
    nodes[node * NODE] = -1
    nodes[node * NODE + 1] = -1
    nodes[node * NODE + 2] = first
    nodes[node * NODE + 3] = count
    if count <= 3:
        return node + 1
    sort_along(spheres, order, first, count, longest_axis(boxes, node))
    half = count // 2
    second = build(spheres, order, nodes, boxes, node + 1, first, half)
    nodes[node * NODE] = node + 1
    nodes[node * NODE + 1] = second
    return build(spheres, order, nodes, boxes, second, first + half, count - half)


def meets_box(space: f64[...], ray: i32, boxes: f64[...], node: i32, limit: f64) -> bool:
    entering = 0.0
    leaving = limit
    for axis in range(3):
        a = (boxes[node * 6 + axis] - space[ray + axis]) * space[ray + 6 + axis]
        b = (boxes[node * 6 + 3 + axis] - space[ray + axis]) * space[ray + 6 + axis]
        entering = greater(entering, lesser(a, b))
        leaving = lesser(leaving, greater(a, b))
    return entering <= leaving


def distance_to_sphere(space: f64[...], ray: i32, spheres: f64[...], at: i32) -> f64:
    x = spheres[at] - space[ray]
    y = spheres[at + 1] - space[ray + 1]
    z = spheres[at + 2] - space[ray + 2]
    along = x * space[ray + 3] + y * space[ray + 4] + z * space[ray + 5]
    inside = spheres[at + RADIUS] * spheres[at + RADIUS] - (x * x + y * y + z * z - along * along)
    if inside < 0.0:
        return FAR
    distance = along - sqrt(inside)
    return distance if distance > NEAR else FAR


def distance_to_ground(space: f64[...], ray: i32) -> f64:
    if space[ray + 4] > -0.001:
        return FAR
    distance = -space[ray + 1] * space[ray + 7]
    return distance if distance > NEAR else FAR


def first_hit(space: f64[...], ray: i32, spheres: f64[...], order: i32[...], nodes: i32[...], boxes: f64[...], stack: i32[...]) -> i32:
    hit = -1
    stack[0] = 0
    depth = 1
    while depth > 0:
        depth -= 1
        node = stack[depth]
        if meets_box(space, ray, boxes, node, space[DISTANCE]):
            if nodes[node * NODE] >= 0:
                stack[depth] = nodes[node * NODE + 1]
                stack[depth + 1] = nodes[node * NODE]
                depth += 2
            else:
                first = nodes[node * NODE + 2]
                for i in range(first, first + nodes[node * NODE + 3]):
                    distance = distance_to_sphere(space, ray, spheres, order[i] * SPHERE)
                    if distance < space[DISTANCE]:
                        space[DISTANCE] = distance
                        hit = order[i]
    return hit


def add_colour(space: f64[...], red: f64, green: f64, blue: f64, weight: f64):
    space[PIXEL] += red * weight
    space[PIXEL + 1] += green * weight
    space[PIXEL + 2] += blue * weight


def add_sky(space: f64[...], ray: i32, weight: f64):
    height = greater(space[ray + 4], 0.0)
    add_colour(space, 0.9 - 0.6 * height, 0.9 - 0.4 * height, 1.0, weight)


def tile_shade(x: f64, z: f64) -> f64:
    if abs(x) > 1000.0 or abs(z) > 1000.0:
        return 0.5
    return 0.9 if (i32(x + 2000.0) + i32(z + 2000.0)) % 2 == 0 else 0.2


def highlight(space: f64[...], ray: i32, facing: f64) -> f64:
    glint = dot(space, SHADOW + 3, ray + 3) - 2.0 * facing * dot(space, NORMAL, ray + 3)
    if glint <= 0.0:
        return 0.0
    for turn in range(4):
        glint = glint * glint
    return glint


def brightness(space: f64[...], ray: i32, spheres: f64[...], order: i32[...], nodes: i32[...], boxes: f64[...], stack: i32[...]) -> f64:
    total = 0.15
    for light in range(LIGHTS):
        copy(space, SHADOW, POINT)
        add_scaled(space, SHADOW + 3, LIGHT + 3 * light, POINT, -1.0)
        space[DISTANCE] = aim(space, SHADOW)
        facing = dot(space, NORMAL, SHADOW + 3)
        if facing > 0.0 and first_hit(space, SHADOW, spheres, order, nodes, boxes, stack) < 0:
            total += 0.5 * facing + 0.3 * highlight(space, ray, facing)
    return total


def trace(space: f64[...], bounce: i32, weight: f64, spheres: f64[...], order: i32[...], nodes: i32[...], boxes: f64[...], stack: i32[...]):
    ray = bounce * RAY
    aim(space, ray)
    space[DISTANCE] = distance_to_ground(space, ray)
    hit = first_hit(space, ray, spheres, order, nodes, boxes, stack)
    if space[DISTANCE] >= FAR:
        add_sky(space, ray, weight)
    else:
        add_scaled(space, POINT, ray, ray + 3, space[DISTANCE])
        mirrored = 0.25
        if hit < 0:
            assign(space, NORMAL, 0.0, 1.0, 0.0)
            shade = tile_shade(space[POINT], space[POINT + 2])
            lit = brightness(space, ray, spheres, order, nodes, boxes, stack)
            add_colour(space, shade, shade, shade, weight * lit * (1.0 - mirrored))
        else:
            at = hit * SPHERE
            mirrored = spheres[at + MIRROR]
            for axis in range(3):
                space[NORMAL + axis] = (space[POINT + axis] - spheres[at + axis]) / spheres[at + RADIUS]
            lit = brightness(space, ray, spheres, order, nodes, boxes, stack)
            share = weight * lit * (1.0 - mirrored)
            add_colour(space, spheres[at + COLOUR], spheres[at + COLOUR + 1], spheres[at + COLOUR + 2], share)
        if bounce < 4 and weight * mirrored > 0.05:
            copy(space, ray + RAY, POINT)
            add_scaled(space, ray + RAY + 3, ray + 3, NORMAL, -2.0 * dot(space, ray + 3, NORMAL))
            trace(space, bounce + 1, weight * mirrored, spheres, order, nodes, boxes, stack)


def store_pixel(space: f64[...], image: u8[...], pixel: i32):
    for channel in range(3):
        light = space[PIXEL + channel]
        image[pixel * 3 + channel] = i32(255.0 * sqrt(light / (1.0 + light)))


def grey_of(image: u8[...], pixel: i32) -> i32:
    return (77 * image[pixel * 3] + 150 * image[pixel * 3 + 1] + 29 * image[pixel * 3 + 2]) >> 8


def dither(image: u8[...], width: i32, height: i32) -> i64:
    errors = array(f64, 2 * (width + 2))
    checksum = i64(0)
    for y in range(height):
        this_row = (y % 2) * (width + 2) + 1
        next_row = (1 - y % 2) * (width + 2) + 1
        for x in range(-1, width + 1):
            errors[next_row + x] = 0.0
        white = 0
        for x in range(width):
            rest = f64(grey_of(image, y * width + x)) + errors[this_row + x]
            if rest >= 128.0:
                rest -= 255.0
                white += x
            errors[this_row + x + 1] += rest * 0.4375
            errors[next_row + x - 1] += rest * 0.1875
            errors[next_row + x] += rest * 0.3125
            errors[next_row + x + 1] += rest * 0.0625
        checksum = mix(checksum, white)
    return checksum


def main(n: i32) -> i64:
    width = n
    height = n * 3 // 4
    spheres = array(f64, SPHERES * SPHERE)
    order = array(i32, SPHERES)
    nodes = array(i32, 2 * SPHERES * NODE)
    boxes = array(f64, 2 * SPHERES * 6)
    stack = array(i32, 64)
    space = array(f64, 70)
    image = array(u8, width * height * 3)
    scatter(spheres, order, new_random(1980))
    build(spheres, order, nodes, boxes, 0, 0, SPHERES)
    assign(space, LIGHT, -10.0, 15.0, 0.0)
    assign(space, LIGHT + 3, 8.0, 9.0, 5.0)
    for y in range(height):
        for x in range(width):
            assign(space, 0, 0.0, 3.0, -4.0)
            assign(space, 3, f64(2 * x - width) / f64(width), f64(height - 2 * y) / f64(width) - 0.1, 1.6)
            assign(space, PIXEL, 0.0, 0.0, 0.0)
            trace(space, 0, 1.0, spheres, order, nodes, boxes, stack)
            store_pixel(space, image, y * width + x)
    return dither(image, width, height)
