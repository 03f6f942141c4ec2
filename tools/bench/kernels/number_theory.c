// Tests numbers for primality by modular powers, and sums greatest common divisors and Collatz lengths. Held out.
// Generated from sources/number_theory.py. Argument: 600000

#include "kernel.h"

static i64 mix(i64 checksum, i32 value);
static i64 power(i64 base, i64 exponent, i64 modulus);
static i32 common_divisor(i32 a, i32 b);
static i32 collatz_length(i32 start);
i64 kernel(i32 n);

static i64 mix(i64 checksum, i32 value) {
  return ((checksum * 31) + ((i64)value)) % 1000000007;
}

static i64 power(i64 base, i64 exponent, i64 modulus) {
  i64 result = ((i64)1);
  i64 square = base % modulus;
  i64 rest = exponent;
  while (rest > 0) {
    if ((rest % 2) == 1) {
      result = (result * square) % modulus;
    }
    square = (square * square) % modulus;
    rest = rest / 2;
  }
  return result;
}

static i32 common_divisor(i32 a, i32 b) {
  if (b == 0) {
    return a;
  }
  return common_divisor(b, a % b);
}

static i32 collatz_length(i32 start) {
  i64 value = ((i64)start);
  i32 steps = 0;
  while (value != 1) {
    value = ((value % 2) == 0) ? (value / 2) : ((3 * value) + 1);
    steps = steps + 1;
  }
  return steps;
}

i64 kernel(i32 n) {
  i64 checksum = ((i64)0);
  for (i32 k = 1, k_end = n; k < k_end; k += 1) {
    i64 odd = ((i64)((2 * k) + 1));
    if ((power(((i64)2), odd - 1, odd) == 1) && (power(((i64)3), odd - 1, odd) == 1)) {
      checksum = mix(checksum, k);
    }
    checksum = mix(checksum, common_divisor((k * 7) + 3, n) + collatz_length(k));
  }
  return checksum;
}
