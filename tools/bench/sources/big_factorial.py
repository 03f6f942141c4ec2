"""Computes a factorial in base 10^9, and sums its digits."""

ARGUMENT = 22000
BASE = 1000000000


def multiply(limbs: i32[...], used: i32, factor: i32) -> i32:
    carry = i64(0)
    for i in range(used):
        product = i64(limbs[i]) * i64(factor) + carry
        limbs[i] = i32(product % BASE)
        carry = product // BASE
    if carry == 0:
        return used
    limbs[used] = i32(carry)
    return used + 1


def digit_sum(number: i32) -> i32:
    if number < 10:
        return number
    return number % 10 + digit_sum(number // 10)


def main(n: i32) -> i64:
    limbs = array(i32, n)
    limbs[0] = 1
    used = 1
    for factor in range(2, n + 1):
        used = multiply(limbs, used, factor)
    total = i64(0)
    for i in range(used):
        total += i64(digit_sum(limbs[i]))
    return total
