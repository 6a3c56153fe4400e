"""Whether an edit's result stands where its old code stood."""

from __future__ import annotations

import ast
from collections.abc import Collection, Container

from hatch_patches.syntax.pattern import Pattern, hole, last_name
from hatch_patches.syntax.search import roots
from hatch_patches.syntax.source import Source


def is_pinned(
    source: Source, within: str | None, replaced: Collection[ast.expr], matched: Container[ast.AST]
) -> bool:
    """Whether `within` names the place, and the `replaced` names are used there only in matches.

    Another use may be the old code with a further argument, or under an alias.
    """
    if not within:
        return False
    names = {last_name(node) for node in replaced if not hole(node)} - {""}
    attributes = {node.attr for node in replaced if isinstance(node, ast.Attribute)}
    for alias in (node for node in ast.walk(source.tree) if isinstance(node, ast.alias)):
        if alias.name in attributes:  # After `from numpy import float`, `float` is the old code.
            return False
        if alias.name in names and alias.asname:
            names.add(alias.asname)
    for statement in source.tree.body:
        if isinstance(statement, ast.Assign) and last_name(statement.value) in attributes:
            names.update(map(last_name, statement.targets))
    assigned = {node.id for node in replaced if isinstance(node, ast.Name) and _is_assigned(node)}
    nodes = (node for root in roots(source, within) for node in ast.walk(root))
    uses = (node for node in nodes if _word(node) in names and node not in matched)
    return not any(_word(use) not in assigned or _is_assigned(use) for use in uses)


def names_replaced(old: Pattern, new: Pattern) -> list[ast.expr]:
    """What the old code calls or assigns, and its other names that the new code does not keep."""
    kept = {ast.dump(node) for statement in new.body for node in ast.walk(statement)}
    nodes = [node for statement in old.body for node in ast.walk(statement)]
    changed = [node for node in nodes if ast.dump(node) not in kept]
    used = [node.func for node in nodes if isinstance(node, ast.Call)]
    used += [node for node in nodes if isinstance(node, ast.Name) and _is_assigned(node)]
    used += [node for node in changed if isinstance(node, ast.Attribute | ast.Name)]
    owners = {node.value for node in changed if isinstance(node, ast.Attribute)}
    return [node for node in used if node not in owners]


def _is_assigned(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _word(node: ast.AST) -> object:
    """A name, an attribute, or a constant such as the string that `getattr` takes."""
    return node.value if isinstance(node, ast.Constant) else last_name(node)
