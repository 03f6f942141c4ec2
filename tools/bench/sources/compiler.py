"""Writes programs in a small language, then scans, parses, folds, compiles and runs them. Held out."""

ARGUMENT = 800
CAPACITY = 100000
MODULUS = 10007

# The places in `state`.
CURSOR = 0
TOKENS = 1
NODES = 2
EMITTED = 3
NAMES = 4

# Tokens that are not one character.
NUMBER = 1
NAME = 2
IF = 3
ELSE = 4
LOOP = 5
FINISH = 6

# Nodes are a kind and three fields. Binary operators go by their characters.
ASSIGN = 7
SEQUENCE = 8
NOTHING = 9

# Instructions are a code and three operands.
CONSTANT = 0
COPY = 1
ADD = 2
SUBTRACT = 3
MULTIPLY = 4
LESS = 5
EQUAL = 6
JUMP = 7
UNLESS = 8
COUNT_DOWN = 9
STOP = 10
TEMPORARIES = 64


def put(text: u8[...], state: i32[...], c: i32):
    text[state[CURSOR]] = c
    state[CURSOR] += 1


def put_number(text: u8[...], state: i32[...], number: i32):
    if number >= 10:
        put_number(text, state, number // 10)
    put(text, state, 48 + number % 10)


def put_word(text: u8[...], state: i32[...], letters: i32):
    rest = letters
    while rest != 0:
        put(text, state, rest & 255)
        rest = rest >> 8
    put(text, state, 32)


def put_name(text: u8[...], state: i32[...], random: i32[...]):
    choice = random_below(random, 20)
    put(text, state, 118)
    for i in range(1 + choice % 4):
        put(text, state, 97 + choice)


def put_expression(text: u8[...], state: i32[...], random: i32[...], depth: i32):
    kind = random_below(random, 9 if depth > 0 else 3)
    if kind == 0:
        put_number(text, state, random_below(random, 1000))
    elif kind < 3:
        put_name(text, state, random)
    elif kind == 3:
        put(text, state, 40)
        put_expression(text, state, random, depth - 1)
        put(text, state, 41)
    else:
        put_expression(text, state, random, depth - 1)
        put_word(text, state, 43 if kind < 6 else (45 if kind == 6 else 42))
        put_expression(text, state, random, depth - 1)


def put_block(text: u8[...], state: i32[...], random: i32[...], depth: i32):
    put_word(text, state, 123)
    for i in range(1 + random_below(random, 4)):
        put_statement(text, state, random, depth)
    put_word(text, state, 125)


def put_statement(text: u8[...], state: i32[...], random: i32[...], depth: i32):
    kind = random_below(random, 6 if depth > 0 else 4)
    if kind == 4:
        put_word(text, state, 26217)
        put_expression(text, state, random, 2)
        put_word(text, state, 126 if random_below(random, 5) == 0 else 60)
        put_expression(text, state, random, 2)
        put_block(text, state, random, depth - 1)
        if random_below(random, 2) == 0:
            put_word(text, state, 1702063205)
            put_block(text, state, random, depth - 1)
    elif kind == 5:
        put_word(text, state, 1886351212)
        put_number(text, state, 1 + random_below(random, 9))
        put_block(text, state, random, depth - 1)
    else:
        put_name(text, state, random)
        put_word(text, state, 61)
        put_expression(text, state, random, 3)
        put(text, state, 59)
        put(text, state, 10)


def is_digit(c: i32) -> bool:
    return c >= 48 and c <= 57


def is_letter(c: i32) -> bool:
    return c >= 97 and c <= 122


def is_same_name(text: u8[...], a: i32, b: i32, length: i32) -> bool:
    i = 0
    while i < length and text[a + i] == text[b + i]:
        i += 1
    return i == length and not is_letter(text[a + i])


def intern(text: u8[...], state: i32[...], names: i32[...], start: i32, length: i32) -> i32:
    code = 0
    for i in range(length):
        code = (code * 31 + text[start + i]) & 65535
    slot = code & 63
    while names[2 * slot] != 0 and not is_same_name(text, names[2 * slot] - 1, start, length):
        slot = (slot + 1) & 63
    if names[2 * slot] == 0:
        names[2 * slot] = start + 1
        names[2 * slot + 1] = state[NAMES]
        state[NAMES] += 1
    return names[2 * slot + 1]


def keyword(first: i32) -> i32:
    kind = NAME
    match first:
        case 101:
            kind = ELSE
        case 105:
            kind = IF
        case 108:
            kind = LOOP
        case _:
            kind = NAME
    return kind


def add_token(tokens: i32[...], state: i32[...], kind: i32, value: i32):
    tokens[2 * state[TOKENS]] = kind
    tokens[2 * state[TOKENS] + 1] = value
    state[TOKENS] += 1


def scan(text: u8[...], state: i32[...], names: i32[...], tokens: i32[...]):
    at = 0
    while text[at] != 0:
        start = at
        c = text[at]
        at += 1
        if is_digit(c):
            number = c - 48
            while is_digit(text[at]):
                number = number * 10 + text[at] - 48
                at += 1
            add_token(tokens, state, NUMBER, number)
        elif is_letter(c):
            while is_letter(text[at]):
                at += 1
            kind = keyword(c)
            add_token(tokens, state, kind, intern(text, state, names, start, at - start) if kind == NAME else 0)
        elif c > 32:
            add_token(tokens, state, c, 0)
    add_token(tokens, state, FINISH, 0)


def ahead(tokens: i32[...], state: i32[...]) -> i32:
    return tokens[2 * state[CURSOR]]


def take(tokens: i32[...], state: i32[...]) -> i32:
    state[CURSOR] += 1
    return tokens[2 * state[CURSOR] - 1]


def make(tree: i32[...], state: i32[...], kind: i32, a: i32, b: i32, c: i32) -> i32:
    node = state[NODES]
    state[NODES] += 4
    tree[node] = kind
    tree[node + 1] = a
    tree[node + 2] = b
    tree[node + 3] = c
    return node


def strength(kind: i32) -> i32:
    if kind == 42:
        return 3
    if kind == 43 or kind == 45:
        return 2
    return 1 if kind == 60 or kind == 126 else 0


def parse_operand(tokens: i32[...], tree: i32[...], state: i32[...]) -> i32:
    kind = ahead(tokens, state)
    value = take(tokens, state)
    if kind != 40:
        return make(tree, state, kind, value, 0, 0)
    inner = parse_expression(tokens, tree, state, 0)
    state[CURSOR] += 1
    return inner


def parse_expression(tokens: i32[...], tree: i32[...], state: i32[...], weakest: i32) -> i32:
    left = parse_operand(tokens, tree, state)
    while strength(ahead(tokens, state)) > weakest:
        kind = ahead(tokens, state)
        state[CURSOR] += 1
        right = parse_expression(tokens, tree, state, strength(kind))
        left = make(tree, state, kind, left, right, 0)
    return left


def parse_block(tokens: i32[...], tree: i32[...], state: i32[...]) -> i32:
    state[CURSOR] += 1
    whole = make(tree, state, NOTHING, 0, 0, 0)
    while ahead(tokens, state) != 125:
        statement = parse_statement(tokens, tree, state)
        whole = make(tree, state, SEQUENCE, whole, statement, 0)
    state[CURSOR] += 1
    return whole


def parse_statement(tokens: i32[...], tree: i32[...], state: i32[...]) -> i32:
    kind = ahead(tokens, state)
    first = take(tokens, state)
    second = 0
    third = 0
    if kind == IF:
        first = parse_expression(tokens, tree, state, 0)
        second = parse_block(tokens, tree, state)
        if ahead(tokens, state) == ELSE:
            state[CURSOR] += 1
            third = parse_block(tokens, tree, state)
        else:
            third = make(tree, state, NOTHING, 0, 0, 0)
    elif kind == LOOP:
        first = take(tokens, state)
        second = parse_block(tokens, tree, state)
    else:
        kind = ASSIGN
        state[CURSOR] += 1
        second = parse_expression(tokens, tree, state, 0)
        state[CURSOR] += 1
    return make(tree, state, kind, first, second, third)


def instruction_for(kind: i32) -> i32:
    code = EQUAL
    match kind:
        case 42:
            code = MULTIPLY
        case 43:
            code = ADD
        case 45:
            code = SUBTRACT
        case 60:
            code = LESS
        case _:
            code = EQUAL
    return code


def calculate(code: i32, a: i32, b: i32) -> i32:
    if code == ADD:
        return (a + b) % MODULUS
    if code == SUBTRACT:
        return (a + MODULUS - b) % MODULUS
    if code == MULTIPLY:
        return a * b % MODULUS
    if code == LESS:
        return 1 if a < b else 0
    return 1 if a == b else 0


def fold(tree: i32[...], count: i32) -> i32:
    folded = 0
    for node in range(0, count, 4):
        left = tree[node + 1]
        right = tree[node + 2]
        if strength(tree[node]) > 0 and tree[left] == NUMBER and tree[right] == NUMBER:
            tree[node + 1] = calculate(instruction_for(tree[node]), tree[left + 1], tree[right + 1])
            tree[node] = NUMBER
            folded += 1
    return folded


def emit(program: i32[...], state: i32[...], code: i32, target: i32, a: i32, b: i32) -> i32:
    at = state[EMITTED]
    state[EMITTED] += 4
    program[at] = code
    program[at + 1] = target
    program[at + 2] = a
    program[at + 3] = b
    return at


def compile_expression(tree: i32[...], program: i32[...], state: i32[...], node: i32, spare: i32) -> i32:
    if tree[node] == NAME:
        return tree[node + 1]
    if tree[node] == NUMBER:
        emit(program, state, CONSTANT, spare, tree[node + 1], 0)
    else:
        left = compile_expression(tree, program, state, tree[node + 1], spare)
        right = compile_expression(tree, program, state, tree[node + 2], spare + 1)
        emit(program, state, instruction_for(tree[node]), spare, left, right)
    return spare


def compile_statement(tree: i32[...], program: i32[...], state: i32[...], node: i32, spare: i32):
    match tree[node]:
        case 3:
            condition = compile_expression(tree, program, state, tree[node + 1], spare)
            skip = emit(program, state, UNLESS, 0, condition, 0)
            compile_statement(tree, program, state, tree[node + 2], spare)
            leave = emit(program, state, JUMP, 0, 0, 0)
            program[skip + 1] = state[EMITTED]
            compile_statement(tree, program, state, tree[node + 3], spare)
            program[leave + 1] = state[EMITTED]
        case 5:
            head = emit(program, state, CONSTANT, spare, tree[node + 1], 0) + 4
            compile_statement(tree, program, state, tree[node + 2], spare + 1)
            emit(program, state, COUNT_DOWN, head, spare, 0)
        case 7:
            value = compile_expression(tree, program, state, tree[node + 2], spare)
            emit(program, state, COPY, tree[node + 1], value, 0)
        case 8:
            compile_statement(tree, program, state, tree[node + 1], spare)
            compile_statement(tree, program, state, tree[node + 2], spare)
        case _:
            pass


def execute(program: i32[...], cells: i32[...]) -> i32:
    at = 0
    steps = 0
    while program[at] != STOP:
        code = program[at]
        target = program[at + 1]
        a = program[at + 2]
        b = program[at + 3]
        at += 4
        steps += 1
        match code:
            case 0:
                cells[target] = a
            case 1:
                cells[target] = cells[a]
            case 7:
                at = target
            case 8:
                if cells[a] == 0:
                    at = target
            case 9:
                cells[a] -= 1
                if cells[a] > 0:
                    at = target
            case _:
                cells[target] = calculate(code, cells[a], cells[b])
    return steps


def main(n: i32) -> i64:
    random = new_random(1952)
    text = array(u8, 4 * CAPACITY)
    state = array(i32, 5)
    names = array(i32, 128)
    tokens = array(i32, 4 * CAPACITY)
    tree = array(i32, 8 * CAPACITY)
    program = array(i32, 8 * CAPACITY)
    cells = array(i32, 256)
    checksum = i64(0)
    for turn in range(n):
        for i in range(5):
            state[i] = 0
        for i in range(128):
            names[i] = 0
        put(text, state, 123)
        for i in range(150):
            put_statement(text, state, random, 3)
        put(text, state, 125)
        put(text, state, 0)
        scan(text, state, names, tokens)
        state[CURSOR] = 0
        root = parse_block(tokens, tree, state)
        checksum = mix(checksum, fold(tree, state[NODES]))
        compile_statement(tree, program, state, root, TEMPORARIES)
        emit(program, state, STOP, 0, 0, 0)
        checksum = mix(checksum, execute(program, cells))
        for i in range(state[NAMES]):
            checksum = mix(checksum, cells[i])
    return checksum
