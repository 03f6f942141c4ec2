"""Blurs a grey image, finds its edges, and equalizes its histogram. Held out."""

ARGUMENT = 300
WIDTH = 512
HEIGHT = 384


def blur(source: u8[...], target: u8[...], width: i32, height: i32):
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            at = y * width + x
            sides = source[at - 1] + source[at + 1] + source[at - width] + source[at + width]
            corners = source[at - width - 1] + source[at - width + 1] + source[at + width - 1] + source[at + width + 1]
            target[at] = (4 * source[at] + 2 * sides + corners + 8) // 16


def find_edges(source: u8[...], target: u8[...], width: i32, height: i32):
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            at = y * width + x
            across = source[at + 1] - source[at - 1]
            down = source[at + width] - source[at - width]
            target[at] = min(abs(across) + abs(down), 255)


def equalize(image: u8[...], count: i32, levels: i32[...]):
    for level in range(256):
        levels[level] = 0
    for at in range(count):
        levels[image[at]] += 1
    below = 0
    for level in range(256):
        below += levels[level]
        levels[level] = below * 255 // count
    for at in range(count):
        image[at] = levels[image[at]]


def main(n: i32) -> i64:
    random = new_random(1968)
    width = WIDTH + n % 2
    image = array(u8, width * HEIGHT)
    smooth = array(u8, width * HEIGHT)
    levels = array(i32, 256)
    for at in range(width * HEIGHT):
        image[at] = random_below(random, 256)
    checksum = i64(0)
    for turn in range(n):
        blur(image, smooth, width, HEIGHT)
        find_edges(smooth, image, width, HEIGHT)
        equalize(image, width * HEIGHT, levels)
        checksum = mix(checksum, image[random_below(random, width * HEIGHT)] + levels[20])
    return checksum
