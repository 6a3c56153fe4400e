"""Tests whose outcome is known without running the code."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from hatch_patches.analysis.names.guards import is_type_checking
from hatch_patches.syntax.pattern import last_name

_FLAGS = {"PY2": False, "PY3": True}
_OPERATORS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def truth(test: ast.expr, python: tuple[int, int]) -> bool | None:
    """What a test always is when this Python runs the code; None if that depends."""
    match test:
        case ast.Constant():
            return bool(test.value)
        case ast.UnaryOp(op=ast.Not()):
            return None if (inner := truth(test.operand, python)) is None else not inner
        case ast.BoolOp():
            decisive = isinstance(test.op, ast.Or)
            outcomes = [truth(value, python) for value in test.values]
            return decisive if decisive in outcomes else None if None in outcomes else not decisive
        case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _OPERATORS:
            actual, wanted = _version(left, python), _numbers(right)
            if actual is None or type(actual) is not type(wanted):
                return None
            if isinstance(wanted, tuple) and wanted[2:] and wanted[:2] == python:
                return None  # It asks for a bug-fix release.
            return _OPERATORS[type(op)](actual, wanted)
    return False if is_type_checking(test) else _FLAGS.get(last_name(test))


def _version(node: ast.expr, python: tuple[int, int]) -> tuple[int, ...] | int | None:
    """The value of `sys.version_info`, or of the usual parts of it."""
    if isinstance(node, ast.Subscript | ast.Attribute) and _is_version(node.value):
        parts: dict[str, tuple[int, ...] | int] = {"[:2]": python, "[0:2]": python}
        parts |= {"[0]": python[0], ".major": python[0], "[1]": python[1], ".minor": python[1]}
        return parts.get(ast.unparse(node).removeprefix("sys.version_info"))
    return (*python, 0) if _is_version(node) else None


def _is_version(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(ast.Name("sys"), "version_info"):
            return True
    return False


def _numbers(node: ast.expr) -> tuple[int, ...] | int | None:
    """The value of a whole number, or of a tuple of them."""
    if isinstance(node, ast.Tuple):
        numbers = [number for number in map(_numbers, node.elts) if isinstance(number, int)]
        return tuple(numbers) if len(numbers) == len(node.elts) else None
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None
