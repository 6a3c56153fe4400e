"""Code patterns: Python with `$NAME` and `$$$NAME` holes, compared as syntax."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from hatch_patches.syntax.source import Source, parse

_ONE, _MANY = "_hp_one_", "_hp_many_"
_LEFT_OVER = ""  # The key that captures the statements after a match. No hole has this name.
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

    def may_be_in(self, source: Source) -> bool:
        """False if the file lacks one of the pattern's names, which spares parsing it."""
        return all(
            name in source.text
            for name in map(last_name, self._nodes)
            if name.isascii() and not name.startswith((_ONE, _MANY))
        )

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

    def match(self, node: ast.AST) -> Captures | None:
        """What the holes stand for, if this expression pattern matches the node."""
        return _solve((self.expression, node, None))

    def match_from(self, body: Sequence[ast.stmt], start: int) -> tuple[int, Captures] | None:
        """Where a match that starts at a statement of a block ends, and what it captures."""
        wanted, found = _Rest(self.body, 0), _Rest(body, start, is_open=not is_many(self.body[-1]))
        captures = _solve((wanted, found, None))
        if captures is None:
            return None
        captures = dict(captures)
        return len(body) - len(captures.pop(_LEFT_OVER, ())), captures


class _Rest(NamedTuple):
    """A list from some index on. An open one may have items left over after the match."""

    items: Sequence[Any]
    at: int
    is_open: bool = False


_Goals = tuple[Any, Any, "_Goals"] | None
"""What is still to compare, as a linked list, so that alternatives can share it."""


def _solve(goals: _Goals) -> Captures | None:
    """The captures with which all the goals match, or None.

    It backtracks over how much each `$$$NAME` takes, trying the least first.
    """
    alternatives: list[Iterator[tuple[_Goals, Captures]]] = [iter([(goals, {})])]
    while alternatives:
        state = next(alternatives[-1], None)
        if state is None:
            alternatives.pop()
            continue
        remaining, captures = state
        if remaining is None:
            return captures
        alternatives.append(_step(*remaining, captures))
    return None


def _step(
    wanted: Any, found: Any, later: _Goals, captures: Captures
) -> Iterator[tuple[_Goals, Captures]]:
    """The ways to go on after comparing one piece of the pattern with one of the code."""
    if isinstance(wanted, _Rest):
        yield from _step_in_list(wanted, found, later, captures)
    elif isinstance(wanted, list):
        yield (_Rest(wanted, 0), _Rest(found, 0), later), captures
    elif name := hole(wanted):
        if isinstance(found, ast.expr) and not isinstance(found, ast.Starred):
            yield from ((later, bound) for bound in _bind(name, [found], captures))
    elif name := parameters_hole(wanted):
        yield from ((later, bound) for bound in _bind(name, [found], captures))
    elif type(wanted) is not type(found):
        return
    elif isinstance(wanted, ast.AST):
        for left, right in reversed(list(zip(parts(wanted), parts(found), strict=True))):
            later = (left, right, later)
        yield later, captures
    elif _literal(wanted) == _literal(found):
        yield later, captures


def _step_in_list(
    wanted: _Rest, found: _Rest, later: _Goals, captures: Captures
) -> Iterator[tuple[_Goals, Captures]]:
    size = len(found.items)
    if wanted.at == len(wanted.items):
        if found.is_open:
            yield later, {**captures, _LEFT_OVER: found.items[found.at :]}
        elif found.at == size:
            yield later, captures
        return
    item, following = wanted.items[wanted.at], wanted._replace(at=wanted.at + 1)
    if is_many(item):
        first = size if following.at == len(wanted.items) else found.at
        for end in range(first, size + 1):
            for bound in _bind(str(hole(item)), found.items[found.at : end], captures):
                yield (following, found._replace(at=end), later), bound
    elif found.at < size:
        rest = (following, found._replace(at=found.at + 1), later)
        yield (item, found.items[found.at], rest), captures


def _bind(name: str, nodes: Sequence[ast.AST], captures: Captures) -> Iterator[Captures]:
    """Yields the captures with this hole bound, unless it is already bound to other code."""
    if is_anonymous(name):
        yield captures
    elif name not in captures:
        yield {**captures, name: nodes}
    elif same(list(captures[name]), list(nodes)):
        yield captures


def _literal(value: object) -> object:
    """A constant's value with `masked` undone, as a dollar sign in a string is no hole."""
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    return unmasked(value) if isinstance(value, str) else value
