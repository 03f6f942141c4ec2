"""Counts and looks up random keys in a hash table with linear probing."""

ARGUMENT = 12000000
SLOTS = 131072


def hash_of(key: i32) -> i32:
    h = mul32(key ^ (key >> 16), 73244475)
    return h ^ (h >> 15)


def find_slot(keys: i32[...], mask: i32, key: i32) -> i32:
    slot = hash_of(key) & mask
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & mask
    return slot


def main(n: i32) -> i64:
    random = new_random(2024)
    keys = array(i32, SLOTS)
    counts = array(i32, SLOTS)
    for i in range(n):
        key = random_below(random, 80000) + 1
        slot = find_slot(keys, SLOTS - 1, key)
        keys[slot] = key
        counts[slot] += 1
    total = i64(0)
    for i in range(n):
        total += i64(counts[find_slot(keys, SLOTS - 1, random_below(random, 160000) + 1)])
    return total
