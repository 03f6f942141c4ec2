"""Sorts random floats by heapsort. Held out."""

ARGUMENT = 24
LENGTH = 100000


def sift_down(heap: f64[...], start: i32, count: i32):
    moved = heap[start]
    hole = start
    child = 2 * hole + 1
    while child < count:
        if child + 1 < count and heap[child + 1] > heap[child]:
            child += 1
        if heap[child] > moved:
            heap[hole] = heap[child]
            hole = child
            child = 2 * hole + 1
        else:
            child = count
    heap[hole] = moved


def sort(heap: f64[...], count: i32):
    for i in range(count // 2):
        sift_down(heap, count // 2 - 1 - i, count)
    last = count - 1
    while last > 0:
        greatest = heap[0]
        heap[0] = heap[last]
        heap[last] = greatest
        sift_down(heap, 0, last)
        last -= 1


def main(n: i32) -> i64:
    random = new_random(1964)
    heap = array(f64, LENGTH)
    checksum = i64(0)
    for turn in range(n):
        for i in range(LENGTH):
            heap[i] = f64(next_random(random)) / 7.0
        sort(heap, LENGTH)
        for i in range(0, LENGTH, 97):
            checksum = mix(checksum, i32(heap[i]))
    return checksum
