"""Finds a pattern's matches in a file, and the definitions that `within` names."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.syntax.clues import clues_to
from hatch_patches.syntax.matching import Matcher
from hatch_patches.syntax.pattern import Captures, Pattern, is_many, last_name
from hatch_patches.syntax.source import Definition, Source, blocks, clauses


class Match(NamedTuple):
    nodes: Sequence[ast.expr] | Sequence[ast.stmt]
    """One expression, or neighbouring statements."""
    statements: Sequence[ast.stmt]
    """The statements that match, or the innermost one that holds the expression."""
    captures: Captures

    @property
    def line(self) -> int:
        return self.nodes[0].lineno


def all_definitions(source: Source) -> Iterator[tuple[str, Definition]]:
    """Every function and class with its dotted name, also those under `if` or `try`."""
    prefixes: dict[ast.AST, str] = {source.tree: ""}
    for owner, body in blocks(source.tree):
        prefix = prefixes[owner]
        for statement in body:
            prefixes.update(dict.fromkeys([statement, *clauses(statement)], prefix))
            if isinstance(statement, Definition):
                prefixes[statement] = f"{prefix}{statement.name}."
                yield prefix + statement.name, statement


def may_define(source: Source, name: str) -> bool:
    """False if the text shows that nothing has this dotted name, which spares parsing it."""
    return all(
        part in source.words and re.search(rf"{part}(?<=\s{part})[\s\\]*[(:\[]", source.words)
        for part in name.split(".")
        if part.isascii() and part.isidentifier()
    )


def definitions(source: Source, name: str) -> list[Definition]:
    """The functions and classes with this dotted name, in the order of the text."""
    if not may_define(source, name):
        return []
    found = [node for dotted, node in all_definitions(source) if dotted == name]
    return sorted(found, key=lambda node: node.lineno)


def roots(source: Source, within: str | None) -> Sequence[ast.AST]:
    """What an edit may look at: the definitions that `within` names, or else the whole file."""
    return definitions(source, within) if within else [source.tree]


def expressions(
    root: ast.AST, lines: Sequence[int] | None = None
) -> Iterator[tuple[ast.expr, ast.stmt]]:
    """Every expression below a statement or module, with the innermost statement that holds it.

    With `lines`, which are in order, it passes over the statements that touch none of them.
    """
    pending: list[tuple[ast.AST, ast.AST, ast.stmt | None]] = [(root, root, None)]
    while pending:
        node, parent, statement = pending.pop()
        if isinstance(node, ast.stmt):
            if lines is not None and not _touches(node, lines):
                continue
            statement = node
        elif isinstance(node, ast.expr) and statement and not _is_string_part(node, parent):
            yield node, statement
        pending += [(child, node, statement) for child in ast.iter_child_nodes(node)]


def _touches(statement: ast.stmt, lines: Sequence[int]) -> bool:
    decorators = statement.decorator_list if isinstance(statement, Definition) else []
    index = bisect_left(lines, (decorators[0] if decorators else statement).lineno)
    return index < len(lines) and lines[index] <= (statement.end_lineno or 0)


def _is_string_part(node: ast.expr, parent: ast.AST) -> bool:
    """Whether a node is a piece of an f-string or t-string, and not code in one of its fields."""
    # By name, as the node types of t-strings exist only from Python 3.14.
    is_spec = node is getattr(parent, "format_spec", None)
    return is_spec or type(parent).__name__ in ("JoinedStr", "TemplateStr")


def search(
    pattern: Pattern, source: Source, within: str | None = None, *, as_statements: bool = False
) -> list[Match]:
    """A pattern's matches in the order of the text, an outer match before those inside it.

    A pattern that is one expression matches it anywhere, unless `as_statements` is set.
    """
    if not may_match(pattern, source):
        return []
    if as_statements or pattern.expression is None:
        found = [match for root in roots(source, within) for match in _statements(pattern, root)]
    else:
        lines = clues_to(pattern.code).lines_in(source)
        found = [m for root in roots(source, within) for m in _expressions(pattern, root, lines)]
    return sorted(found, key=lambda match: (match.line, match.nodes[0].col_offset))


def may_match(pattern: Pattern, source: Source) -> bool:
    """False if the text shows that the pattern matches nowhere, which spares parsing it."""
    return clues_to(pattern.code).are_in(source)


def _expressions(pattern: Pattern, root: ast.AST, lines: Sequence[int] | None) -> Iterator[Match]:
    kind = ast.expr if pattern.is_only_holes else type(pattern.expression)
    matcher = Matcher(pattern)
    for node, statement in expressions(root, lines):
        if isinstance(node, kind) and (captures := matcher.match(node)) is not None:
            yield Match([node], [statement], captures)


def _statements(pattern: Pattern, root: ast.AST) -> Iterator[Match]:
    kind = ast.stmt if is_many(pattern.body[0]) else type(pattern.body[0])
    matcher = Matcher(pattern)
    for _, body in blocks(root):
        start = 0
        while start < len(body):
            found = matcher.match_from(body, start) if isinstance(body[start], kind) else None
            end, captures = found or (start, {})
            if end > start:
                yield Match(body[start:end], body[start:end], captures)
            start = max(end, start + 1)


def defaults_of(
    function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda,
) -> dict[str, ast.expr]:
    """The default of each parameter that has one."""
    args = function.args
    pairs = [
        *zip([*args.posonlyargs, *args.args][::-1], args.defaults[::-1], strict=False),
        *zip(args.kwonlyargs, args.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}


def has_decorator(definition: Definition, *names: str) -> bool:
    """Whether a decorator is, or ends in, one of these names, such as `overload` or `setter`."""
    return any(last_name(decorator) in names for decorator in definition.decorator_list)
