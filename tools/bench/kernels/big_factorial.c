// Computes a factorial in base 10^9, and sums its digits.
// Generated from sources/big_factorial.py. Argument: 22000

#include "kernel.h"

static i32 multiply(i32 *limbs, i32 used, i32 factor);
static i32 digit_sum(i32 number);
i64 kernel(i32 n);

static i32 multiply(i32 *limbs, i32 used, i32 factor) {
  i64 carry = ((i64)0);
  for (i32 i = 0, i_end = used; i < i_end; i += 1) {
    i64 product = (((i64)limbs[i]) * ((i64)factor)) + carry;
    limbs[i] = ((i32)(product % 1000000000));
    carry = product / 1000000000;
  }
  if (carry == 0) {
    return used;
  }
  limbs[used] = ((i32)carry);
  return used + 1;
}

static i32 digit_sum(i32 number) {
  if (number < 10) {
    return number;
  }
  return (number % 10) + digit_sum(number / 10);
}

i64 kernel(i32 n) {
  i32 *limbs = array(i32, n);
  limbs[0] = 1;
  i32 used = 1;
  for (i32 factor = 2, factor_end = n + 1; factor < factor_end; factor += 1) {
    used = multiply(limbs, used, factor);
  }
  i64 total = ((i64)0);
  for (i32 i = 0, i_end = used; i < i_end; i += 1) {
    total = total + ((i64)digit_sum(limbs[i]));
  }
  return total;
}
