"""Moves colliding discs in a box, finding neighbours through a grid of linked cells. Held out."""

ARGUMENT = 700
DISCS = 3000
CELLS = 64


def cell_of(position: f64) -> i32:
    return min(i32(abs(position)), CELLS - 1)


def link_cells(xs: f64[...], ys: f64[...], heads: i32[...], links: i32[...]):
    for cell in range(CELLS * CELLS):
        heads[cell] = -1
    for disc in range(DISCS):
        cell = cell_of(ys[disc]) * CELLS + cell_of(xs[disc])
        links[disc] = heads[cell]
        heads[cell] = disc


def repel(xs: f64[...], ys: f64[...], speeds: f64[...], a: i32, b: i32) -> i32:
    dx = xs[a] - xs[b]
    dy = ys[a] - ys[b]
    square = dx * dx + dy * dy
    if square >= 1.0 or square == 0.0:
        return 0
    push = 0.05 * (1.0 / sqrt(square) - 1.0)
    speeds[2 * a] += push * dx
    speeds[2 * a + 1] += push * dy
    return 1


def collide(xs: f64[...], ys: f64[...], speeds: f64[...], heads: i32[...], links: i32[...]) -> i32:
    contacts = 0
    for disc in range(DISCS):
        column = cell_of(xs[disc])
        row = cell_of(ys[disc])
        for y in range(max(row - 1, 0), min(row + 2, CELLS)):
            for x in range(max(column - 1, 0), min(column + 2, CELLS)):
                other = heads[y * CELLS + x]
                while other >= 0:
                    contacts += repel(xs, ys, speeds, disc, other)
                    other = links[other]
    return contacts


def move(positions: f64[...], speeds: f64[...], axis: i32):
    for disc in range(DISCS):
        speed = speeds[2 * disc + axis] * 0.999
        position = positions[disc] + speed
        if position < 0.0 or position >= f64(CELLS):
            speed = -speed
        else:
            positions[disc] = position
        speeds[2 * disc + axis] = speed


def main(n: i32) -> i64:
    random = new_random(1967)
    xs = array(f64, DISCS)
    ys = array(f64, DISCS)
    speeds = array(f64, 2 * DISCS)
    heads = array(i32, CELLS * CELLS)
    links = array(i32, DISCS)
    for disc in range(DISCS):
        xs[disc] = f64(random_below(random, CELLS * 1000)) / 1000.0
        ys[disc] = f64(random_below(random, CELLS * 1000)) / 1000.0
    checksum = i64(0)
    for turn in range(n):
        link_cells(xs, ys, heads, links)
        checksum = mix(checksum, collide(xs, ys, speeds, heads, links))
        move(xs, speeds, 0)
        move(ys, speeds, 1)
    return checksum
