"""Kernels as C. `kernel.h` defines the types and the built-in functions."""

import ast

from infix import SHARED, Infix, indent
from language import bounds


def c_type(name):
    return name.replace("[]", " *") if name else "void"


def declaration(name, kind):
    return f"{c_type(kind)} {name}".replace("* ", "*")


class C(Infix):
    spellings = SHARED | {
        ast.FloorDiv: "{} / {}",
        ast.BitAnd: "{} & {}",
        ast.BitOr: "{} | {}",
        ast.BitXor: "{} ^ {}",
        ast.LShift: "shl({}, {})",
        ast.RShift: "shr({}, {})",
        ast.Not: "!{}",
        ast.And: " && ",
        ast.Or: " || ",
        ast.IfExp: "{} ? {} : {}",
        "i32": "((i32){})",
        "i64": "((i64){})",
        "f64": "((f64){})",
    }

    def statement(self, node):
        text = self.expression
        match node:
            case ast.Assign([target], value):
                return [f"{declaration(target.id, target.type) if node.declares else text(target)} = {text(value)};"]
            case ast.If(test, body, other):
                rest = ["} else {", *self.block(other)] if other else []
                return [f"if ({text(test)}) {{", *self.block(body), *rest, "}"]
            case ast.While(test, body):
                return [f"while ({text(test)}) {{", *self.block(body), "}"]
            case ast.For(ast.Name(name) as target, _, body):
                start, end, step = (bound and text(bound) for bound in bounds(node))
                head = f"{target.type} {name} = {start or 0}, {name}_end = {end}; {name} < {name}_end; {name} += {step or 1}"
                return [f"for ({head}) {{", *self.block(body), "}"]
            case ast.Match(subject, cases):
                lines = []
                for case in cases:
                    lines += ["default: {" if case.key is None else f"case {case.key}: {{", *self.block(case.body), "} break;"]
                return [f"switch ({text(subject)}) {{", *indent(lines), "}"]
            case ast.Return(value):
                return [f"return {text(value)};" if value else "return;"]
            case ast.Expr(value):
                return [text(value) + ";"]


def write(kernel):
    def heading(function):
        params = ", ".join(declaration(*param) for param in function.params)
        name = declaration(function.name.replace("main", "kernel"), function.type)
        return f"{'' if function.name == 'main' else 'static '}{name}({params})"

    lines = ['#include "kernel.h"', "", *(heading(function) + ";" for function in kernel.functions)]
    for function in kernel.functions:
        lines += ["", heading(function) + " {", *C().block(function.body), "}"]
    return "\n".join(lines) + "\n"
