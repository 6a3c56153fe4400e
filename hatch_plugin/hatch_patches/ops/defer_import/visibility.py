"""Refuses to move a name that nothing reads, or to take away one that other modules can see."""

from __future__ import annotations

from collections.abc import Iterator

from hatch_patches.analysis.modules.exports import exports
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.references import references
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.ops.defer_import.hooks import own_hooks
from hatch_patches.ops.defer_import.outside_state import changes_state

_KEEP_HINT = "set `keep-attributes = true`, so that it stays an attribute of the module"
_KEEP_REMEDY = {"keep-attributes": True}


def unused(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that the file does not read, unless it is plainly a re-export."""
    first = variable.imports[0]
    # An earlier edit's `import a.b` has taken over the uses of `import a` in its functions.
    taken_over = first.is_plain and any(
        other.is_plain and other.module.startswith(f"{first.module}.")
        for other in deferral.imports
        if deferral.scopes.around(other.statement).function
    )
    if not variable.is_unread or taken_over:
        return
    group = [other for other in deferral.variables if _loads_too(deferral, other, variable)]
    is_hidden = variable.companions and not deferral.is_lazy
    if is_hidden or not any(_is_needed(deferral, other) for other in group):
        may_go = not variable.optional and not changes_state(deferral, variable)
        yield deferral.refusal(
            variable.statement,
            f"{variable.label} has no use in the file: it is imported for its side effects, or "
            "for other modules",
            f"drop it with `remove-import` if nothing needs it, or {LEAVE_OUT}",
            code="unused-import",
            remedy={"op": "remove-import"} if may_go else {},
        )


def _loads_too(deferral: Deferral, other: Variable, variable: Variable) -> bool:
    """Whether a use of the other name loads this one's module, and so shows what that is for."""
    if variable.optional:
        return other.optional is variable.optional
    if deferral.is_lazy:
        return deferral.modules_of(other.imports) == deferral.modules_of(variable.imports)
    return other is variable


def lost_to_stars(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a re-export that `import *` could no longer find."""
    name, scopes = variable.name, deferral.scopes
    is_public = variable.is_unread and name[0] != "_"
    if is_public and own_hooks(scopes, "__dir__") and not exports(scopes):
        yield deferral.refusal(
            variable.statement,
            f"`import *` would no longer give `{name}`: the file has a `__dir__` and no `__all__`",
            f"first add an `__all__` with `insert-code`, or {LEAVE_OUT}",
            code="star-import",
        )


def _is_needed(deferral: Deferral, variable: Variable) -> bool:
    """Whether the file reads a name, or plainly has it for others."""
    declared = exports(deferral.scopes)
    is_listed = bool(declared and variable.name in declared.listed)
    is_exported = is_listed or variable.is_marked_export or variable.name in deferral.reexported
    # What an `__init__.py` takes out of a module is for its users. A whole module may not be.
    first = variable.imports[0]
    is_member = first.name and deferral.modules_of([first]) == [first.module]
    is_offered = deferral.is_lazy and deferral.source.is_package and is_member
    return bool(is_exported or is_offered) or not variable.is_unread


def seen_by_others(deferral: Deferral, variables: list[Variable]) -> Iterator[Problem]:
    """Refuses the names that other modules could no longer take from this one."""
    source = deferral.source
    declared = exports(deferral.scopes)
    asked = {}
    for variable in variables:
        may_go = deferral.keep_attributes or variable.stays
        if not may_go and (reason := _why_exported(deferral, variable)):
            message = f"others can see `{variable.name}`: {reason}"
            yield deferral.refusal(
                variable.statement, message, _KEEP_HINT, code="exported-name", remedy=_KEEP_REMEDY
            )
        elif not deferral.keep_attributes or variable.companions:
            asked[variable.name] = variable
    starred = [v for v in variables if not (declared or v.stays or v.name.startswith("_"))]

    names = [*asked, STAR] if starred else list(asked)
    for name, path, line in references(source, names, deferral.package):
        if name == STAR:
            for variable in starred:
                message = f"`import *` takes `{variable.name}` from `{source.module}`"
                message += ", which has no `__all__`"
                hint = f"first spell out the star's names with `replace-import`, or {LEAVE_OUT}"
                yield Problem(State.REFUSED, message, hint, path, line, code="star-import")
            starred = []
        elif seen := asked.pop(name, None):
            message = f"others can see {seen.label}: this takes `{name}` from `{source.module}`"
            hint, remedy = (LEAVE_OUT, {}) if seen.companions else (_KEEP_HINT, _KEEP_REMEDY)
            yield Problem(
                State.REFUSED, message, hint, path, line, code="exported-name", remedy=remedy
            )


def _why_exported(deferral: Deferral, variable: Variable) -> str | None:
    declared = exports(deferral.scopes)
    if declared and variable.name in declared.listed:
        return f"`__all__` lists it on line {declared.listed[variable.name]}"
    if variable.is_marked_export:
        return f"`{variable.name} as {variable.name}` marks it as exported"
    if deferral.source.is_package:
        return "it is imported by an `__init__.py`"
    if declared and declared.computed:
        return f"`__all__` is computed on line {declared.computed}, and may list it"
    return None
