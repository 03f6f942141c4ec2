"""Finds the edit distance of two strings by dynamic programming."""

ARGUMENT = 12000


def least(a: i32, b: i32) -> i32:
    return a if a < b else b


def distance(a: u8[...], b: u8[...], n: i32) -> i32:
    row = array(i32, n + 1)
    for j in range(n + 1):
        row[j] = j
    for i in range(1, n + 1):
        diagonal = row[0]
        row[0] = i
        for j in range(1, n + 1):
            above = row[j]
            cost = 0 if a[i - 1] == b[j - 1] else 1
            row[j] = least(least(above + 1, row[j - 1] + 1), diagonal + cost)
            diagonal = above
    return row[n]


def main(n: i32) -> i64:
    random = new_random(5)
    a = array(u8, n)
    b = array(u8, n)
    for i in range(n):
        a[i] = 97 + random_below(random, 4)
        b[i] = 97 + random_below(random, 4)
    return i64(distance(a, b, n))
