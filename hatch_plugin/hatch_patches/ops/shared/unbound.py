"""The names that an op vouches for, in `Found.must_bind`. `plan.names` holds it to them."""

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


def removed_names(removed: Iterable[ast.AST]) -> dict[str, str]:
    """The names that removed nodes bound, which nothing may need unless it is bound again."""
    return dict.fromkeys(bound_by(removed), "")


def bare_word(key: str, value: str | None) -> dict[str, str]:
    """A key's value if it is one name, with the hint in case it is a string without its quotes."""
    if not value or not value.isidentifier():
        return {}
    meant = value.title() if value in ("true", "false", "none") else repr(value)
    return {value: f'`{key}` is Python code: write `{key} = "{meant}"`, or import the name'}
