// Computes a Fibonacci number by double recursion.
// Generated from sources/fib.py. Argument: 39

#include "kernel.h"

static i64 fib(i32 n);
i64 kernel(i32 n);

static i64 fib(i32 n) {
  if (n < 2) {
    return ((i64)n);
  }
  return fib(n - 1) + fib(n - 2);
}

i64 kernel(i32 n) {
  return fib(n);
}
