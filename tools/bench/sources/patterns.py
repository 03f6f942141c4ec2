"""Matches lines against patterns with `.` and `*` by backtracking. Held out."""

ARGUMENT = 1200
LINES = 400
WIDTH = 48


def fits(wanted: i32, c: i32) -> bool:
    return c != 0 and (wanted == 46 or wanted == c)


def matches_here(pattern: u8[...], p: i32, text: u8[...], at: i32) -> bool:
    if pattern[p] == 0:
        return True
    if pattern[p + 1] == 42:
        return matches_star(pattern, p, text, at)
    return fits(pattern[p], text[at]) and matches_here(pattern, p + 1, text, at + 1)


def matches_star(pattern: u8[...], p: i32, text: u8[...], start: i32) -> bool:
    at = start
    while fits(pattern[p], text[at]):
        at += 1
    found = False
    while at >= start and not found:
        found = matches_here(pattern, p + 2, text, at)
        at -= 1
    return found


def first_match(pattern: u8[...], text: u8[...], start: i32) -> i32:
    at = start
    while text[at] != 0 and not matches_here(pattern, 0, text, at):
        at += 1
    return at - start


def write_pattern(pattern: u8[...], random: i32[...]):
    length = 0
    for atom in range(7):
        pattern[length] = 46 if random_below(random, 6) == 0 else 97 + random_below(random, 4)
        length += 1
        if atom % 3 == 1:
            pattern[length] = 42
            length += 1
    pattern[length] = 0


def main(n: i32) -> i64:
    random = new_random(1998)
    text = array(u8, LINES * WIDTH)
    pattern = array(u8, 16)
    for at in range(LINES * WIDTH):
        text[at] = 0 if at % WIDTH == WIDTH - 1 else 97 + random_below(random, 4)
    checksum = i64(0)
    for turn in range(n):
        write_pattern(pattern, random)
        for line in range(LINES):
            checksum = mix(checksum, first_match(pattern, text, line * WIDTH))
    return checksum
