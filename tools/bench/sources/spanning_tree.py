"""Finds minimum spanning trees by radix sort and union-find."""

ARGUMENT = 30
NODES = 50000
EDGES = 400000


def sort_by_byte(weights: i32[...], order: i32[...], sorted_order: i32[...], starts: i32[...], n: i32, shift: i32):
    for digit in range(257):
        starts[digit] = 0
    for i in range(n):
        starts[((weights[order[i]] >> shift) & 255) + 1] += 1
    for digit in range(256):
        starts[digit + 1] += starts[digit]
    for i in range(n):
        digit = (weights[order[i]] >> shift) & 255
        sorted_order[starts[digit]] = order[i]
        starts[digit] += 1


def find(parents: i32[...], start: i32) -> i32:
    node = start
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


def unite(parents: i32[...], sizes: i32[...], a: i32, b: i32) -> bool:
    first = find(parents, a)
    second = find(parents, b)
    if first == second:
        return False
    if sizes[first] < sizes[second]:
        parents[first] = second
        sizes[second] += sizes[first]
    else:
        parents[second] = first
        sizes[first] += sizes[second]
    return True


def main(n: i32) -> i64:
    random = new_random(1956)
    ends = array(i32, 2 * EDGES)
    weights = array(i32, EDGES)
    order = array(i32, EDGES)
    spare = array(i32, EDGES)
    starts = array(i32, 257)
    parents = array(i32, NODES)
    sizes = array(i32, NODES)
    for i in range(2 * EDGES):
        ends[i] = random_below(random, NODES)
    total = i64(0)
    for turn in range(n):
        for edge in range(EDGES):
            weights[edge] = random_below(random, 65536)
            order[edge] = edge
        for node in range(NODES):
            parents[node] = node
            sizes[node] = 1
        sort_by_byte(weights, order, spare, starts, EDGES, 0)
        sort_by_byte(weights, spare, order, starts, EDGES, 8)
        for i in range(EDGES):
            edge = order[i]
            if unite(parents, sizes, ends[2 * edge], ends[2 * edge + 1]):
                total += i64(weights[edge])
    return total
