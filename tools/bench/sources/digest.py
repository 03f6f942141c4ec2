"""Runs the compression function of SHA-256, with round constants of its own."""

ARGUMENT = 1200000


def spread(x: i32, a: i32, b: i32, c: i32) -> i32:
    return rotl(x, 32 - a) ^ rotl(x, 32 - b) ^ rotl(x, 32 - c)


def stir(x: i32, a: i32, b: i32, c: i32) -> i32:
    return rotl(x, 32 - a) ^ rotl(x, 32 - b) ^ (x >> c)


def compress(state: i32[...], w: i32[...], k: i32[...]):
    for i in range(16, 64):
        w[i] = add32(add32(w[i - 16], stir(w[i - 15], 7, 18, 3)), add32(w[i - 7], stir(w[i - 2], 17, 19, 10)))
    a = state[0]
    b = state[1]
    c = state[2]
    d = state[3]
    e = state[4]
    f = state[5]
    g = state[6]
    h = state[7]
    for i in range(64):
        first = add32(add32(add32(h, add32(k[i], w[i])), (e & f) ^ ((e ^ -1) & g)), spread(e, 6, 11, 25))
        second = add32(spread(a, 2, 13, 22), (a & b) ^ (a & c) ^ (b & c))
        h = g
        g = f
        f = e
        e = add32(d, first)
        d = c
        c = b
        b = a
        a = add32(first, second)
    state[0] = add32(state[0], a)
    state[1] = add32(state[1], b)
    state[2] = add32(state[2], c)
    state[3] = add32(state[3], d)
    state[4] = add32(state[4], e)
    state[5] = add32(state[5], f)
    state[6] = add32(state[6], g)
    state[7] = add32(state[7], h)


def main(n: i32) -> i64:
    random = new_random(256)
    state = array(i32, 8)
    w = array(i32, 64)
    k = array(i32, 64)
    for i in range(64):
        k[i] = next_random(random)
    for block in range(n):
        for i in range(16):
            w[i] = block + i
        compress(state, w, k)
    checksum = i64(0)
    for i in range(8):
        checksum = mix(checksum, state[i] >> 1)
    return checksum
