"""Solves a 0/1 knapsack problem by dynamic programming."""

ARGUMENT = 5000
CAPACITY = 50000


def add_item(best: i32[...], capacity: i32, weight: i32, value: i32):
    room = capacity
    while room >= weight:
        with_item = best[room - weight] + value
        if with_item > best[room]:
            best[room] = with_item
        room -= 1


def main(n: i32) -> i64:
    random = new_random(3)
    best = array(i32, CAPACITY + 1)
    for item in range(n):
        weight = 1 + random_below(random, 500)
        add_item(best, CAPACITY, weight, 1 + random_below(random, 1000))
    return i64(best[CAPACITY])
