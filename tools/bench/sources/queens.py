"""Counts the ways to place queens on a board, by backtracking."""

ARGUMENT = 12


def is_free(columns: u8[...], rising: u8[...], falling: u8[...], n: i32, row: i32, column: i32) -> bool:
    return columns[column] == 0 and rising[row + column] == 0 and falling[row - column + n] == 0


def mark(columns: u8[...], rising: u8[...], falling: u8[...], n: i32, row: i32, column: i32, taken: i32):
    columns[column] = taken
    rising[row + column] = taken
    falling[row - column + n] = taken


def place(columns: u8[...], rising: u8[...], falling: u8[...], n: i32, row: i32) -> i32:
    if row == n:
        return 1
    count = 0
    for column in range(n):
        if is_free(columns, rising, falling, n, row, column):
            mark(columns, rising, falling, n, row, column, 1)
            count += place(columns, rising, falling, n, row + 1)
            mark(columns, rising, falling, n, row, column, 0)
    return count


def main(n: i32) -> i64:
    total = i64(0)
    for turn in range(4):
        total += i64(place(array(u8, n), array(u8, 2 * n), array(u8, 2 * n), n, 0))
    return total
