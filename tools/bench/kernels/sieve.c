// Counts primes by the sieve of Eratosthenes, several times.
// Generated from sources/sieve.py. Argument: 100

#include "kernel.h"

static i64 mix(i64 checksum, i32 value);
static i32 count_primes(u8 *composite, i32 limit);
i64 kernel(i32 n);

static i64 mix(i64 checksum, i32 value) {
  return ((checksum * 31) + ((i64)value)) % 1000000007;
}

static i32 count_primes(u8 *composite, i32 limit) {
  for (i32 i = 0, i_end = limit; i < i_end; i += 1) {
    composite[i] = 0;
  }
  i32 p = 2;
  while ((p * p) < limit) {
    if (composite[p] == 0) {
      for (i32 multiple = p * p, multiple_end = limit; multiple < multiple_end; multiple += p) {
        composite[multiple] = 1;
      }
    }
    p = p + 1;
  }
  i32 count = 0;
  for (i32 i = 2, i_end = limit; i < i_end; i += 1) {
    if (composite[i] == 0) {
      count = count + 1;
    }
  }
  return count;
}

i64 kernel(i32 n) {
  u8 *composite = array(u8, 1000000);
  i64 checksum = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    checksum = mix(checksum, count_primes(composite, 1000000 - (turn * 100)));
  }
  return checksum;
}
