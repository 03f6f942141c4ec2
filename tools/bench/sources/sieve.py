"""Counts primes by the sieve of Eratosthenes, several times."""

ARGUMENT = 100
LIMIT = 1000000


def count_primes(composite: u8[...], limit: i32) -> i32:
    for i in range(limit):
        composite[i] = 0
    p = 2
    while p * p < limit:
        if composite[p] == 0:
            for multiple in range(p * p, limit, p):
                composite[multiple] = 1
        p += 1
    count = 0
    for i in range(2, limit):
        if composite[i] == 0:
            count += 1
    return count


def main(n: i32) -> i64:
    composite = array(u8, LIMIT)
    checksum = i64(0)
    for turn in range(n):
        checksum = mix(checksum, count_primes(composite, LIMIT - turn * 100))
    return checksum
