"""Which import statements `__lazy_modules__` makes lazy, from Python 3.15."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hatch_patches.syntax.source import Definition, Source, Try

_NAME = "__lazy_modules__"


class LazyModules(NamedTuple):
    """What `__lazy_modules__` holds when a statement runs."""

    listed: frozenset[str] = frozenset()
    is_computed: bool = False
    """Whether it may hold more than can be read from the code."""


_by_source: WeakKeyDictionary[Source, dict[ast.stmt, LazyModules]] = WeakKeyDictionary()


def lazy_modules_at(source: Source, statement: ast.stmt, python: tuple[int, int]) -> LazyModules:
    """The modules that this statement would import lazily: none in a definition or a `try`."""
    if python < (3, 15) or _NAME not in source.text:
        return LazyModules()
    if source not in _by_source:
        _by_source[source] = _read(source)
    return _by_source[source].get(statement, LazyModules())


def _read(source: Source) -> dict[ast.stmt, LazyModules]:
    found, held = {}, LazyModules()
    for statement, is_in_try in _simple_statements(source.tree.body, is_in_try=False):
        if not is_in_try:
            found[statement] = held
        if _NAME in source.segment(statement):
            held = _after(statement, held, source)
    return found


def _simple_statements(
    body: Sequence[ast.stmt], is_in_try: bool
) -> Iterator[tuple[ast.stmt, bool]]:
    """The module's simple statements in order, each with whether a `try` sees its exceptions."""
    for statement in body:
        if isinstance(statement, Try):
            for block in (statement.body, *(handler.body for handler in statement.handlers)):
                yield from _simple_statements(block, is_in_try=True)
            yield from _simple_statements(statement.orelse, is_in_try or bool(statement.finalbody))
            yield from _simple_statements(statement.finalbody, is_in_try)
        elif isinstance(statement, ast.If | ast.For | ast.While):
            yield from _simple_statements([*statement.body, *statement.orelse], is_in_try)
        elif isinstance(statement, ast.With):
            yield from _simple_statements(statement.body, is_in_try)
        elif isinstance(statement, ast.Match):
            for case in statement.cases:
                yield from _simple_statements(case.body, is_in_try)
        elif not isinstance(statement, Definition):
            yield statement, is_in_try


def _after(statement: ast.stmt, held: LazyModules, source: Source) -> LazyModules:
    """What the variable holds after a statement that mentions it."""
    match statement:
        case ast.Assign([ast.Name("__lazy_modules__")], value) | ast.AnnAssign(
            ast.Name("__lazy_modules__"), _, ast.expr() as value
        ):
            is_certain = source.block_of[statement].owner is source.tree
            return _joined(LazyModules() if is_certain else held, _items(value, held, source))
        case ast.AugAssign(ast.Name("__lazy_modules__"), ast.Add() | ast.BitOr(), value):
            return _joined(held, _items(value, held, source))
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("__lazy_modules__"), method), [value])):
            if method in ("append", "add"):
                return _joined(held, _items(ast.List([value]), held, source))
            if method in ("extend", "update"):
                return _joined(held, _items(value, held, source))
        case ast.Delete([ast.Name("__lazy_modules__")]):
            return LazyModules()
        case ast.Expr(ast.Constant()):
            return held
    return LazyModules(is_computed=True)


def _joined(*parts: LazyModules) -> LazyModules:
    listed = frozenset(name for part in parts for name in part.listed)
    return LazyModules(listed, any(part.is_computed for part in parts))


def _items(value: ast.expr, held: LazyModules, source: Source) -> LazyModules:
    """The modules in a collection."""
    match value:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            names = [_text(item, source) for item in items]
            return LazyModules(frozenset(filter(None, names)), None in names)
        case ast.Call(ast.Name("frozenset" | "set" | "tuple" | "list"), [inner]):
            return _items(inner, held, source)
        case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
            return _joined(_items(left, held, source), _items(right, held, source))
        case ast.Name("__lazy_modules__"):
            return held
    return LazyModules(is_computed=True)


def _text(node: ast.expr, source: Source) -> str | None:
    """A string's value, which may be built from the file's own name; None if it is unknown."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name("__name__") | ast.Attribute(ast.Name("__spec__"), "name"):
            return source.module
        case ast.Name("__package__") | ast.Attribute(ast.Name("__spec__"), "parent"):
            return source.module if source.is_package else source.module.rpartition(".")[0]
        case ast.FormattedValue(value, -1, None):
            return _text(value, source)
        case ast.JoinedStr(pieces):
            texts = [_text(piece, source) for piece in pieces]
        case ast.BinOp(left, ast.Add(), right):
            texts = [_text(left, source), _text(right, source)]
        case _:
            return None
    return None if None in texts else "".join(filter(None, texts))
