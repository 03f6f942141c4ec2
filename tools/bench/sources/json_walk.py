"""Writes a nested JSON document, then checks and sums it by recursive descent."""

ARGUMENT = 600
CAPACITY = 2000000


def emit(text: u8[...], cursor: i32[...], c: i32):
    text[cursor[0]] = c
    cursor[0] += 1


def write_number(text: u8[...], cursor: i32[...], number: i32):
    if number >= 10:
        write_number(text, cursor, number // 10)
    emit(text, cursor, 48 + number % 10)


def write_string(text: u8[...], cursor: i32[...], random: i32[...]):
    emit(text, cursor, 34)
    for i in range(2 + random_below(random, 10)):
        if random_below(random, 30) == 0:
            emit(text, cursor, 92)
        emit(text, cursor, 97 + random_below(random, 26))
    emit(text, cursor, 34)


def write_value(text: u8[...], cursor: i32[...], random: i32[...], depth: i32):
    kind = random_below(random, 2) + (2 if depth > 4 or (depth > 0 and random_below(random, 2) == 0) else 0)
    if kind == 0:
        write_number(text, cursor, random_below(random, 1000000))
    elif kind == 1:
        write_string(text, cursor, random)
    else:
        emit(text, cursor, 91 if kind == 2 else 123)
        for i in range(2 + random_below(random, 6)):
            if i > 0:
                emit(text, cursor, 44)
                emit(text, cursor, 32)
            if kind == 3:
                write_string(text, cursor, random)
                emit(text, cursor, 58)
            write_value(text, cursor, random, depth - 1)
        emit(text, cursor, 93 if kind == 2 else 125)


def peek(text: u8[...], cursor: i32[...]) -> i32:
    while text[cursor[0]] == 32 or text[cursor[0]] == 10:
        cursor[0] += 1
    return text[cursor[0]]


def accept(text: u8[...], cursor: i32[...], c: i32) -> bool:
    if peek(text, cursor) != c:
        return False
    cursor[0] += 1
    return True


def read_number(text: u8[...], cursor: i32[...]) -> i64:
    at = cursor[0]
    number = i64(0)
    while text[at] >= 48 and text[at] <= 57:
        number = number * 10 + i64(text[at] - 48)
        at += 1
    cursor[0] = at
    return number


def read_string(text: u8[...], cursor: i32[...]) -> i64:
    at = cursor[0]
    length = i64(0)
    while text[at] != 34:
        at += 2 if text[at] == 92 else 1
        length += 1
    cursor[0] = at + 1
    return length


def read_items(text: u8[...], cursor: i32[...], closing: i32) -> i64:
    total = i64(0)
    more = True
    while more:
        total += read_value(text, cursor)
        if closing == 125 and accept(text, cursor, 58):
            total += read_value(text, cursor)
        more = accept(text, cursor, 44)
    return total if accept(text, cursor, closing) else -1


def read_value(text: u8[...], cursor: i32[...]) -> i64:
    if accept(text, cursor, 34):
        return read_string(text, cursor)
    if accept(text, cursor, 91):
        return read_items(text, cursor, 93)
    if accept(text, cursor, 123):
        return read_items(text, cursor, 125)
    return read_number(text, cursor)


def main(n: i32) -> i64:
    text = array(u8, CAPACITY)
    cursor = array(i32, 1)
    write_value(text, cursor, new_random(4), 8)
    total = i64(cursor[0])
    for turn in range(n):
        cursor[0] = 0
        total += read_value(text, cursor)
    return total
