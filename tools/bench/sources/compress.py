"""Compresses text by matching earlier runs, expands it again, and takes its CRC."""

ARGUMENT = 25
LENGTH = 500000
WINDOW = 32768


def write_text(text: u8[...], length: i32):
    random = new_random(9)
    at = 0
    while at < length:
        word = random_below(random, 1 + random_below(random, 2000))
        for i in range(min(3 + word % 7, length - at)):
            text[at] = 32 if i == 0 else 97 + (word * (i + 3) + word // 26) % 26
            at += 1


def hash_at(text: u8[...], at: i32) -> i32:
    return mul32(text[at] | (text[at + 1] << 8) | (text[at + 2] << 16) | (text[at + 3] << 24), 506832829) >> 18


def common_length(text: u8[...], earlier: i32, at: i32, most: i32) -> i32:
    length = 0
    while length < most and text[earlier + length] == text[at + length]:
        length += 1
    return length


def pack(text: u8[...], length: i32, packed: u8[...], latest: i32[...]) -> i32:
    for i in range(16384):
        latest[i] = -WINDOW
    at = 0
    size = 0
    while at < length:
        run = 0
        earlier = 0
        if at + 4 <= length:
            slot = hash_at(text, at)
            earlier = latest[slot]
            latest[slot] = at
            if at - earlier < WINDOW:
                run = common_length(text, earlier, at, min(127, length - at))
        if run >= 4:
            packed[size] = 128 + run
            packed[size + 1] = (at - earlier) & 255
            packed[size + 2] = (at - earlier) >> 8
            size += 3
            at += run
        else:
            packed[size] = text[at]
            size += 1
            at += 1
    return size


def unpack(packed: u8[...], size: i32, text: u8[...]) -> i32:
    at = 0
    read = 0
    while read < size:
        code = packed[read]
        if code < 128:
            text[at] = code
            at += 1
            read += 1
        else:
            back = packed[read + 1] | (packed[read + 2] << 8)
            for i in range(code - 128):
                text[at + i] = text[at + i - back]
            at += code - 128
            read += 3
    return at


def crc(table: i32[...], text: u8[...], length: i32) -> i32:
    state = -1
    for i in range(length):
        state = table[(state ^ text[i]) & 255] ^ (state >> 8)
    return state >> 1


def main(n: i32) -> i64:
    table = array(i32, 256)
    for byte in range(256):
        entry = byte
        for turn in range(8):
            entry = (entry >> 1) ^ (-306674912 if (entry & 1) != 0 else 0)
        table[byte] = entry
    text = array(u8, LENGTH)
    packed = array(u8, LENGTH)
    copy = array(u8, LENGTH)
    latest = array(i32, 16384)
    write_text(text, LENGTH)
    checksum = i64(0)
    for turn in range(n):
        size = pack(text, LENGTH - turn, packed, latest)
        checksum = mix(mix(checksum, size), crc(table, copy, unpack(packed, size, copy)))
    return checksum
