"""Refuses where code reaches the module's variables, or a function's, by name."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.names.namespaces import is_spelled, locals_listings
from hatch_patches.analysis.names.scopes import position
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.ops.defer_import.hooks import is_hook, is_loader
from hatch_patches.ops.defer_import.placement import anchors


def looked_up(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that code may reach through `globals()`, `eval` or the like."""
    name = variable.name
    for lookup in () if variable.stays else deferral.lookups:
        node, scope = lookup.place
        is_ours = any(is_hook(outer.node) or is_loader(outer.node) for outer in scope.outwards())
        if is_ours or scope.name.partition(".")[0] == "__dir__":
            continue
        # A lazy name is loaded by any read but that of the module's dict.
        if not lookup.reaches(name) or (deferral.is_lazy and not (lookup.reads and lookup.by_dict)):
            continue
        # A computed key that is only assigned to is this name only if the file spells it somewhere.
        if lookup.reads or is_spelled(deferral.scopes, name):
            yield deferral.refusal(
                node,
                f"`{name}` may be looked up dynamically, through `{ast.unparse(node)}`",
                f"first make that lookup explicit with another edit, or {LEAVE_OUT}",
                code="dynamic-lookup",
            )


def listed_as_local(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses where a function lists its variables, as `f(**locals())` does."""
    scopes = deferral.scopes
    for call, scope in locals_listings(scopes, deferral.evaluator):
        host = scope.function
        if not host or host not in variable.hosts:
            continue
        first = anchors(scopes, host, variable.hosts[host])[0]
        loops = [node for node in scopes.ancestors(first) if isinstance(node, ast.For | ast.While)]
        if position(call) >= min(map(position, [first, *loops])):
            yield deferral.refusal(
                call,
                f"`{ast.unparse(call)}` in `{host.name}` would now include `{variable.name}`",
                LEAVE_OUT,
                code="dynamic-lookup",
            )
