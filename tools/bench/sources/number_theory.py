"""Tests numbers for primality by modular powers, and sums greatest common divisors and Collatz lengths. Held out."""

ARGUMENT = 600000


def power(base: i64, exponent: i64, modulus: i64) -> i64:
    result = i64(1)
    square = base % modulus
    rest = exponent
    while rest > 0:
        if rest % 2 == 1:
            result = result * square % modulus
        square = square * square % modulus
        rest = rest // 2
    return result


def common_divisor(a: i32, b: i32) -> i32:
    if b == 0:
        return a
    return common_divisor(b, a % b)


def collatz_length(start: i32) -> i32:
    value = i64(start)
    steps = 0
    while value != 1:
        value = value // 2 if value % 2 == 0 else 3 * value + 1
        steps += 1
    return steps


def main(n: i32) -> i64:
    checksum = i64(0)
    for k in range(1, n):
        odd = i64(2 * k + 1)
        if power(i64(2), odd - 1, odd) == 1 and power(i64(3), odd - 1, odd) == 1:
            checksum = mix(checksum, k)
        checksum = mix(checksum, common_divisor(k * 7 + 3, n) + collatz_length(k))
    return checksum
