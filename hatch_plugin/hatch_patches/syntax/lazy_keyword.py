"""Parses Python 3.15's `lazy import` on any Python, as the target may be newer than the tool."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Collection

_LAZY = re.compile(r"(^|[:;])([ \t\f]*)lazy([ \t]+)(import|from)\b")


def parse_with_lazy(text: str) -> ast.Module:
    """`ast.parse` for text with LF. A lazy import has `is_lazy` set, as on Python 3.15."""
    try:
        return ast.parse(text)
    except SyntaxError:
        if sys.version_info >= (3, 15) or "lazy" not in text:
            raise
    lines = text.split("\n")
    suspects = {n for n, line in enumerate(lines, 1) if "lazy" in line and _LAZY.search(line)}
    tree, real = _parse_without_keyword(lines, suspects)
    # The others are lines of strings, which must keep their text.
    return tree if real == suspects else _parse_without_keyword(lines, real)[0]


def _parse_without_keyword(
    lines: list[str], numbers: Collection[int]
) -> tuple[ast.Module, set[int]]:
    """The tree, with the keyword blanked on these lines, and the lines that have a lazy import."""
    plain = list(lines)
    for number in numbers:
        # `lazy import a` becomes `import      a`, so that every node keeps its position.
        plain[number - 1] = _LAZY.sub(r"\1\2\4\3    ", lines[number - 1])
    tree, real = ast.parse("\n".join(plain)), set()
    for node in _imports(tree):
        if lines[node.lineno - 1].encode().startswith(b"lazy", node.col_offset):
            vars(node)["is_lazy"] = 1
            real.add(node.lineno)
    return tree, real


def _imports(tree: ast.Module) -> list[ast.Import | ast.ImportFrom]:
    """Expressions are most of a tree, and hold no import."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            nodes += getattr(node, field, ())
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
