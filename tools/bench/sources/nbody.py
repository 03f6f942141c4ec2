"""Moves five bodies under gravity."""

ARGUMENT = 2500000
BODIES = 5
FIELDS = 7


def advance(body: f64[...], count: i32, dt: f64):
    for i in range(count):
        p = i * FIELDS
        for j in range(i + 1, count):
            q = j * FIELDS
            dx = body[p] - body[q]
            dy = body[p + 1] - body[q + 1]
            dz = body[p + 2] - body[q + 2]
            squared = dx * dx + dy * dy + dz * dz + 0.01
            pull = dt / (squared * sqrt(squared))
            toward = body[q + 6] * pull
            away = body[p + 6] * pull
            body[p + 3] -= dx * toward
            body[p + 4] -= dy * toward
            body[p + 5] -= dz * toward
            body[q + 3] += dx * away
            body[q + 4] += dy * away
            body[q + 5] += dz * away
    for i in range(count):
        p = i * FIELDS
        body[p] += dt * body[p + 3]
        body[p + 1] += dt * body[p + 4]
        body[p + 2] += dt * body[p + 5]


def main(n: i32) -> i64:
    random = new_random(99)
    body = array(f64, BODIES * FIELDS)
    for i in range(BODIES * FIELDS):
        body[i] = f64(random_below(random, 1000)) / 500.0
    for step in range(n):
        advance(body, BODIES, 0.001)
    checksum = i64(0)
    for i in range(BODIES * FIELDS):
        checksum = mix(checksum, i32(abs(body[i]) * 1000.0))
    return checksum
