"""Where in a function a deferred import goes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from itertools import takewhile

from hatch_patches.analysis.scopes import Scope, Scopes, position
from hatch_patches.analysis.values import written_name
from hatch_patches.syntax.source import Try

_LOOP = ast.For | ast.AsyncFor | ast.While


def anchor(scopes: Scopes, host: Scope, uses: Sequence[ast.AST]) -> ast.stmt:
    """The statement that the import goes before: in the innermost suitable block with all uses."""
    source = scopes.source
    paths = []
    for use in uses:
        inside = takewhile(lambda node: node is not host.node, scopes.ancestors(use))
        paths.append([node for node in inside if isinstance(node, ast.stmt)][::-1])
    found = min((path[0] for path in paths), key=position)
    for level in zip(*paths, strict=False):
        first = min(level, key=position)
        owner, body = source.block_of[first]
        if any(
            source.block_of[statement].body is not body for statement in level
        ) or _is_unsuitable(owner, body):
            break
        if not source.is_elif(first):
            found = first
        if any(statement is not first for statement in level):
            break
    return found


def _is_unsuitable(owner: ast.AST, body: list[ast.stmt]) -> bool:
    """Whether a block repeats, would swallow the import's failure, or is a class's body."""
    if isinstance(owner, ast.With | ast.AsyncWith):
        managers = [written_name(item.context_expr).rpartition(".")[2] for item in owner.items]
        return any(
            name.lower().startswith(("suppress", "raises", "assertraises")) for name in managers
        )
    return isinstance(owner, _LOOP | Try | ast.ClassDef) and body is owner.body
