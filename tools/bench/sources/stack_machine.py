"""Interprets the bytecode of a stack machine that counts Collatz steps."""

ARGUMENT = 60000


def put(code: i32[...], at: i32, op: i32, operand: i32) -> i32:
    code[at] = op
    code[at + 1] = operand
    return at + 2


def run(code: i32[...], stack: i32[...], variables: i32[...]):
    pc = 0
    top = 0
    running = True
    while running:
        op = code[pc]
        operand = code[pc + 1]
        pc += 2
        match op:
            case 0:
                stack[top] = operand
                top += 1
            case 1:
                stack[top] = variables[operand]
                top += 1
            case 2:
                top -= 1
                variables[operand] = stack[top]
            case 3:
                top -= 1
                stack[top - 1] += stack[top]
            case 4:
                top -= 1
                stack[top - 1] *= stack[top]
            case 5:
                stack[top - 1] = stack[top - 1] & operand
            case 6:
                stack[top - 1] = stack[top - 1] >> operand
            case 7:
                top -= 1
                stack[top - 1] = 1 if stack[top - 1] > stack[top] else 0
            case 8:
                pc = operand
            case 9:
                top -= 1
                if stack[top] == 0:
                    pc = operand
            case _:
                running = False


def main(n: i32) -> i64:
    code = array(i32, 64)
    at = put(code, put(code, put(code, put(code, 0, 1, 0), 0, 1), 7, 0), 9, 44)
    at = put(code, put(code, put(code, put(code, at, 1, 1), 0, 1), 3, 0), 2, 1)
    at = put(code, put(code, put(code, put(code, at, 1, 0), 1, 0), 5, 1), 9, 38)
    at = put(code, put(code, put(code, put(code, at, 0, 3), 4, 0), 0, 1), 3, 0)
    at = put(code, put(code, put(code, at, 5, 268435455), 6, 0), 8, 38)
    at = put(code, put(code, put(code, put(code, at, 6, 1), 2, 0), 8, 0), 10, 0)
    stack = array(i32, 16)
    variables = array(i32, 4)
    for start in range(1, n):
        variables[0] = start
        run(code, stack, variables)
    return i64(variables[1])
