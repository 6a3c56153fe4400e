"""Refuses a patch that leaves code reading a name which nothing binds.

This is asked after the patch's last edit, so the edit that mends a use may come in any order.
The analysis is imported only then, since `verify` loads every op that a patch names.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from hatch_patches.model.problems import Problem
from hatch_patches.ops.shared.base import Confirm
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source


def bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these nodes, or any below them, assign, define or import."""
    from hatch_patches.analysis.scopes import name_bound_by

    below = [node for top in nodes for node in ast.walk(top)]
    stored = {
        node.id for node in below if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    return stored.union(filter(None, map(name_bound_by, below)))


def keeps_names(before: Source, removed: Sequence[ast.AST]) -> Confirm:
    """A check that nothing still needs the names which the removed nodes bound."""

    def confirm(package: Package) -> list[Problem]:
        names = bound_by(removed)
        if not names or package.read(before.path) is None:
            return []
        from hatch_patches.ops.shared.lost_names import still_needed

        return list(still_needed(names, before, package))

    return confirm


def knows_value(key: str, value: str | None, path: str) -> Confirm:
    """A check that a key's value, if it is a bare word, is a bound name and no unquoted string."""

    def confirm(package: Package) -> list[Problem]:
        word = value or ""
        if not word.isidentifier() or package.read(path) is None:
            return []
        from hatch_patches.ops.shared.lost_names import failing_uses, unbound

        source = package.source(path)
        meant = word.title() if word in ("true", "false", "none") else repr(word)
        hint = f'`{key}` is Python code: write `{key} = "{meant}"`, or import the name'
        lines = failing_uses(source, [word], package).values()
        return [unbound(word, source, line, hint) for line in lines]

    return confirm
