"""Encodes random bytes as Base64 in lines, and decodes them again. Held out."""

ARGUMENT = 300
LENGTH = 300000


def letter(digit: i32) -> i32:
    if digit < 26:
        return 65 + digit
    if digit < 52:
        return 71 + digit
    if digit < 62:
        return digit - 4
    return 43 if digit == 62 else 47


def encode(data: u8[...], length: i32, alphabet: u8[...], text: u8[...]) -> i32:
    written = 0
    column = 0
    for i in range(0, length, 3):
        group = (data[i] << 16) | (data[i + 1] << 8) | data[i + 2]
        text[written] = alphabet[group >> 18]
        text[written + 1] = alphabet[(group >> 12) & 63]
        text[written + 2] = alphabet[(group >> 6) & 63]
        text[written + 3] = alphabet[group & 63]
        written += 4
        column += 4
        if column == 76:
            text[written] = 10
            written += 1
            column = 0
    return written


def decode(text: u8[...], length: i32, digits: u8[...], data: u8[...]) -> i32:
    written = 0
    bits = 0
    held = 0
    for i in range(length):
        digit = digits[text[i]]
        if digit < 64:
            bits = ((bits << 6) | digit) & 65535
            held += 6
            if held >= 8:
                held -= 8
                data[written] = (bits >> held) & 255
                written += 1
    return written


def main(n: i32) -> i64:
    random = new_random(64)
    alphabet = array(u8, 64)
    digits = array(u8, 256)
    data = array(u8, LENGTH)
    text = array(u8, 2 * LENGTH)
    for c in range(256):
        digits[c] = 255
    for digit in range(64):
        alphabet[digit] = letter(digit)
        digits[letter(digit)] = digit
    for i in range(LENGTH):
        data[i] = random_below(random, 256)
    checksum = i64(0)
    for turn in range(n):
        data[turn] = turn & 255
        length = encode(data, LENGTH, alphabet, text)
        checksum = mix(checksum, decode(text, length, digits, data) + text[turn * 7] + data[turn * 5])
    return checksum
