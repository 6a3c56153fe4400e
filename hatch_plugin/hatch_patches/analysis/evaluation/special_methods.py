"""The special methods that Python calls for an operator, a statement or a builtin."""

from __future__ import annotations

import ast

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv",
    ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.BitOr: "or", ast.BitXor: "xor", ast.BitAnd: "and",
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "bool",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.Load: "get", ast.Store: "set", ast.Del: "del",
}  # fmt: skip
_BUILTINS = {name: name for name in ("len", "str", "repr", "bool", "int", "hash", "iter", "next")}
_BUILTINS |= dict.fromkeys(("list", "tuple", "set", "sorted", "enumerate"), "iter")


def special_calls(node: ast.AST) -> list[tuple[ast.expr, str]]:
    """Each expression on which a node may call a special method, with the method's name."""
    return [(owner, f"__{name}__") for owner, name in _calls(node)]


def _calls(node: ast.AST) -> list[tuple[ast.expr, str]]:
    match node:
        case ast.Attribute():
            return [(node.value, _OPERATORS[type(node.ctx)] + "attr")]
        case ast.Call(func=ast.Name(id=name), args=[first, *_]) if name in _BUILTINS:
            return [(first, _BUILTINS[name])]
        case ast.Subscript():
            name = _OPERATORS[type(node.ctx)] + "item"
            return [(node.value, name), (node.value, f"class_{name}")]
        case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
            name = _OPERATORS[type(node.op)]
            in_place = [(left, f"i{name}")] if isinstance(node, ast.AugAssign) else []
            return [(left, name), (right, f"r{name}"), *in_place]
        case ast.UnaryOp():
            return [(node.operand, _OPERATORS[type(node.op)])]
        case ast.Compare(ops=[ast.In() | ast.NotIn(), *_]):
            return [(node.comparators[0], "contains")]
        case ast.Compare(ops=[operator, *_]) if type(operator) in _OPERATORS:
            return [(node.left, _OPERATORS[type(operator)])]
        case ast.For():
            return [(node.iter, "iter"), (node.iter, "next")]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return [(node.generators[0].iter, "iter"), (node.generators[0].iter, "next")]
        case ast.withitem():
            return [(node.context_expr, "enter"), (node.context_expr, "exit")]
        case ast.FormattedValue():
            return [(node.value, "format"), (node.value, "str"), (node.value, "repr")]
    return []
