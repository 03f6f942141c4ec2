"""Computes the CRC-32 and Adler-32 of random bytes, block by block. Held out."""

ARGUMENT = 60
LENGTH = 500000
BLOCK = 5000


def make_table(table: i32[...]):
    for byte in range(256):
        remainder = byte
        for turn in range(8):
            remainder = (remainder >> 1) ^ (-306674912 if remainder & 1 == 1 else 0)
        table[byte] = remainder


def crc(table: i32[...], data: u8[...], start: i32, length: i32) -> i32:
    state = -1
    for i in range(start, start + length):
        state = table[(state ^ data[i]) & 255] ^ (state >> 8)
    return state ^ -1


def adler(data: u8[...], start: i32, length: i32) -> i32:
    low = 1
    high = 0
    for i in range(start, start + length):
        low += data[i]
        if low >= 65521:
            low -= 65521
        high = (high + low) % 65521
    return (high << 16) | low


def main(n: i32) -> i64:
    random = new_random(32)
    table = array(i32, 256)
    data = array(u8, LENGTH)
    make_table(table)
    for i in range(LENGTH):
        data[i] = random_below(random, 256)
    checksum = i64(0)
    for turn in range(n):
        data[random_below(random, LENGTH)] = turn & 255
        for start in range(0, LENGTH, BLOCK):
            checksum = mix(checksum, (crc(table, data, start, BLOCK) ^ adler(data, start, BLOCK)) >> 1)
    return checksum
