// Counts the ways to place queens on a board, by backtracking.
// Generated from sources/queens.py. Argument: 12

#include "kernel.h"

static bool is_free(u8 *columns, u8 *rising, u8 *falling, i32 n, i32 row, i32 column);
static void mark(u8 *columns, u8 *rising, u8 *falling, i32 n, i32 row, i32 column, i32 taken);
static i32 place(u8 *columns, u8 *rising, u8 *falling, i32 n, i32 row);
i64 kernel(i32 n);

static bool is_free(u8 *columns, u8 *rising, u8 *falling, i32 n, i32 row, i32 column) {
  return (columns[column] == 0) && (rising[row + column] == 0) && (falling[(row - column) + n] == 0);
}

static void mark(u8 *columns, u8 *rising, u8 *falling, i32 n, i32 row, i32 column, i32 taken) {
  columns[column] = taken;
  rising[row + column] = taken;
  falling[(row - column) + n] = taken;
}

static i32 place(u8 *columns, u8 *rising, u8 *falling, i32 n, i32 row) {
  if (row == n) {
    return 1;
  }
  i32 count = 0;
  for (i32 column = 0, column_end = n; column < column_end; column += 1) {
    if (is_free(columns, rising, falling, n, row, column)) {
      mark(columns, rising, falling, n, row, column, 1);
      count = count + place(columns, rising, falling, n, row + 1);
      mark(columns, rising, falling, n, row, column, 0);
    }
  }
  return count;
}

i64 kernel(i32 n) {
  i64 total = ((i64)0);
  for (i32 turn = 0, turn_end = 4; turn < turn_end; turn += 1) {
    total = total + ((i64)place(array(u8, n), array(u8, 2 * n), array(u8, 2 * n), n, 0));
  }
  return total;
}
