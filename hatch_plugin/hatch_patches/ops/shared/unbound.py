"""The names that a piece of code binds."""

from __future__ import annotations

import ast
from collections.abc import Iterable


def bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these nodes, or any below them, assign, define or import."""
    from hatch_patches.analysis.names.scopes import name_bound_by  # Slow to import, for `verify`.

    below = [node for top in nodes for node in ast.walk(top)]
    stored = {
        node.id for node in below if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    return stored.union(filter(None, map(name_bound_by, below)))
