"""Groups points of six dimensions by k-means."""

ARGUMENT = 300
POINTS = 20000
GROUPS = 12


def distance(points: f64[...], point: i32, centres: f64[...], group: i32, dimensions: i32) -> f64:
    total = 0.0
    for axis in range(dimensions):
        gap = points[point * dimensions + axis] - centres[group * dimensions + axis]
        total += gap * gap
    return total


def nearest(points: f64[...], point: i32, centres: f64[...], dimensions: i32) -> i32:
    best = 0
    least = distance(points, point, centres, 0, dimensions)
    for group in range(1, GROUPS):
        own = distance(points, point, centres, group, dimensions)
        if own < least:
            least = own
            best = group
    return best


def improve(points: f64[...], centres: f64[...], sums: f64[...], sizes: i32[...], dimensions: i32):
    for i in range(GROUPS * dimensions):
        sums[i] = 0.0
    for group in range(GROUPS):
        sizes[group] = 0
    for point in range(POINTS):
        chosen = nearest(points, point, centres, dimensions)
        sizes[chosen] += 1
        for axis in range(dimensions):
            sums[chosen * dimensions + axis] += points[point * dimensions + axis]
    for i in range(GROUPS * dimensions):
        centres[i] = sums[i] / f64(max(sizes[i // dimensions], 1))


def main(n: i32) -> i64:
    random = new_random(1957)
    dimensions = 6 + n % 2
    points = array(f64, POINTS * dimensions)
    centres = array(f64, GROUPS * dimensions)
    sums = array(f64, GROUPS * dimensions)
    sizes = array(i32, GROUPS)
    for i in range(POINTS * dimensions):
        points[i] = f64(random_below(random, 10000)) / 100.0
    for i in range(GROUPS * dimensions):
        centres[i] = points[i]
    checksum = i64(0)
    for turn in range(n):
        improve(points, centres, sums, sizes, dimensions)
        checksum = mix(checksum, sizes[turn % GROUPS])
    return checksum
