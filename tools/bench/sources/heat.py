"""Spreads heat over a plate with a five-point stencil."""

ARGUMENT = 4000
SIDE = 200


def relax(old: f64[...], new: f64[...], side: i32):
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            at = y * side + x
            new[at] = 0.25 * (old[at - 1] + old[at + 1] + old[at - side] + old[at + side])


def main(n: i32) -> i64:
    side = SIDE + n % 2
    even = array(f64, side * side)
    odd = array(f64, side * side)
    for i in range(side * side):
        even[i] = 100.0 if i < side else 1.0
        odd[i] = even[i]
    for turn in range(n):
        relax(even, odd, side)
        relax(odd, even, side)
    total = 0.0
    for i in range(side * side):
        total += even[i]
    return i64(total * 1000.0)
