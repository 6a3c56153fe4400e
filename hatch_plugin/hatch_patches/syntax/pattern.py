"""Code patterns: Python with `$NAME` and `$$$NAME` holes, compared as syntax."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from hatch_patches.syntax.source import parse

_ONE, _MANY = "_hp_one_", "_hp_many_"
# `str` is the text of the code in a t-string's field.
_LAYOUT_FIELDS = ("ctx", "kind", "str", "type_comment", "type_ignores")

Captures = Mapping[str, Sequence[ast.AST]]


def masked(code: str) -> str:
    """A pattern as code that Python can parse: each hole becomes a name with a reserved prefix.

    A `$$$NAME` is also starred, so that it may follow a keyword argument.
    """
    code = re.sub(r"\$\$\$", f"*{_MANY}", code)
    return re.sub(r"\$(?=[A-Za-z_])", _ONE, code)


def unmasked(code: str) -> str:
    """The reverse of `masked`."""
    return code.replace(f"*{_MANY}", "$$$").replace(_ONE, "$")


def is_masked(name: str) -> bool:
    """Whether an identifier of a pattern is what `masked` has made of a hole."""
    return _ONE in name or _MANY in name


def hole(node: object) -> str | None:
    """The `$NAME` or `$$$NAME` that a node of a pattern is, if it is one."""
    if isinstance(node, ast.Name):
        return unmasked(node.id) if node.id.startswith(_ONE) else None
    if isinstance(node, ast.Expr):
        node = node.value
    if isinstance(node, ast.Starred) and isinstance(node.value, ast.Name):
        return unmasked(f"*{node.value.id}") if node.value.id.startswith(_MANY) else None
    return None


def is_many(node: object) -> bool:
    """Whether a node is a `$$$NAME` hole, which stands for any number of things."""
    return (hole(node) or "").startswith("$$$")


def parameters_hole(node: object) -> str | None:
    """The `$$$NAME` that is the whole parameter list of a `def` in a pattern."""
    if isinstance(node, ast.arguments) and node.vararg and node.vararg.arg.startswith(_MANY):
        is_alone = len(list(ast.walk(node))) == 2
        return unmasked(f"*{node.vararg.arg}") if is_alone else None
    return None


def is_anonymous(name: str) -> bool:
    """Whether a hole is `$_` or `$$$`, which capture nothing and so may each match other code."""
    return name.lstrip("$") in ("", "_")


def arguments(node: ast.Call | ast.ClassDef) -> list[ast.expr | ast.keyword]:
    """Positional and keyword arguments as one list, in the order of the text."""
    items: list[ast.expr | ast.keyword] = [*node.keywords]
    items += node.args if isinstance(node, ast.Call) else node.bases
    return sorted(items, key=lambda item: (item.lineno, item.col_offset))


def last_name(node: ast.AST) -> str:
    """The `b` of `b` and of `a.b`; empty for any other node."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def parts(node: ast.AST) -> list[Any]:
    """The values of a node's fields, without those that only record its spelling or context."""
    fields = {name: getattr(node, name, None) for name in node._fields}
    if isinstance(node, ast.Call | ast.ClassDef):
        fields |= {"args": None, "bases": None, "keywords": arguments(node)}
    elif isinstance(node, ast.JoinedStr):  # Some versions keep empty pieces.
        fields["values"] = [
            piece
            for piece in node.values
            if not isinstance(piece, ast.Constant) or piece.value != ""
        ]
    return [value for name, value in fields.items() if name not in _LAYOUT_FIELDS]


def same(left: Any, right: Any, swaps: Mapping[ast.AST, ast.AST] | None = None) -> bool:
    """Whether two nodes, or lists of them, are the same syntax.

    A node of `left` that is a key of `swaps` is compared as if it were the value.
    """
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        if swaps and isinstance(left, ast.AST):
            left = swaps.get(left, left)
        if type(left) is not type(right):
            return False
        if isinstance(left, ast.AST):
            pending += zip(parts(left), parts(right), strict=True)
        elif isinstance(left, list) and len(left) == len(right):
            pending += zip(left, right, strict=True)
        elif left != right:
            return False
    return True


class Pattern:
    """Code at column 0, which may have holes. Raises SyntaxError if it is not Python."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.body = parse(masked(code)).body

    @cached_property
    def expression(self) -> ast.expr | None:
        """The pattern as an expression, if it is just one."""
        if len(self.body) == 1 and isinstance(only := self.body[0], ast.Expr):
            with suppress(SyntaxError):  # A star in front, or a semicolon behind.
                parse(f"({masked(self.code)}\n)")
                return only.value
        return None

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return [node for statement in self.body for node in ast.walk(statement)]

    @cached_property
    def holes(self) -> frozenset[str]:
        return frozenset(
            filter(None, [*map(hole, self._nodes), *map(parameters_hole, self._nodes)])
        )

    @property
    def is_only_holes(self) -> bool:
        return bool(hole(self.expression)) or all(map(is_many, self.body))

    @cached_property
    def repeated_holes(self) -> list[str]:
        """The holes that stand in several places, and must match the same code in each."""
        nodes = [node for node in self._nodes if not isinstance(node, ast.Expr)]
        names = Counter(hole(node) or parameters_hole(node) for node in nodes)
        return [name for name in self.holes if names[name] > 1 and not is_anonymous(name)]

    def misplaced_hole(self) -> str | None:
        """The first hole that stands where what it captures could not; None if all are in order."""
        signatures = [
            node.args.vararg
            for node in self._nodes
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and parameters_hole(node.args)
        ]
        for node in self._nodes:
            if hole(node) or isinstance(node, ast.Constant) or node in signatures:
                continue
            takes_many = isinstance(node, ast.Call | ast.ClassDef | ast.List | ast.Tuple | ast.Set)
            for part in parts(node):
                for item in part if isinstance(part, list) else [part]:
                    if isinstance(item, str) and _ONE in item:
                        return unmasked(item)
                    if isinstance(item, str) and _MANY in item and not isinstance(node, ast.Name):
                        return unmasked(f"*{item}")
                    if is_many(item) and not (takes_many or isinstance(item, ast.stmt)):
                        return hole(item)
        return None


@lru_cache(maxsize=32)
def pattern_of(code: str) -> Pattern:
    """`Pattern(code)`, parsed once for all the files of an edit."""
    return Pattern(code)
