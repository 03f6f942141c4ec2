-- Interprets the bytecode of a stack machine that counts Collatz steps.
-- Generated from sources/stack_machine.py. Argument: 60000

local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")

local function put(code, at, op, operand)
  code[at] = op
  code[at + 1] = operand
  return at + 2
end

local function run(code, stack, variables)
  local pc = 0
  local top = 0
  local running = true
  while running do
    local op = code[pc]
    local operand = code[pc + 1]
    pc = pc + 2
    if op == 0 then
      stack[top] = operand
      top = top + 1
    elseif op == 1 then
      stack[top] = variables[operand]
      top = top + 1
    elseif op == 2 then
      top = top - 1
      variables[operand] = stack[top]
    elseif op == 3 then
      top = top - 1
      stack[top - 1] = stack[top - 1] + stack[top]
    elseif op == 4 then
      top = top - 1
      stack[top - 1] = stack[top - 1] * stack[top]
    elseif op == 5 then
      stack[top - 1] = band(stack[top - 1], operand)
    elseif op == 6 then
      stack[top - 1] = rshift(stack[top - 1], operand)
    elseif op == 7 then
      top = top - 1
      stack[top - 1] = (stack[top - 1] > stack[top]) and 1 or 0
    elseif op == 8 then
      pc = operand
    elseif op == 9 then
      top = top - 1
      if stack[top] == 0 then
        pc = operand
      end
    else
      running = false
    end
  end
end

local function main(n)
  local code = i32(64)
  local at = put(code, put(code, put(code, put(code, 0, 1, 0), 0, 1), 7, 0), 9, 44)
  at = put(code, put(code, put(code, put(code, at, 1, 1), 0, 1), 3, 0), 2, 1)
  at = put(code, put(code, put(code, put(code, at, 1, 0), 1, 0), 5, 1), 9, 38)
  at = put(code, put(code, put(code, put(code, at, 0, 3), 4, 0), 0, 1), 3, 0)
  at = put(code, put(code, put(code, at, 5, 268435455), 6, 0), 8, 38)
  at = put(code, put(code, put(code, put(code, at, 6, 1), 2, 0), 8, 0), 10, 0)
  local stack = i32(16)
  local variables = i32(4)
  for start = 1, n - 1 do
    variables[0] = start
    run(code, stack, variables)
  end
  return variables[1]
end

print(string.format("%.0f", main(tonumber(arg[1]))))
