"""The language of kernels: a typed subset of Python's syntax.

Numbers are i32, i64, f64 and bool; `T[...]` is an array of u8, i32, i64 or f64, made by `array(T, n)`.
A literal takes the type of what it meets, or else is i32 or f64. A variable lives to the end of the
block that first assigns it. `return` comes last, or alone under an `if`; there is no `break`.

So that Lua's doubles agree with integers: `+ - *` must not overflow or pass 2^53 (`add32` and `mul32`
wrap), `//` and `%` take no negative operand, and bit operators take only i32 (`>>` fills with zeros).
"""

import ast
from dataclasses import dataclass

CONVERSIONS = ("i32", "i64", "f64")
SIZES = {"u8": 1, "i32": 4, "i64": 8, "f64": 8}


@dataclass
class Kernel:
    summary: str
    argument: int
    functions: list


def read(source, helpers):
    """The kernel with the helpers that it calls. Every expression gets a `type`."""
    module = ast.parse(source)
    constants = {node.targets[0].id: node.value for node in module.body if isinstance(node, ast.Assign)}
    module = Substitute(constants).visit(module)
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    for helper in reversed(ast.parse(helpers).body[1:]):
        if any(isinstance(node, ast.Name) and node.id == helper.name for f in functions for node in ast.walk(f)):
            functions.insert(0, helper)
    for function in functions:
        function.params = [(arg.arg, named_type(arg.annotation)) for arg in function.args.args]
        function.type = function.returns and named_type(function.returns)
    for function in functions:
        Typer({each.name: each for each in functions}, function).block(function.body, dict(function.params))
    return Kernel(ast.get_docstring(module), constants["ARGUMENT"].value, functions)


def named_type(node):
    return node.value.id + "[]" if isinstance(node, ast.Subscript) else node.id


def element(array_type):
    return array_type.removesuffix("[]")


def is_array(name):
    return name.endswith("[]")


def is_literal(node):
    return isinstance(node, ast.Constant)


def bounds(loop):
    """The start, end and step of a `for`."""
    args = loop.iter.args
    return [None, *args, None] if len(args) == 1 else [*args, None][:3]


class Substitute(ast.NodeTransformer):
    """Inlines constants, and spells out `x += y` and negative literals."""

    def __init__(self, constants):
        self.constants = constants

    def visit_Name(self, node):
        return ast.Constant(self.constants[node.id].value) if node.id in self.constants else node

    def visit_UnaryOp(self, node):
        self.generic_visit(node)
        return ast.Constant(-node.operand.value) if is_literal(node.operand) else node

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        return ast.Assign([node.target], ast.BinOp(node.target, node.op, node.value))

    def visit_match_case(self, node):
        self.generic_visit(node)
        node.key = node.pattern.value.value if isinstance(node.pattern, ast.MatchValue) else None
        return node


class Typer:
    def __init__(self, functions, function):
        self.functions, self.function = functions, function

    def block(self, statements, scope):
        scope = dict(scope)
        for node in statements:
            match node:
                case ast.Assign([ast.Name(name) as target], value):
                    node.declares = name not in scope
                    target.type = scope[name] = self.expression(value, scope, scope.get(name))
                case ast.Assign([target], value):
                    node.declares = False
                    self.expression(value, scope, self.expression(target, scope))
                case ast.If(test, body, other) | ast.While(test, body, other):
                    self.expression(test, scope, "bool")
                    self.block(body, scope)
                    self.block(other, scope)
                case ast.For(target, ast.Call(args=args), body):
                    target.type = self.alike(args, scope, None)
                    self.block(body, scope | {target.id: target.type})
                case ast.Match(subject, cases):
                    self.expression(subject, scope)
                    for case in cases:
                        self.block(case.body, scope)
                case ast.Return(value) if value:
                    self.expression(value, scope, self.function.type)
                case ast.Expr(value):
                    self.expression(value, scope)

    def alike(self, nodes, scope, wanted):
        for node in sorted(nodes, key=is_literal):
            wanted = self.expression(node, scope, wanted)
        return wanted

    def expression(self, node, scope, wanted=None):
        node.type = self.infer(node, scope, wanted)
        assert wanted in (None, node.type), f"`{ast.unparse(node)}` is {node.type}, not {wanted}"
        return node.type

    def infer(self, node, scope, wanted):
        match node:
            case ast.Constant(value):
                return {bool: "bool", float: "f64", int: wanted or "i32"}[type(value)]
            case ast.Name(name):
                return scope[name]
            case ast.BinOp(left, _, right):
                return self.alike([left, right], scope, wanted)
            case ast.UnaryOp(_, operand):
                return self.expression(operand, scope, wanted)
            case ast.BoolOp(_, values):
                return self.alike(values, scope, "bool")
            case ast.Compare(left, _, [right]):
                self.alike([left, right], scope, None)
                return "bool"
            case ast.IfExp(test, yes, no):
                self.expression(test, scope, "bool")
                return self.alike([yes, no], scope, wanted)
            case ast.Subscript(array, position):
                self.expression(position, scope)
                return element(self.expression(array, scope)).replace("u8", "i32")
            case ast.Call(ast.Name("array"), [kind, length]):
                self.expression(length, scope)
                return kind.id + "[]"
            case ast.Call(ast.Name(name), [value]) if name in CONVERSIONS:
                self.expression(value, scope, name if is_literal(value) and name != "f64" else None)
                return name
            case ast.Call(ast.Name(name), args) if name in self.functions:
                for arg, (_, param) in zip(args, self.functions[name].params, strict=True):
                    self.expression(arg, scope, param)
                return self.functions[name].type
            case ast.Call(_, args):
                return self.alike(args, scope, wanted)
