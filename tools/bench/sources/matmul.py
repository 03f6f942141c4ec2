"""Multiplies dense matrices, once row by row and once by dot products."""

ARGUMENT = 12
SIZE = 250


def at(row: i32, column: i32, n: i32) -> i32:
    return row * n + column


def by_rows(a: f64[...], b: f64[...], c: f64[...], n: i32):
    for i in range(n):
        for k in range(n):
            factor = a[at(i, k, n)]
            for j in range(n):
                c[at(i, j, n)] += factor * b[at(k, j, n)]


def by_dots(a: f64[...], b: f64[...], c: f64[...], n: i32):
    for i in range(n):
        for j in range(n):
            total = 0.0
            for k in range(n):
                total += a[at(i, k, n)] * b[at(k, j, n)]
            c[at(i, j, n)] = total


def main(n: i32) -> i64:
    random = new_random(7)
    size = SIZE + n % 2
    a = array(f64, size * size)
    b = array(f64, size * size)
    c = array(f64, size * size)
    for i in range(size * size):
        a[i] = f64(random_below(random, 100)) / 8.0
        b[i] = f64(random_below(random, 100)) / 8.0
    checksum = i64(0)
    for turn in range(n):
        by_dots(a, b, c, size)
        by_rows(b, a, c, size)
        a[turn] = 1.0
        for i in range(size):
            checksum = mix(checksum, i32(c[at(i, i, size)]))
    return checksum
