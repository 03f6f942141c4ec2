"""Inserts into and searches a balanced binary tree whose nodes are records in one array."""

ARGUMENT = 2000000
KEY = 0
LEFT = 1
RIGHT = 2
HEIGHT = 3
KEYS = 20000


def get(heap: i32[...], node: i32, field: i32) -> i32:
    return heap[node * 4 + field]


def put(heap: i32[...], node: i32, field: i32, value: i32):
    heap[node * 4 + field] = value


def height_of(heap: i32[...], node: i32, side: i32) -> i32:
    return get(heap, get(heap, node, side), HEIGHT)


def measure(heap: i32[...], node: i32):
    put(heap, node, HEIGHT, 1 + max(height_of(heap, node, LEFT), height_of(heap, node, RIGHT)))


def lift(heap: i32[...], node: i32, side: i32) -> i32:
    child = get(heap, node, side)
    put(heap, node, side, get(heap, child, 3 - side))
    put(heap, child, 3 - side, node)
    measure(heap, node)
    measure(heap, child)
    return child


def balance(heap: i32[...], node: i32, side: i32) -> i32:
    measure(heap, node)
    if height_of(heap, node, side) - height_of(heap, node, 3 - side) < 2:
        return node
    child = get(heap, node, side)
    if height_of(heap, child, 3 - side) > height_of(heap, child, side):
        put(heap, node, side, lift(heap, child, 3 - side))
    return lift(heap, node, side)


def new_node(heap: i32[...], used: i32[...], key: i32) -> i32:
    used[0] += 1
    put(heap, used[0], KEY, key)
    put(heap, used[0], HEIGHT, 1)
    return used[0]


def insert(heap: i32[...], used: i32[...], node: i32, key: i32) -> i32:
    if node == 0:
        return new_node(heap, used, key)
    if key == get(heap, node, KEY):
        return node
    side = LEFT if key < get(heap, node, KEY) else RIGHT
    put(heap, node, side, insert(heap, used, get(heap, node, side), key))
    return balance(heap, node, side)


def depth_of(heap: i32[...], root: i32, key: i32) -> i32:
    node = root
    depth = 0
    while node != 0 and get(heap, node, KEY) != key:
        if key < get(heap, node, KEY):
            node = get(heap, node, LEFT)
        else:
            node = get(heap, node, RIGHT)
        depth += 1
    return depth


def main(n: i32) -> i64:
    random = new_random(17)
    heap = array(i32, 4 * (KEYS + 1))
    used = array(i32, 1)
    root = 0
    total = i64(0)
    for i in range(n):
        root = insert(heap, used, root, random_below(random, KEYS))
        total += i64(depth_of(heap, root, random_below(random, KEYS)))
    return total
