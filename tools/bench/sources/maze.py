"""Finds shortest ways through random mazes by breadth-first search. Held out."""

ARGUMENT = 80
SIDE = 400


def build(walls: u8[...], random: i32[...]):
    for y in range(SIDE):
        for x in range(SIDE):
            is_border = x == 0 or y == 0 or x == SIDE - 1 or y == SIDE - 1
            walls[y * SIDE + x] = 1 if is_border or random_below(random, 100) < 30 else 0


def visit(walls: u8[...], distances: i32[...], queue: i32[...], tail: i32, place: i32, distance: i32) -> i32:
    if walls[place] == 1 or distances[place] >= 0:
        return tail
    distances[place] = distance
    queue[tail] = place
    return tail + 1


def search(walls: u8[...], distances: i32[...], queue: i32[...], start: i32) -> i32:
    for place in range(SIDE * SIDE):
        distances[place] = -1
    walls[start] = 0
    head = 0
    tail = visit(walls, distances, queue, 0, start, 0)
    while head < tail:
        here = queue[head]
        head += 1
        further = distances[here] + 1
        tail = visit(walls, distances, queue, tail, here - 1, further)
        tail = visit(walls, distances, queue, tail, here + 1, further)
        tail = visit(walls, distances, queue, tail, here - SIDE, further)
        tail = visit(walls, distances, queue, tail, here + SIDE, further)
    return tail + distances[queue[tail - 1]]


def main(n: i32) -> i64:
    random = new_random(1959)
    walls = array(u8, SIDE * SIDE)
    distances = array(i32, SIDE * SIDE)
    queue = array(i32, SIDE * SIDE)
    checksum = i64(0)
    for turn in range(n):
        if turn % 4 == 0:
            build(walls, random)
        start = (1 + random_below(random, SIDE - 2)) * SIDE + 1 + random_below(random, SIDE - 2)
        checksum = mix(checksum, search(walls, distances, queue, start))
    return checksum
