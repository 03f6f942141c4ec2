// Interprets the bytecode of a stack machine that counts Collatz steps.
// Generated from sources/stack_machine.py. Argument: 60000

#include "kernel.h"

static i32 put(i32 *code, i32 at, i32 op, i32 operand);
static void run(i32 *code, i32 *stack, i32 *variables);
i64 kernel(i32 n);

static i32 put(i32 *code, i32 at, i32 op, i32 operand) {
  code[at] = op;
  code[at + 1] = operand;
  return at + 2;
}

static void run(i32 *code, i32 *stack, i32 *variables) {
  i32 pc = 0;
  i32 top = 0;
  bool running = true;
  while (running) {
    i32 op = code[pc];
    i32 operand = code[pc + 1];
    pc = pc + 2;
    switch (op) {
      case 0: {
        stack[top] = operand;
        top = top + 1;
      } break;
      case 1: {
        stack[top] = variables[operand];
        top = top + 1;
      } break;
      case 2: {
        top = top - 1;
        variables[operand] = stack[top];
      } break;
      case 3: {
        top = top - 1;
        stack[top - 1] = stack[top - 1] + stack[top];
      } break;
      case 4: {
        top = top - 1;
        stack[top - 1] = stack[top - 1] * stack[top];
      } break;
      case 5: {
        stack[top - 1] = stack[top - 1] & operand;
      } break;
      case 6: {
        stack[top - 1] = shr(stack[top - 1], operand);
      } break;
      case 7: {
        top = top - 1;
        stack[top - 1] = (stack[top - 1] > stack[top]) ? 1 : 0;
      } break;
      case 8: {
        pc = operand;
      } break;
      case 9: {
        top = top - 1;
        if (stack[top] == 0) {
          pc = operand;
        }
      } break;
      default: {
        running = false;
      } break;
    }
  }
}

i64 kernel(i32 n) {
  i32 *code = array(i32, 64);
  i32 at = put(code, put(code, put(code, put(code, 0, 1, 0), 0, 1), 7, 0), 9, 44);
  at = put(code, put(code, put(code, put(code, at, 1, 1), 0, 1), 3, 0), 2, 1);
  at = put(code, put(code, put(code, put(code, at, 1, 0), 1, 0), 5, 1), 9, 38);
  at = put(code, put(code, put(code, put(code, at, 0, 3), 4, 0), 0, 1), 3, 0);
  at = put(code, put(code, put(code, at, 5, 268435455), 6, 0), 8, 38);
  at = put(code, put(code, put(code, put(code, at, 6, 1), 2, 0), 8, 0), 10, 0);
  i32 *stack = array(i32, 16);
  i32 *variables = array(i32, 4);
  for (i32 start = 1, start_end = n; start < start_end; start += 1) {
    variables[0] = start;
    run(code, stack, variables);
  }
  return ((i64)variables[1]);
}
