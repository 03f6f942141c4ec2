/* The native library that C and LuaJIT call. */
#include <stdint.h>
#include <stdlib.h>

int64_t add(int64_t a, int64_t b) { return a + b; }

int64_t *create(int64_t amount) {
    int64_t *offset = malloc(sizeof *offset);
    *offset = amount;
    return offset;
}

int64_t apply(const int64_t *offset, int64_t value) { return value + *offset; }

void destroy(int64_t *offset) { free(offset); }
