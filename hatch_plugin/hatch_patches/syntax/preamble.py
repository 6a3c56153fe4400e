"""The start of a body: what has to stay first, and how to insert at a position in it."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from hatch_patches.syntax.source import is_string
from hatch_patches.syntax.splicer import Splicer


def is_future(statement: ast.AST) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def preamble_length(body: Sequence[ast.stmt]) -> int:
    """How many statements nothing may precede: the docstring and `__future__` imports."""
    length = int(bool(body) and is_string(body[0]))
    while length < len(body) and is_future(body[length]):
        length += 1
    return length


def insert_at(splicer: Splicer, body: Sequence[ast.stmt], position: int, code: str) -> None:
    """Inserts code after that many statements of a body, which for a module may be empty."""
    if position:
        splicer.insert_after(body[position - 1], code)
    elif body:
        splicer.insert_before(body[0], code)
    else:
        splicer.append(code)
