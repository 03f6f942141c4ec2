"""Computes a Fibonacci number by double recursion."""

ARGUMENT = 39


def fib(n: i32) -> i64:
    if n < 2:
        return i64(n)
    return fib(n - 1) + fib(n - 2)


def main(n: i32) -> i64:
    return fib(n)
