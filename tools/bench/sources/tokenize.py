"""Splits text into words, numbers and signs, byte by byte."""

ARGUMENT = 60
LENGTH = 1000000


def is_digit(c: i32) -> bool:
    return c >= 48 and c <= 57


def is_letter(c: i32) -> bool:
    return (c >= 97 and c <= 122) or (c >= 65 and c <= 90) or c == 95


def is_space(c: i32) -> bool:
    return c == 32 or c == 10 or c == 9


def fill(text: u8[...], length: i32):
    random = new_random(31)
    at = 0
    while at < length - 12:
        kind = random_below(random, 8)
        for i in range(1 + random_below(random, 8 if kind < 7 else 2)):
            if kind < 4:
                text[at] = 97 + random_below(random, 26)
            elif kind < 7:
                text[at] = 48 + random_below(random, 10)
            else:
                text[at] = 40 + random_below(random, 8)
            at += 1
        text[at] = 32
        at += 1


def scan(text: u8[...], start: i32, length: i32) -> i64:
    total = i64(0)
    at = start
    while at < length:
        c = text[at]
        if is_space(c):
            at += 1
        elif is_digit(c):
            number = 0
            while at < length and is_digit(text[at]):
                number = number * 10 + (text[at] - 48)
                at += 1
            total += i64(number)
        elif is_letter(c):
            h = 0
            while at < length and (is_letter(text[at]) or is_digit(text[at])):
                h = (h * 33 + text[at]) & 1048575
                at += 1
            total += i64(h)
        else:
            total += 1
            at += 1
    return total


def main(n: i32) -> i64:
    text = array(u8, LENGTH)
    fill(text, LENGTH)
    checksum = i64(0)
    for turn in range(n):
        checksum = (checksum * 3 + scan(text, turn, LENGTH)) % 1000000007
    return checksum
