"""Which statements give a variable its value at a read, and which store into its object."""

from __future__ import annotations

import ast
from collections import defaultdict

from hatch_patches.analysis.names.builtin_names import ANY_BUILTIN
from hatch_patches.analysis.names.scopes import Comprehension, Def, Scope, Scoped, position

_ADD_ITEMS = ("append", "add", "extend")


def reaching(bindings: list[Scoped], read: ast.Name) -> list[Scoped]:
    """Leaves out the bindings that come after a read, or are overwritten before it."""
    earlier = [binding for binding in bindings if _is_made_before(binding, read)]
    for index in reversed(range(1, len(earlier))):
        if earlier[index].scope.file.always_binds(earlier[index].node, read):
            return earlier[index:]
    return earlier or ([] if read.id in ANY_BUILTIN else bindings)


def _is_made_before(binding: Scoped, read: ast.Name) -> bool:
    """`x = f(x)` binds only where it ends."""
    holder = binding.scope.file.parent.get(binding.node)
    if isinstance(holder, ast.Assign):
        return (holder.end_lineno or 0, holder.end_col_offset or 0) <= position(read)
    return position(binding.node) < position(read)


def assigned_from(target: ast.AST, scope: Scope) -> tuple[ast.expr | None, bool]:
    """The expression that a target gets, and whether it gets only an item of that."""
    holder, targets = scope.file.parent[target], []
    while isinstance(holder, ast.Tuple | ast.List):
        targets, holder = holder.elts, scope.file.parent[holder]
    match holder:
        case ast.Assign(value=ast.Tuple(elts=right)) if target in targets:
            return dict(zip(targets, right, strict=False)).get(target), False
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            return holder.value, bool(targets)
        case ast.NamedExpr() if holder in scope.nodes:
            return holder.value, False
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return holder.iter, True
        case ast.withitem():
            return holder.context_expr, False
    return holder.generators[0].iter if isinstance(holder, Comprehension) else None, True


def stores_into(scope: Scope, variable: str) -> dict[str, list[ast.AST]]:
    """By attribute, a scope's nodes that store into a variable's object. Items are under ""."""
    found: dict[str, list[ast.AST]] = defaultdict(list)
    for read in scope.reads.get(variable, ()):
        match holder := scope.file.parent[read]:
            case ast.Attribute(ctx=ast.Store()):
                found[scope.mangled(holder.attr)].append(holder)
            case ast.Subscript(ctx=ast.Store()) if holder.value is read:
                found[""].append(holder)
            case ast.Attribute() if holder.attr in _ADD_ITEMS:
                found[""] += [c for c in [scope.file.parent[holder]] if isinstance(c, ast.Call)]
    return dict(found)


def setters_of(cls: Scope, attribute: str) -> list[Scope]:
    """The methods of a class that assign an attribute of `self`."""
    source, written = cls.file.source, attribute.rpartition("__")[2]
    nodes = (
        node for node in cls.inner if isinstance(node, Def) and written in source.segment(node)
    )
    methods = (method for method in map(cls.child, nodes) if method.positional)
    return [method for method in methods if attribute in stores_into(method, method.positional[0])]
