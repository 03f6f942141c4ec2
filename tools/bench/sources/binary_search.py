"""Searches a sorted array for random keys."""

ARGUMENT = 5000000
LENGTH = 100000


def lower_bound(data: i64[...], length: i64, key: i64) -> i64:
    low = i64(0)
    high = length
    while low < high:
        middle = (low + high) // 2
        if data[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


def main(n: i32) -> i64:
    random = new_random(77)
    data = array(i64, LENGTH)
    for i in range(1, LENGTH):
        data[i] = data[i - 1] + i64(random_below(random, 20))
    total = i64(0)
    for i in range(n):
        total += lower_bound(data, LENGTH, i64(random_below(random, 1000000)))
    return total
