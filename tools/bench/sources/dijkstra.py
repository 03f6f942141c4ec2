"""Finds shortest paths over a weighted grid, with a binary heap."""

ARGUMENT = 24
SIDE = 400


def push(keys: i32[...], nodes: i32[...], size: i32, key: i32, node: i32):
    at = size
    while at > 0 and keys[(at - 1) // 2] > key:
        parent = (at - 1) // 2
        keys[at] = keys[parent]
        nodes[at] = nodes[parent]
        at = parent
    keys[at] = key
    nodes[at] = node


def pop(keys: i32[...], nodes: i32[...], size: i32):
    key = keys[size]
    node = nodes[size]
    at = 0
    sinking = True
    while sinking and 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] < key:
            keys[at] = keys[child]
            nodes[at] = nodes[child]
            at = child
        else:
            sinking = False
    keys[at] = key
    nodes[at] = node


def relax(cost: u8[...], best: i32[...], keys: i32[...], nodes: i32[...], size: i32, so_far: i32, node: i32) -> i32:
    total = so_far + cost[node]
    if total >= best[node]:
        return size
    best[node] = total
    push(keys, nodes, size, total, node)
    return size + 1


def search(cost: u8[...], best: i32[...], keys: i32[...], nodes: i32[...], side: i32, start: i32) -> i32:
    for i in range(side * side):
        best[i] = 1000000000
    size = relax(cost, best, keys, nodes, 0, 0, start)
    while size > 0:
        so_far = keys[0]
        node = nodes[0]
        size -= 1
        pop(keys, nodes, size)
        if so_far == best[node]:
            x = node % side
            y = node // side
            if x > 0:
                size = relax(cost, best, keys, nodes, size, so_far, node - 1)
            if x < side - 1:
                size = relax(cost, best, keys, nodes, size, so_far, node + 1)
            if y > 0:
                size = relax(cost, best, keys, nodes, size, so_far, node - side)
            if y < side - 1:
                size = relax(cost, best, keys, nodes, size, so_far, node + side)
    return best[side * side - 1]


def main(n: i32) -> i64:
    random = new_random(64)
    side = SIDE + n % 2
    cost = array(u8, side * side)
    best = array(i32, side * side)
    keys = array(i32, side * side)
    nodes = array(i32, side * side)
    for i in range(side * side):
        cost[i] = 1 + random_below(random, 50)
    checksum = i64(0)
    for turn in range(n):
        checksum = mix(checksum, search(cost, best, keys, nodes, side, random_below(random, side * side)))
    return checksum
