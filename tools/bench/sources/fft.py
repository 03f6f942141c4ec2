"""Transforms a signal back and forth by the radix-2 fast Fourier transform."""

ARGUMENT = 1000
POINTS = 4096


def exchange(data: f64[...], i: i32, j: i32):
    held = data[i]
    data[i] = data[j]
    data[j] = held


def reorder(re: f64[...], im: f64[...], n: i32):
    j = 0
    for i in range(1, n):
        step = n >> 1
        while (j & step) != 0:
            j = j ^ step
            step = step >> 1
        j = j ^ step
        if i < j:
            exchange(re, i, j)
            exchange(im, i, j)


def transform(re: f64[...], im: f64[...], n: i32, sign: f64):
    reorder(re, im, n)
    cosine = -1.0
    sine = 0.0
    half = 1
    while half < n:
        for start in range(0, n, 2 * half):
            wr = 1.0
            wi = 0.0
            for low in range(start, start + half):
                high = low + half
                tr = re[high] * wr - im[high] * wi
                ti = re[high] * wi + im[high] * wr
                re[high] = re[low] - tr
                im[high] = im[low] - ti
                re[low] += tr
                im[low] += ti
                turned = wr * cosine - wi * sine
                wi = wr * sine + wi * cosine
                wr = turned
        sine = sign * sqrt((1.0 - cosine) / 2.0)
        cosine = sqrt((1.0 + cosine) / 2.0)
        half *= 2


def main(n: i32) -> i64:
    random = new_random(21)
    re = array(f64, POINTS)
    im = array(f64, POINTS)
    for i in range(POINTS):
        re[i] = f64(random_below(random, 1000))
    for turn in range(n):
        transform(re, im, POINTS, -1.0)
        transform(re, im, POINTS, 1.0)
        for i in range(POINTS):
            re[i] /= f64(POINTS)
            im[i] /= f64(POINTS)
    checksum = i64(0)
    for i in range(POINTS):
        checksum = mix(checksum, i32(abs(re[i]) * 1000.0))
    return checksum
