"""Reads such as `a.b.c` after `import a`, which work only because `a.b` is imported too."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import takewhile

from hatch_patches.analysis.modules.imports import Imported, all_imports
from hatch_patches.analysis.names.scopes import Scope, Scoped, Scopes


def imports_behind(name: str, scope: Scope) -> list[Imported]:
    """The imports among the bindings of the variable that a name means in a scope."""
    bindings = scope.file.bindings(name, scope.owner(name))
    return list(filter(None, (scope.file.import_of(node) for node, _ in bindings)))


def reads_through(
    scopes: Scopes, moving: Sequence[Imported], staying: Sequence[Imported]
) -> Iterator[Scoped]:
    """The reads of other variables that need one of the `moving` imports to have run."""
    others = [found for found in all_imports(scopes.source) if found not in moving]
    for imported in moving:
        above = [found for found in others if imported.full_name.startswith(f"{found.target}.")]
        for name in dict.fromkeys(found.bound for found in above):
            for read in scopes.reads(name):
                behind = [found for found in imports_behind(name, read.scope) if found in others]
                if origin := next((found for found in behind if found in above), None):
                    path = [*origin.target.split("."), *attributes_of(scopes, read.node)]
                    if _depends(path, imported, [*staying, *behind]):
                        yield read


def attributes_of(scopes: Scopes, node: ast.AST) -> Iterator[str]:
    """`b` and `c`, for the `a` of `a.b.c`."""
    while isinstance(node := scopes.parent[node], ast.Attribute):
        yield node.attr


def _shared_depth(path: Sequence[str], other: Sequence[str]) -> int:
    """How many parts two dotted paths have in common at their start."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(path, other, strict=False))))


def _depends(path: list[str], moving: Imported, given: list[Imported]) -> bool:
    """Whether a dotted path enters a module that `moving` loads and none of `given` does."""
    wanted = moving.full_name.split(".")
    loaded = max(_shared_depth(imported.full_name.split("."), wanted) for imported in given)
    if moving.is_plain:
        is_handed_on = path == wanted[: len(path)]
        return (len(wanted) if is_handed_on else _shared_depth(path, wanted)) > loaded
    if moving.name and path == wanted:
        path = path[:-1]  # With no attribute taken from it, it is a function or a class.
    return _shared_depth(path, wanted) > loaded and path[:2] != ["os", "path"]
