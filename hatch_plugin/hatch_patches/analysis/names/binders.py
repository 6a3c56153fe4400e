"""The names that a piece of code binds."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from hatch_patches.analysis.modules.imports import variable_of
from hatch_patches.syntax.source import Definition

_HasName = Definition | ast.ExceptHandler | ast.MatchAs | ast.MatchStar
Binder = _HasName | ast.alias | ast.MatchMapping


def name_bound_by(node: ast.AST) -> str | None:
    """The variable that an import, a definition, a handler or a pattern binds."""
    if isinstance(node, ast.alias):
        return variable_of(node)
    if isinstance(node, _HasName):
        return node.name
    return node.rest if isinstance(node, ast.MatchMapping) else None


def bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these nodes, or any below them, assign, define or import."""
    below = [node for top in nodes for node in ast.walk(top)]
    stored = {
        node.id for node in below if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    return stored.union(filter(None, map(name_bound_by, below)))
