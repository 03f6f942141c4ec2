// Fills sudoku grids, empties most cells, and counts the solutions by backtracking.
// Generated from sources/sudoku.py. Argument: 4000

#include "kernel.h"

static i32 next_random(i32 *state);
static i32 random_below(i32 *state, i32 bound);
static i32 *new_random(i32 seed);
static i32 box_of(i32 cell);
static i32 choices(i32 *used, i32 cell);
static void toggle(i32 *grid, i32 *used, i32 cell, i32 digit);
static i32 count_bits(i32 mask);
static i32 hardest_cell(i32 *grid, i32 *used);
static i32 solve(i32 *grid, i32 *used, i32 wanted);
i64 kernel(i32 n);

static i32 next_random(i32 *state) {
  i32 x = state[0];
  x = x ^ (shl(x, 13));
  x = x ^ (shr(x, 17));
  x = x ^ (shl(x, 5));
  state[0] = x;
  return shr(x, 1);
}

static i32 random_below(i32 *state, i32 bound) {
  return next_random(state) % bound;
}

static i32 *new_random(i32 seed) {
  i32 *state = array(i32, 1);
  state[0] = seed;
  return state;
}

static i32 box_of(i32 cell) {
  return ((cell / 27) * 3) + ((cell % 9) / 3);
}

static i32 choices(i32 *used, i32 cell) {
  return ((used[cell / 9] | used[9 + (cell % 9)]) | used[18 + box_of(cell)]) ^ 511;
}

static void toggle(i32 *grid, i32 *used, i32 cell, i32 digit) {
  grid[cell] = grid[cell] ^ digit;
  used[cell / 9] = used[cell / 9] ^ digit;
  used[9 + (cell % 9)] = used[9 + (cell % 9)] ^ digit;
  used[18 + box_of(cell)] = used[18 + box_of(cell)] ^ digit;
}

static i32 count_bits(i32 mask) {
  i32 rest = mask;
  i32 count = 0;
  while (rest != 0) {
    rest = rest & (rest - 1);
    count = count + 1;
  }
  return count;
}

static i32 hardest_cell(i32 *grid, i32 *used) {
  i32 best = -1;
  i32 fewest = 10;
  i32 cell = 0;
  while ((cell < 81) && (fewest > 1)) {
    if (grid[cell] == 0) {
      i32 count = count_bits(choices(used, cell));
      if (count < fewest) {
        fewest = count;
        best = cell;
      }
    }
    cell = cell + 1;
  }
  return best;
}

static i32 solve(i32 *grid, i32 *used, i32 wanted) {
  i32 cell = hardest_cell(grid, used);
  if (cell < 0) {
    return 1;
  }
  i32 found = 0;
  i32 rest = choices(used, cell);
  while ((rest != 0) && (found < wanted)) {
    i32 digit = rest & (-rest);
    rest = rest ^ digit;
    toggle(grid, used, cell, digit);
    found = found + solve(grid, used, wanted - found);
    toggle(grid, used, cell, digit);
  }
  return found;
}

i64 kernel(i32 n) {
  i32 *random = new_random(81);
  i32 *grid = array(i32, 81);
  i32 *used = array(i32, 27);
  i64 total = ((i64)0);
  for (i32 turn = 0, turn_end = n; turn < turn_end; turn += 1) {
    for (i32 cell = 0, cell_end = 81; cell < cell_end; cell += 1) {
      toggle(grid, used, cell, grid[cell]);
    }
    for (i32 cell = 0, cell_end = 81; cell < cell_end; cell += 1) {
      if (random_below(random, 81) < 28) {
        toggle(grid, used, cell, shl(1, ((((((cell / 9) * 3) + (cell / 27)) + cell) + turn) % 9)));
      }
    }
    total = total + ((i64)solve(grid, used, 20));
  }
  return total;
}
