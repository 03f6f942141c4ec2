"""Flips the prefixes of every permutation until its first element is zero."""

ARGUMENT = 10


def count_flips(order: i32[...], work: i32[...], n: i32) -> i32:
    for i in range(n):
        work[i] = order[i]
    flips = 0
    while work[0] != 0:
        low = 0
        high = work[0]
        while low < high:
            swap(work, low, high)
            low += 1
            high -= 1
        flips += 1
    return flips


def main(n: i32) -> i64:
    order = array(i32, n)
    work = array(i32, n)
    turns = array(i32, n)
    for i in range(n):
        order[i] = i
    total = i64(0)
    most = 0
    level = 1
    while level < n:
        if turns[level] < level:
            swap(order, 0 if level % 2 == 0 else turns[level], level)
            flips = count_flips(order, work, n)
            total += i64(flips)
            most = max(most, flips)
            turns[level] += 1
            level = 1
        else:
            turns[level] = 0
            level += 1
    return total * 100 + i64(most)
