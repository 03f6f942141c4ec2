"""What writing C and writing Lua have in common."""

import ast

COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
ARITHMETIC = {ast.Add: "{} + {}", ast.Sub: "{} - {}", ast.Mult: "{} * {}", ast.Div: "{} / {}", ast.Mod: "{} % {}"}


def indent(lines):
    return ["  " + line for line in lines]


class Infix:
    """A subclass gives `spellings`, by operator or built-in function, and `statement`."""

    def block(self, statements):
        return indent(line for node in statements if not isinstance(node, ast.Pass) for line in self.statement(node))

    def operand(self, node):
        text = self.expression(node)
        return text if isinstance(node, (ast.Name, ast.Constant, ast.Call, ast.Subscript)) else f"({text})"

    def spell(self, key, operands):
        return self.spellings[key].format(*map(self.operand, operands))

    def expression(self, node):
        match node:
            case ast.Constant(value):
                return repr(value).lower()
            case ast.Name(name):
                return name
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.spell(type(op), [left, right])
            case ast.UnaryOp(op, operand):
                return self.spell(type(op), [operand])
            case ast.BoolOp(op, values):
                return self.spellings[type(op)].join(map(self.operand, values))
            case ast.IfExp(test, yes, no):
                return self.spell(ast.IfExp, [test, yes, no])
            case ast.Subscript(array, position):
                return f"{array.id}[{self.expression(position)}]"
            case ast.Call(ast.Name(name), args) if name in self.spellings:
                return self.spell(name, args)
            case ast.Call(ast.Name(name), args):
                return f"{name}({', '.join(map(self.expression, args))})"


SHARED = ARITHMETIC | {op: f"{{}} {sign} {{}}" for op, sign in COMPARISONS.items()} | {ast.USub: "-{}"}
