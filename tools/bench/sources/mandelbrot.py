"""Counts the iterations of the Mandelbrot set over a square grid."""

ARGUMENT = 1200


def escape_time(cr: f64, ci: f64, limit: i32) -> i32:
    zr = 0.0
    zi = 0.0
    count = 0
    while count < limit and zr * zr + zi * zi <= 4.0:
        real = zr * zr - zi * zi + cr
        zi = 2.0 * zr * zi + ci
        zr = real
        count += 1
    return count


def main(n: i32) -> i64:
    total = i64(0)
    for y in range(n):
        for x in range(n):
            total += i64(escape_time(3.0 * f64(x) / f64(n) - 2.0, 3.0 * f64(y) / f64(n) - 1.5, 200))
    return total
