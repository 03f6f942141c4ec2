"""Iterates the product of a sparse matrix and a vector."""

ARGUMENT = 1000
ROWS = 10000
WIDTH = 24


def multiply(starts: i32[...], columns: i32[...], values: f64[...], x: f64[...], y: f64[...], rows: i32):
    for row in range(rows):
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total


def normalize(y: f64[...], x: f64[...], rows: i32) -> f64:
    squares = 0.0
    for i in range(rows):
        squares += y[i] * y[i]
    norm = sqrt(squares)
    for i in range(rows):
        x[i] = y[i] / norm
    return norm


def main(n: i32) -> i64:
    random = new_random(404)
    starts = array(i32, ROWS + 1)
    columns = array(i32, ROWS * WIDTH)
    values = array(f64, ROWS * WIDTH)
    x = array(f64, ROWS)
    y = array(f64, ROWS)
    for row in range(ROWS):
        starts[row + 1] = starts[row] + WIDTH - row % 4
        x[row] = 1.0
    for k in range(starts[ROWS]):
        columns[k] = random_below(random, ROWS)
        values[k] = f64(random_below(random, 64)) / 16.0
    norm = 0.0
    for turn in range(n):
        multiply(starts, columns, values, x, y, ROWS)
        norm = normalize(y, x, ROWS)
    return i64(norm * 1000000.0)
