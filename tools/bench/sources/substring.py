"""Counts matches of patterns by the methods of Knuth, Morris and Pratt, and of Horspool."""

ARGUMENT = 40
LENGTH = 1000000


def extend(pattern: u8[...], fallback: i32[...], matched: i32, c: i32) -> i32:
    length = matched
    while length > 0 and pattern[length] != c:
        length = fallback[length - 1]
    return length + 1 if pattern[length] == c else length


def count_forward(text: u8[...], n: i32, pattern: u8[...], m: i32, fallback: i32[...]) -> i32:
    fallback[0] = 0
    for i in range(1, m):
        fallback[i] = extend(pattern, fallback, fallback[i - 1], pattern[i])
    count = 0
    matched = 0
    for i in range(n):
        matched = extend(pattern, fallback, matched, text[i])
        if matched == m:
            count += 1
            matched = fallback[m - 1]
    return count


def count_skipping(text: u8[...], n: i32, pattern: u8[...], m: i32, skips: i32[...]) -> i32:
    for c in range(256):
        skips[c] = m
    for i in range(m - 1):
        skips[pattern[i]] = m - 1 - i
    count = 0
    at = 0
    while at + m <= n:
        i = m - 1
        while i >= 0 and text[at + i] == pattern[i]:
            i -= 1
        if i < 0:
            count += 1
        at += skips[text[at + m - 1]]
    return count


def main(n: i32) -> i64:
    random = new_random(6)
    text = array(u8, LENGTH)
    pattern = array(u8, 16)
    table = array(i32, 256)
    for i in range(LENGTH):
        text[i] = 97 + random_below(random, 8)
    checksum = i64(0)
    for turn in range(n):
        m = 3 + turn % 8
        for i in range(m):
            pattern[i] = text[turn * 1000 + i]
        checksum = mix(checksum, count_forward(text, LENGTH, pattern, m, table))
        checksum = mix(checksum, count_skipping(text, LENGTH, pattern, m, table))
    return checksum
