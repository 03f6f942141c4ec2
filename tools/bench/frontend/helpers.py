"""Functions that any kernel may call."""


def next_random(state: i32[...]) -> i32:
    x = state[0]
    x = x ^ (x << 13)
    x = x ^ (x >> 17)
    x = x ^ (x << 5)
    state[0] = x
    return x >> 1


def random_below(state: i32[...], bound: i32) -> i32:
    return next_random(state) % bound


def new_random(seed: i32) -> i32[...]:
    state = array(i32, 1)
    state[0] = seed
    return state


def mix(checksum: i64, value: i32) -> i64:
    return (checksum * 31 + i64(value)) % 1000000007


def swap(data: i32[...], i: i32, j: i32):
    held = data[i]
    data[i] = data[j]
    data[j] = held
