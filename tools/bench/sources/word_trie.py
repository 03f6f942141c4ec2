"""Counts the words of a text in a trie, then walks it. Held out."""

ARGUMENT = 45
LENGTH = 1000000
NODES = 200000


def write_text(text: u8[...], random: i32[...]):
    vocabulary = new_random(1)
    at = 0
    while at < LENGTH - 16:
        vocabulary[0] = 1 + random_below(random, 1 + random_below(random, 9000)) * 7919
        for i in range(2 + random_below(vocabulary, 8)):
            text[at] = 97 + random_below(vocabulary, 26)
            at += 1
        text[at] = 32
        at += 1


def count_words(text: u8[...], children: i32[...], counts: i32[...], known: i32) -> i32:
    used = known
    node = 0
    for at in range(LENGTH):
        c = text[at]
        if c >= 97:
            slot = node * 26 + c - 97
            if children[slot] == 0:
                children[slot] = used
                used += 1
            node = children[slot]
        else:
            counts[node] += 1
            node = 0
    return used


def weigh(children: i32[...], counts: i32[...], node: i32, depth: i32) -> i64:
    total = i64(counts[node]) * i64(depth)
    for branch in range(26):
        child = children[node * 26 + branch]
        if child != 0:
            total += weigh(children, counts, child, depth + 1)
    return total


def main(n: i32) -> i64:
    text = array(u8, LENGTH)
    children = array(i32, NODES * 26)
    counts = array(i32, NODES)
    write_text(text, new_random(1960))
    used = 1
    total = i64(0)
    for turn in range(n):
        used = count_words(text, children, counts, used)
        total += weigh(children, counts, 0, 0)
    return total + i64(used)
