"""Sorts random integers by quicksort, with insertion sort for short runs."""

ARGUMENT = 3000000


def insertion_sort(data: i32[...], low: i32, high: i32):
    for i in range(low + 1, high + 1):
        value = data[i]
        j = i - 1
        while j >= low and data[j] > value:
            data[j + 1] = data[j]
            j -= 1
        data[j + 1] = value


def sort(data: i32[...], low: i32, high: i32):
    if high - low < 12:
        insertion_sort(data, low, high)
    else:
        pivot = data[(low + high) // 2]
        i = low
        j = high
        while i <= j:
            while data[i] < pivot:
                i += 1
            while data[j] > pivot:
                j -= 1
            if i <= j:
                swap(data, i, j)
                i += 1
                j -= 1
        sort(data, low, j)
        sort(data, i, high)


def main(n: i32) -> i64:
    random = new_random(12345)
    data = array(i32, n)
    for i in range(n):
        data[i] = next_random(random)
    sort(data, 0, n - 1)
    checksum = i64(0)
    for i in range(n):
        checksum = mix(checksum, data[i])
    return checksum
