"""Plays the game of life on a torus."""

ARGUMENT = 500
WIDTH = 256
HEIGHT = 200


def cell(grid: u8[...], width: i32, height: i32, x: i32, y: i32) -> i32:
    column = x + width if x < 0 else (x - width if x >= width else x)
    row = y + height if y < 0 else (y - height if y >= height else y)
    return grid[row * width + column]


def neighbours(grid: u8[...], width: i32, height: i32, x: i32, y: i32) -> i32:
    count = 0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            if dx != 0 or dy != 0:
                count += cell(grid, width, height, x + dx, y + dy)
    return count


def advance(old: u8[...], new: u8[...], width: i32, height: i32) -> i32:
    alive = 0
    for y in range(height):
        for x in range(width):
            count = neighbours(old, width, height, x, y)
            state = 1 if count == 3 or (count == 2 and old[y * width + x] == 1) else 0
            new[y * width + x] = state
            alive += state
    return alive


def main(n: i32) -> i64:
    random = new_random(11)
    width = WIDTH + n % 2
    even = array(u8, width * HEIGHT)
    odd = array(u8, width * HEIGHT)
    for i in range(width * HEIGHT):
        even[i] = random_below(random, 3) // 2
    checksum = i64(0)
    for turn in range(n // 2):
        checksum = mix(checksum, advance(even, odd, width, HEIGHT))
        checksum = mix(checksum, advance(odd, even, width, HEIGHT))
    return checksum
