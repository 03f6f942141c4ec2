"""Orders chains of matrix products, and finds longest rising subsequences, by dynamic programming. Held out."""

ARGUMENT = 70
LINKS = 220
ITEMS = 1500


def cheapest_order(sides: i32[...], costs: i64[...], links: i32) -> i64:
    for span in range(1, links):
        for first in range(links - span):
            last = first + span
            least = i64(1000000000) * 1000
            for split in range(first, last):
                product = i64(sides[first] * sides[split + 1] * sides[last + 1])
                cost = costs[first * links + split] + costs[(split + 1) * links + last] + product
                if cost < least:
                    least = cost
            costs[first * links + last] = least
    return costs[links - 1]


def longest_rise(items: i32[...], lengths: i32[...], count: i32) -> i32:
    longest = 0
    for last in range(count):
        best = 0
        for before in range(last):
            if lengths[before] > best and items[before] < items[last]:
                best = lengths[before]
        lengths[last] = best + 1
        longest = max(longest, best + 1)
    return longest


def main(n: i32) -> i64:
    random = new_random(1973)
    sides = array(i32, LINKS + 1)
    costs = array(i64, LINKS * LINKS)
    items = array(i32, ITEMS)
    lengths = array(i32, ITEMS)
    total = i64(0)
    for turn in range(n):
        for i in range(LINKS + 1):
            sides[i] = 2 + random_below(random, 200)
        for i in range(ITEMS):
            items[i] = next_random(random)
        total += cheapest_order(sides, costs, LINKS) + i64(longest_rise(items, lengths, ITEMS))
    return total
