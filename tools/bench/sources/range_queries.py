"""Counts inversions with a Fenwick tree, and asks a segment tree for minima. Held out."""

ARGUMENT = 45
SIZE = 65536


def raise_count(counts: i32[...], position: i32):
    at = position + 1
    while at <= SIZE:
        counts[at] += 1
        at += at & -at


def count_up_to(counts: i32[...], position: i32) -> i32:
    total = 0
    at = position + 1
    while at > 0:
        total += counts[at]
        at -= at & -at
    return total


def assign(minima: i32[...], position: i32, value: i32):
    node = SIZE + position
    minima[node] = value
    while node > 1:
        node = node >> 1
        minima[node] = min(minima[2 * node], minima[2 * node + 1])


def least_between(minima: i32[...], first: i32, last: i32) -> i32:
    least = SIZE
    left = SIZE + first
    right = SIZE + last + 1
    while left < right:
        if left & 1 == 1:
            least = min(least, minima[left])
            left += 1
        if right & 1 == 1:
            right -= 1
            least = min(least, minima[right])
        left = left >> 1
        right = right >> 1
    return least


def main(n: i32) -> i64:
    random = new_random(1994)
    counts = array(i32, SIZE + 1)
    minima = array(i32, 2 * SIZE)
    total = i64(0)
    for seen in range(n * 40000):
        value = random_below(random, SIZE)
        total += i64(seen - count_up_to(counts, value))
        raise_count(counts, value)
        first = random_below(random, SIZE)
        assign(minima, first, value)
        total += i64(least_between(minima, first, min(first + value // 64, SIZE - 1)))
    return total
