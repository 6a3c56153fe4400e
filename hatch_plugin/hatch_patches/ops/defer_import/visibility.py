"""Refuses to take away an attribute that other modules can see."""

from __future__ import annotations

from collections.abc import Iterator

from hatch_patches.model.problems import Problem, State
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.ops.siblings import STAR, exports, sightings

_KEEP = "set `keep-attributes = true`, so that it stays an attribute of the module"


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
    if any(one.alias.asname == one.alias.name for one in variable.imports):
        return f"`{variable.name} as {variable.name}` marks it as exported"
    if deferral.source.is_package:
        return "it is imported by an `__init__.py`"
    if declared and declared.computed:
        return f"`__all__` is computed on line {declared.computed}, and may list it"
    return None
