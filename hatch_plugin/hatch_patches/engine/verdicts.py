"""Which states let a command succeed, and what to tell the user about those that do not."""

from __future__ import annotations

from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State

_SHOWN_FILES = 10
_NOT_IN_EFFECT = {
    State.PENDING: "the patch is not applied",
    State.STALE: "the patch is out of date",
}
_LEFT_OVER = {
    State.SKIPPED: "widen the gate if the patch is still needed, or delete the patch",
    State.FIXED: "delete the patch",
    State.ORPHANED: "pass its patch file too, or revert it with `patches apply --prune`",
}
_ORPHAN = Problem(
    State.ORPHANED,
    "it is applied, but not among the patches given",
    "if it was deleted or renamed, `patches apply --prune` takes it out; "
    "if it is another folder's or the catalog's, give those too; "
    "if it is a base image's, pass --keep-orphans",
    code="orphaned",
)


def judged(result: Result, *, strict: bool, keep_orphans: bool = False) -> Result:
    """The result, failed unless its state is one in which the environment may be left."""
    state = result.state
    if not result.ok or state is State.APPLIED:
        return result
    if state in _NOT_IN_EFFECT:
        hint = "run `patches apply`, after the last step that installs packages"
        message = ": ".join(filter(None, [_NOT_IN_EFFECT[state], result.note]))
        detail = "\n".join(result.files[:_SHOWN_FILES])
        if more := len(result.files[_SHOWN_FILES:]):
            detail += f"\nand {more} more; --json lists them all"
        return _failed(result, Problem(state, message, hint, detail=detail, code="not-applied"))
    if result.definition.required or strict:
        rule = "`required = true`" if result.definition.required else "--strict"
        message = f"{result.note}; with {rule}, a patch must be applied, not {state}"
        return _failed(result, Problem(state, message, _LEFT_OVER[state], code="must-be-applied"))
    if state is State.ORPHANED and not keep_orphans:
        return _failed(result, _ORPHAN)
    return result


def _failed(result: Result, *problems: Problem) -> Result:
    return result._replace(note="", problems=problems, ok=False)
