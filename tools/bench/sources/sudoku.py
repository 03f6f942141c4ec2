"""Fills sudoku grids, empties most cells, and counts the solutions by backtracking."""

ARGUMENT = 4000


def box_of(cell: i32) -> i32:
    return cell // 27 * 3 + cell % 9 // 3


def choices(used: i32[...], cell: i32) -> i32:
    return (used[cell // 9] | used[9 + cell % 9] | used[18 + box_of(cell)]) ^ 511


def toggle(grid: i32[...], used: i32[...], cell: i32, digit: i32):
    grid[cell] = grid[cell] ^ digit
    used[cell // 9] = used[cell // 9] ^ digit
    used[9 + cell % 9] = used[9 + cell % 9] ^ digit
    used[18 + box_of(cell)] = used[18 + box_of(cell)] ^ digit


def count_bits(mask: i32) -> i32:
    rest = mask
    count = 0
    while rest != 0:
        rest = rest & (rest - 1)
        count += 1
    return count


def hardest_cell(grid: i32[...], used: i32[...]) -> i32:
    best = -1
    fewest = 10
    cell = 0
    while cell < 81 and fewest > 1:
        if grid[cell] == 0:
            count = count_bits(choices(used, cell))
            if count < fewest:
                fewest = count
                best = cell
        cell += 1
    return best


def solve(grid: i32[...], used: i32[...], wanted: i32) -> i32:
    cell = hardest_cell(grid, used)
    if cell < 0:
        return 1
    found = 0
    rest = choices(used, cell)
    while rest != 0 and found < wanted:
        digit = rest & -rest
        rest = rest ^ digit
        toggle(grid, used, cell, digit)
        found += solve(grid, used, wanted - found)
        toggle(grid, used, cell, digit)
    return found


def main(n: i32) -> i64:
    random = new_random(81)
    grid = array(i32, 81)
    used = array(i32, 27)
    total = i64(0)
    for turn in range(n):
        for cell in range(81):
            toggle(grid, used, cell, grid[cell])
        for cell in range(81):
            if random_below(random, 81) < 28:
                toggle(grid, used, cell, 1 << ((cell // 9 * 3 + cell // 27 + cell + turn) % 9))
        total += i64(solve(grid, used, 20))
    return total
