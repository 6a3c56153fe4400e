"""Refuses where code reaches the module's variables, or a function's, by name."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.names.namespaces import evals_of, global_lookups, locals_listings
from hatch_patches.analysis.names.scopes import Scoped, position
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.ops.defer_import.hooks import is_hook, is_loader
from hatch_patches.ops.defer_import.placement import anchors


def looked_up(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that code may reach through `globals()`, `eval` or the like."""
    if variable.stays:
        return
    name = variable.name
    lookups = [
        place
        for place in global_lookups(deferral.evaluator, name)
        if place.scope.name.partition(".")[0] != "__dir__"
        and not any(
            is_hook(scope.node) or is_loader(scope.node) for scope in place.scope.outwards()
        )
    ]
    if deferral.is_lazy:  # It is loaded by any read but that of the module's dict.
        lookups = [place for place in lookups if not _takes_attribute(deferral, place)]
    else:
        lookups += evals_of(deferral.scopes, name)
    for node, _ in lookups:
        yield deferral.refusal(
            node,
            f"`{name}` may be looked up dynamically, through `{ast.unparse(node)}`",
            f"first make that lookup explicit with another edit, or {LEAVE_OUT}",
            code="dynamic-lookup",
        )


def _takes_attribute(deferral: Deferral, namespace: Scoped) -> bool:
    """Whether an expression is the module, and is only asked for an attribute."""
    match deferral.scopes.parent[namespace.node]:
        case ast.Call(ast.Name("getattr" | "hasattr" | "setattr")):
            return True
        case ast.Attribute(attr=attribute):
            return attribute != "__dict__" and bool(deferral.evaluator.names(namespace))
    return False


def listed_as_local(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses where a function lists its variables, as `f(**locals())` does."""
    scopes = deferral.scopes
    for call, scope in locals_listings(deferral.evaluator):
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
