// What the C kernels need, natively and in wasm32 with no C library.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef int32_t i32;
typedef int64_t i64;
typedef double f64;

#define shl(a, n) ((i32)((uint32_t)(a) << (n)))
#define shr(a, n) ((i32)((uint32_t)(a) >> (n)))
#define rotl(a, n) (shl(a, n) | shr(a, 32 - (n)))
#define add32(a, b) ((i32)((uint32_t)(a) + (uint32_t)(b)))
#define mul32(a, b) ((i32)((uint32_t)(a) * (uint32_t)(b)))
#define sqrt __builtin_sqrt
#define array(T, n) ((T *)allocate((size_t)(n) * sizeof(T)))

i64 kernel(i32 n);

#ifdef __wasm__
static inline __attribute__((malloc)) void *allocate(size_t bytes) {
  const size_t page = 65536;
  static size_t next, end;
  bytes = (bytes + 15) & ~(size_t)15;
  if (bytes > end - next) {
    size_t pages = bytes / page + 1;
    next = __builtin_wasm_memory_grow(0, pages) * page;
    end = next + pages * page;
  }
  next += bytes;
  return (void *)(next - bytes);
}
#else
#include <stdio.h>
#include <stdlib.h>

#define allocate(bytes) calloc(bytes, 1)

int main(int count, char **args) {
  return count == 2 && printf("%lld\n", (long long)kernel(atoi(args[1]))) > 0 ? 0 : 2;
}
#endif

static inline i32 min(i32 a, i32 b) { return a < b ? a : b; }
static inline i32 max(i32 a, i32 b) { return a > b ? a : b; }
#define abs(a) _Generic((a), f64: __builtin_fabs, i32: __builtin_abs, i64: __builtin_llabs)(a)
