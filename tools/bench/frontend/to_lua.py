"""Kernels as LuaJIT runs them best: local functions, FFI arrays and the `bit` library."""

import ast

from infix import SHARED, Infix
from language import bounds

PRELUDE = """\
local ffi, bit = require("ffi"), require("bit")
local band, bor, bxor, lshift, rshift, rotl, tobit = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.rol, bit.tobit
local floor, sqrt, min, max, abs = math.floor, math.sqrt, math.min, math.max, math.abs
local u8, i32, i64, f64 = ffi.typeof("uint8_t[?]"), ffi.typeof("int32_t[?]"), ffi.typeof("double[?]"), ffi.typeof("double[?]")"""


class Lua(Infix):
    spellings = SHARED | {
        ast.NotEq: "{} ~= {}",
        ast.FloorDiv: "floor({} / {})",
        ast.BitAnd: "band({}, {})",
        ast.BitOr: "bor({}, {})",
        ast.BitXor: "bxor({}, {})",
        ast.LShift: "lshift({}, {})",
        ast.RShift: "rshift({}, {})",
        ast.Not: "not {}",
        ast.And: " and ",
        ast.Or: " or ",
        ast.IfExp: "{} and {} or {}",
        "array": "{}({})",
        "add32": "tobit({} + {})",
        "mul32": "tobit(1LL * {} * {})",
        "f64": "{}",
    }

    def expression(self, node):
        match node:
            case ast.Call(ast.Name("i32" | "i64"), [value]):
                return f"floor({self.expression(value)})" if value.type == "f64" else self.operand(value)
        return super().expression(node)

    def statement(self, node):
        text = self.expression
        match node:
            case ast.Assign([target], value):
                return [f"{'local ' if node.declares else ''}{text(target)} = {text(value)}"]
            case ast.If(test, body, other):
                return [f"if {text(test)} then", *self.block(body), *(["else", *self.block(other)] if other else []), "end"]
            case ast.While(test, body):
                return [f"while {text(test)} do", *self.block(body), "end"]
            case ast.For(ast.Name(name), _, body):
                start, end, step = (bound and text(bound) for bound in bounds(node))
                return [f"for {name} = {start or 0}, {end} - 1{f', {step}' if step else ''} do", *self.block(body), "end"]
            case ast.Match(subject, cases):
                lines = []
                for case in cases:
                    test = "else" if case.key is None else f"{'elseif' if lines else 'if'} {text(subject)} == {case.key} then"
                    lines += [test, *self.block(case.body)]
                return [*lines, "end"]
            case ast.Return(value):
                return [f"return {text(value)}" if value else "return"]
            case ast.Expr(value):
                return [text(value)]


def write(kernel):
    # A function is declared ahead only if it must be: LuaJIT treats locals that are never assigned as constants.
    seen, ahead = set(), []
    for function in kernel.functions:
        if function.name in seen:
            ahead.append(function.name)
        seen |= {node.func.id for node in ast.walk(function) if isinstance(node, ast.Call)}
    lines = [PRELUDE, *(f"local {name}" for name in ahead)]
    for function in kernel.functions:
        heading = f"function {function.name}({', '.join(name for name, _ in function.params)})"
        lines += ["", heading if function.name in ahead else "local " + heading, *Lua().block(function.body), "end"]
    return "\n".join([*lines, "", 'print(string.format("%.0f", main(tonumber(arg[1]))))']) + "\n"
