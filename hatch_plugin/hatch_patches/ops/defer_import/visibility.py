"""Refuses to move a name that nothing reads, or to take away one that other modules can see."""

from __future__ import annotations

from collections.abc import Iterator

from hatch_patches.analysis.siblings import STAR, exports, sightings
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable, is_plain

_KEEP = "set `keep-attributes = true`, so that it stays an attribute of the module"


def unused(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """A name with no use here can move only as a re-export: for a reader that can be seen."""
    first, name = variable.imports[0], variable.name
    # An earlier edit's `import a.b` has taken over the uses of `import a` in its functions.
    taken_over = is_plain(first) and any(
        is_plain(other) and other.module.startswith(f"{first.module}.")
        for other in deferral.imports.values()
        if deferral.scopes.around(other.statement).function
    )
    if not variable.is_idle or taken_over:
        return
    declared = exports(deferral.scopes)
    is_listed = declared and name in declared.listed
    if variable.companions or not (is_listed or variable.is_marked or name in deferral.taken):
        yield deferral.refusal(
            variable.statement,
            f"{variable.label} has no use in the file: it is imported for its side effects, or "
            "for other modules",
            f"drop it with `remove-import` if nothing needs it, or {LEAVE_OUT}",
        )
    elif not declared and name[0] != "_" and deferral.own_hooks("__dir__"):
        yield deferral.refusal(
            variable.statement,
            f"`import *` would no longer give `{name}`: the file has a `__dir__` and no `__all__`",
            f"first add an `__all__` with `insert-code`, or {LEAVE_OUT}",
        )


def seen_by_others(deferral: Deferral, variables: list[Variable]) -> Iterator[Problem]:
    source = deferral.source
    declared = exports(deferral.scopes)
    leaving = [variable for variable in variables if not variable.stays]
    asked = {}
    for variable in variables:
        may_go = deferral.keep or variable.stays
        if not may_go and (reason := _exported(deferral, variable)):
            message = f"others can see `{variable.name}`: {reason}"
            yield deferral.refusal(variable.statement, message, _KEEP)
        elif not deferral.keep or variable.companions:
            asked[variable.name] = variable
    starred = [] if declared else [one for one in leaving if not one.name.startswith("_")]

    for name, path, line in sightings(source, [*asked, *[STAR] * bool(starred)], deferral.package):
        if name == STAR:
            for variable in starred:
                message = f"`import *` takes `{variable.name}` from `{source.module}`"
                message += ", which has no `__all__`"
                hint = f"first spell out the star's names with `replace-import`, or {LEAVE_OUT}"
                yield Problem(State.REFUSED, message, hint, path, line)
            starred = []
        elif seen := asked.pop(name, None):
            message = f"others can see {seen.label}: this takes `{name}` from `{source.module}`"
            yield Problem(
                State.REFUSED, message, LEAVE_OUT if seen.companions else _KEEP, path, line
            )


def _exported(deferral: Deferral, variable: Variable) -> str | None:
    declared = exports(deferral.scopes)
    if declared and variable.name in declared.listed:
        return f"`__all__` lists it on line {declared.listed[variable.name]}"
    if variable.is_marked:
        return f"`{variable.name} as {variable.name}` marks it as exported"
    if deferral.source.is_package:
        return "it is imported by an `__init__.py`"
    if declared and declared.computed:
        return f"`__all__` is computed on line {declared.computed}, and may list it"
    return None
