"""Sorts random integers by bottom-up merge sort."""

ARGUMENT = 3000000


def merge(source: i32[...], target: i32[...], low: i32, middle: i32, high: i32):
    i = low
    j = middle
    k = low
    while i < middle and j < high:
        if source[i] <= source[j]:
            target[k] = source[i]
            i += 1
        else:
            target[k] = source[j]
            j += 1
        k += 1
    while i < middle:
        target[k] = source[i]
        i += 1
        k += 1
    while j < high:
        target[k] = source[j]
        j += 1
        k += 1


def merge_all(source: i32[...], target: i32[...], n: i32, width: i32):
    for low in range(0, n, 2 * width):
        merge(source, target, low, min(low + width, n), min(low + 2 * width, n))


def main(n: i32) -> i64:
    random = new_random(8)
    data = array(i32, n)
    spare = array(i32, n)
    for i in range(n):
        data[i] = next_random(random)
    width = 1
    while width < n:
        merge_all(data, spare, n, width)
        merge_all(spare, data, n, 2 * width)
        width *= 4
    checksum = i64(0)
    for i in range(n):
        checksum = mix(checksum, data[i])
    return checksum
