"""Kernels as Loom, the way a simple front end writes it: a constant wherever a literal stands, a view
rebuilt from each buffer on entry, an `index.cast` at every access, and `and` and `or` as `scf.if`."""

import ast
from collections import Counter
from contextlib import contextmanager

from language import CONVERSIONS, SIZES, bounds, element, is_array

INT_OPS = {
    ast.Add: "addi", ast.Sub: "subi", ast.Mult: "muli", ast.FloorDiv: "divsi", ast.Mod: "remsi", ast.USub: "negi",
    ast.BitAnd: "andi", ast.BitOr: "ori", ast.BitXor: "xori", ast.LShift: "shli", ast.RShift: "shrui",
    ast.Eq: "cmpi eq,", ast.NotEq: "cmpi ne,", ast.Lt: "cmpi slt,", ast.LtE: "cmpi sle,", ast.Gt: "cmpi sgt,",
    ast.GtE: "cmpi sge,", "add32": "addi", "mul32": "muli", "rotl": "rotli", "min": "minsi", "max": "maxsi", "abs": "absi",
}
FLOAT_OPS = {
    ast.Add: "addf", ast.Sub: "subf", ast.Mult: "mulf", ast.Div: "divf", ast.USub: "negf", "sqrt": "sqrtf", "abs": "absf",
    ast.Eq: "cmpf oeq,", ast.NotEq: "cmpf une,", ast.Lt: "cmpf olt,", ast.LtE: "cmpf ole,", ast.Gt: "cmpf ogt,",
    ast.GtE: "cmpf oge,",
}


def loom_type(name):
    return "buffer" if is_array(name) else {"bool": "i1", "u8": "i8"}.get(name, name)


def typed(values):
    """`%a, %b : T, U` for pairs of a value and its type."""
    return f"{', '.join(value for value, _ in values)} : {', '.join(kind for _, kind in values)}" if values else ""


class Writer:
    def __init__(self, function):
        self.lines, self.depth, self.counts = [], 0, Counter()
        # Each variable's value and Loom type, and each buffer's view and its type.
        self.scope, self.views = {}, {}
        self.function = function

    def line(self, text):
        self.lines.append("  " * self.depth + text.rstrip())

    def fresh(self, name):
        self.counts[name] += 1
        return f"%{name}_{self.counts[name]}"

    def emit(self, text, name="t"):
        value = self.fresh(name)
        self.line(f"{value} = {text}")
        return value

    def cast(self, value, source, target):
        return self.emit(f"index.cast {value} : {source} to {target}")

    @contextmanager
    def region(self, opening, closing="}"):
        outer = dict(self.scope)
        self.line(opening + " {")
        self.depth += 1
        yield
        self.depth, self.scope = self.depth - 1, outer
        if closing:
            self.line(closing)

    def rename(self, names):
        for name in names:
            self.scope[name] = (self.fresh(name), self.scope[name][1])
        return [self.scope[name] for name in names]

    def make_view(self, buffer, kind):
        length = self.cast(self.emit(f"buffer.length {buffer}"), "offset", "index")
        count = self.emit(f"index.div {length}, {self.emit(f'index.constant {SIZES[kind]} : index')} : index", "count")
        view_type, origin = f"view<[{count}]x{loom_type(kind)}>", self.emit("index.constant 0 : offset")
        self.views[buffer] = self.emit(f"buffer.view {buffer}[{origin}] : buffer -> {view_type}", "view"), view_type

    def place(self, node):
        view, view_type = self.views[self.expression(node.value)]
        position = self.cast(self.expression(node.slice), node.slice.type, "index")
        return f"{view}[{position}]", view_type, element(node.value.type)

    def choose(self, condition, kind, yes, no):
        result = self.fresh("t")
        with self.region(f"{result} = scf.if {condition} -> ({kind})", None):
            self.line(f"scf.yield {yes()} : {kind}")
        with self.region("} else"):
            self.line(f"scf.yield {no()} : {kind}")
        return result

    def expression(self, node, name="t"):
        kind = node.type and loom_type(node.type)
        match node:
            case ast.Constant(value):
                return self.emit(f"scalar.constant {repr(value).lower()} : {kind}", name)
            case ast.Name(variable):
                return self.scope[variable][0]
            case ast.UnaryOp(ast.Not(), operand):
                return self.emit(f"scalar.xori {self.expression(operand)}, {self.emit('scalar.constant true : i1')} : i1")
            case ast.BoolOp(op, [first, *rest]):
                value = self.expression(first)
                for other in rest:
                    arms = [lambda: self.expression(other), lambda: value]
                    value = self.choose(value, "i1", *(arms if isinstance(op, ast.And) else reversed(arms)))
                return value
            case ast.IfExp(test, yes, no):
                return self.choose(self.expression(test), kind, lambda: self.expression(yes), lambda: self.expression(no))
            case ast.Subscript():
                place, view_type, stored = self.place(node)
                value = self.emit(f"view.load {place} : {view_type} -> {loom_type(stored)}", name)
                return self.emit(f"scalar.extui {value} : i8 to i32", name) if stored == "u8" else value
            case ast.Call(ast.Name("array"), [stored, length]):
                count = self.cast(self.expression(length), length.type, "index")
                size = self.emit(f"index.constant {SIZES[stored.id]} : offset")
                size = self.emit(f"index.scale {count}, {size} : index, offset -> offset")
                return self.emit(f"buffer.alloca<private> align(8) {size} : buffer", name)
            case ast.Call(ast.Name(target), [value]) if target in CONVERSIONS:
                if value.type == target:
                    return self.expression(value, name)
                op = "sitofp" if target == "f64" else "fptosi" if value.type == "f64" else "extsi" if target == "i64" else "trunci"
                return self.emit(f"scalar.{op} {self.expression(value)} : {value.type} to {target}", name)
            case ast.Call(ast.Name(callee), args) if callee not in INT_OPS | FLOAT_OPS:
                values, kinds = ", ".join(map(self.expression, args)), ", ".join(loom_type(arg.type) for arg in args)
                call = f"func.call @{callee}({values}) : ({kinds})"
                return self.emit(f"{call} -> ({kind})", name) if kind else self.line(call)
            case ast.Call(ast.Name(op), args):
                return self.scalar(op, args, name)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.scalar(type(op), [left, right], name)
            case ast.UnaryOp(op, operand):
                return self.scalar(type(op), [operand], name)

    def scalar(self, op, args, name):
        spelling = (FLOAT_OPS if args[0].type == "f64" else INT_OPS)[op]
        return self.emit(f"scalar.{spelling} {', '.join(map(self.expression, args))} : {loom_type(args[0].type)}", name)

    def block(self, statements, carried=()):
        for node in statements:
            self.statement(node)
        if carried:
            self.line("scf.yield " + typed([self.scope[name] for name in carried]))

    def statement(self, node):
        match node:
            case ast.Assign([ast.Name(name)], value):
                self.scope[name] = self.expression(value, name), loom_type(value.type)
                if is_array(value.type):
                    self.make_view(self.scope[name][0], element(value.type))
            case ast.Assign([target], value):
                value, (place, view_type, stored) = self.expression(value), self.place(target)
                value = self.emit(f"scalar.trunci {value} : i32 to i8") if stored == "u8" else value
                self.line(f"view.store {value}, {place} : {loom_type(stored)}, {view_type}")
            case ast.If(test, [ast.Return()] as body, []):
                with self.region(f"func.exit {self.expression(test)} : i1"):
                    self.block(body)
            case ast.Return(value):
                self.line("func.return " + typed([(self.expression(value), loom_type(value.type))] if value else []))
            case ast.Expr(value):
                self.expression(value)
            case ast.If() | ast.While() | ast.For() | ast.Match():
                self.structured(node)

    def structured(self, node):
        assigned = {each.targets[0].id for each in ast.walk(node) if isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Name)}
        carried = [name for name in self.scope if name in assigned]
        before = [self.scope[name] for name in carried]
        results = [(self.fresh(name), kind) for name, (_, kind) in zip(carried, before)]
        define = f"{', '.join(value for value, _ in results)} = " if carried else ""
        arrow = f" -> ({', '.join(kind for _, kind in results)})" if carried else ""

        def bindings():
            pairs = zip(self.rename(carried), before)
            return f"({', '.join(f'{new} = {old} : {kind}' for (new, kind), (old, _) in pairs)})" if carried else ""

        match node:
            case ast.If(test, body, other):
                with self.region(f"{define}scf.if {self.expression(test)}{arrow}", None if other or carried else "}"):
                    self.block(body, carried)
                if other or carried:
                    with self.region("} else"):
                        self.block(other, carried)
            case ast.While(test, body):
                with self.region(f"{define}scf.while{bindings()}{arrow}", None):
                    self.line("scf.condition " + typed([(self.expression(test), "i1"), *(self.scope[name] for name in carried)]))
                params = ", ".join(f"{value}: {kind}" for value, kind in self.rename(carried))
                with self.region(f"}} do({params})" if carried else "} do"):
                    self.block(body, carried)
            case ast.For(target, _, body):
                start, end, step = (
                    self.cast(self.expression(bound), bound.type, "index") if bound else self.emit(f"index.constant {default} : index")
                    for bound, default in zip(bounds(node), [0, None, 1])
                )
                counter = self.fresh(target.id)
                with self.region(f"{define}scf.for {counter} = [{start} to {end} step {step}]{bindings()}{arrow}"):
                    self.scope[target.id] = self.cast(counter, "index", target.type), target.type
                    self.block(body, carried)
            case ast.Match(subject, cases):
                with self.region(f"{define}scf.switch {self.cast(self.expression(subject), subject.type, 'index')}{arrow}"):
                    for case in cases:
                        with self.region("default" if case.key is None else f"case {case.key}"):
                            self.block(case.body, carried)
        self.scope.update(zip(carried, results))

    def write(self):
        function = self.function
        params = ", ".join(f"%{name}: {loom_type(kind)}" for name, kind in function.params)
        arrow = f" -> ({loom_type(function.type)})" if function.type else ""
        with self.region(f"func.def {'public ' if function.name == 'main' else ''}@{function.name}({params}){arrow}"):
            for name, kind in function.params:
                self.scope[name] = f"%{name}", loom_type(kind)
                if is_array(kind):
                    self.make_view(f"%{name}", element(kind))
            self.block(function.body + ([] if function.type else [ast.Return(None)]))
        return "\n".join(self.lines) + "\n"


def write(kernel):
    return "\n".join(Writer(function).write() for function in kernel.functions)
