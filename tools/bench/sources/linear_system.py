"""Solves dense linear systems by Gaussian elimination with pivoting. Held out."""

ARGUMENT = 140
SIZE = 200


def pivot_row(matrix: f64[...], width: i32, rows: i32, column: i32) -> i32:
    best = column
    for row in range(column + 1, rows):
        if abs(matrix[row * width + column]) > abs(matrix[best * width + column]):
            best = row
    return best


def eliminate(matrix: f64[...], rows: i32):
    width = rows + 1
    for column in range(rows):
        best = pivot_row(matrix, width, rows, column)
        for j in range(column, width):
            held = matrix[column * width + j]
            matrix[column * width + j] = matrix[best * width + j]
            matrix[best * width + j] = held
        for row in range(column + 1, rows):
            factor = matrix[row * width + column] / matrix[column * width + column]
            for j in range(column, width):
                matrix[row * width + j] -= factor * matrix[column * width + j]


def substitute(matrix: f64[...], rows: i32, solution: f64[...]):
    width = rows + 1
    row = rows - 1
    while row >= 0:
        rest = matrix[row * width + rows]
        for j in range(row + 1, rows):
            rest -= matrix[row * width + j] * solution[j]
        solution[row] = rest / matrix[row * width + row]
        row -= 1


def main(n: i32) -> i64:
    random = new_random(1810)
    matrix = array(f64, SIZE * (SIZE + 1))
    solution = array(f64, SIZE)
    checksum = i64(0)
    for turn in range(n):
        rows = SIZE - turn % 7
        for i in range(rows * (rows + 1)):
            matrix[i] = f64(random_below(random, 2001)) / 1000.0 - 1.0
        eliminate(matrix, rows)
        substitute(matrix, rows, solution)
        for i in range(rows):
            checksum = mix(checksum, i32(sqrt(abs(solution[i])) * 1000.0))
    return checksum
