"""Plans one patch: runs its edits in order, and holds each to its count."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hatch_patches import ops
from hatch_patches.model.change import Change
from hatch_patches.model.errors import closest
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import Found, Miss, Op
from hatch_patches.plan.markers import marker_of
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.source import Unparsable

_Confirm = Callable[[Workspace], Sequence[Problem]]
_DRIFT_HINT = (
    "if upstream has fixed this, narrow `versions` or retire the patch; otherwise update the edit"
)


class Attempt(NamedTuple):
    """The outcome for one patch: `pending`, `fixed`, `drifted` or `refused`."""

    state: State
    workspace: Workspace
    """The files with the patch made, if it is pending; else as they were."""
    changes: tuple[Change, ...] = ()
    problems: tuple[Problem, ...] = ()
    note: str = ""
    searched: tuple[str, ...] = ()
    """For a fixed patch, the files in which that was seen."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({change.path for change in self.changes}))


def plan_patch(patch: Patch, before: Workspace) -> Attempt:
    workspace = before.copy()
    changes: list[Change] = []
    problems: list[Problem] = []
    confirms: list[tuple[str, _Confirm]] = []
    all_gone = True
    for number, edit in enumerate(patch.edits, 1):
        later: list[_Confirm] = []
        made, wrong, gone = _plan_edit(edit, workspace, marker_of(patch), later)
        changes += made
        all_gone &= gone
        label = f"edit {number}, {edit.op}" if len(patch.edits) > 1 else edit.op
        problems += _labelled(wrong, label)
        confirms += [(label, confirm) for confirm in later]

    if problems and all_gone and patch.skip_if_gone:
        return _fixed(patch, before, "its targets are gone and `if-gone` is `skip`")
    attempt = Attempt(State.PENDING, workspace, tuple(changes))
    if not problems:
        problems += _unparsable(attempt.files, workspace)
    if not problems:
        problems += [one for label, ask in confirms for one in _labelled(ask(workspace), label)]
    if problems:
        drifted = any(problem.state is State.DRIFTED for problem in problems)
        return Attempt(State.DRIFTED if drifted else State.REFUSED, before, (), tuple(problems))
    if not changes:
        return _fixed(patch, before, "upstream already has the result of every edit")
    return attempt


def _fixed(patch: Patch, workspace: Workspace, note: str) -> Attempt:
    searched = tuple(path for edit in patch.edits for path in files_of(edit, workspace))
    return Attempt(State.FIXED, workspace, note=note, searched=searched)


def _labelled(problems: Sequence[Problem], label: str) -> list[Problem]:
    return [replace(one, message=f"{one.message} ({label})") for one in problems]


def files_of(edit: Edit, workspace: Workspace) -> Sequence[str]:
    """The files that an edit looks at. May raise Refusal."""
    return ops.get(edit.op).paths(edit, workspace)


def _plan_edit(
    edit: Edit, workspace: Workspace, marker: str, later: list[_Confirm]
) -> tuple[list[Change], list[Problem], bool]:
    """The edit's changes, its problems, and whether its files are there with no target."""
    op = ops.get(edit.op)
    try:
        paths = files_of(edit, workspace)
    except Refusal as refusal:
        return [], [refusal.problem], False
    if not paths:
        return [], [_no_files(edit, op, workspace)], False

    found = {path: _find(op, edit, path, workspace) for path in paths}
    problems = [problem for one in found.values() for problem in one.problems]
    gone = not problems and not any(one.targets for one in found.values())
    # A file that could not be searched, or has its own problem, makes a count meaningless.
    if not any(one.problems and not one.targets for one in found.values()):
        problems = [*_miscount(op, edit, found, workspace), *problems]
    if problems:
        return [], problems, gone and all(workspace.read(path) is not None for path in paths)

    later += [one.confirm for one in found.values() if one.targets and one.confirm]
    changes = [one.change for one in found.values() if one.targets and one.change]
    try:
        for change in changes:
            workspace.make(change, marker, by_syntax=op.python_only)
    except Refusal as refusal:
        return [], [refusal.problem], False
    return changes, [], gone


def _find(op: Op[Any], edit: Edit, path: str, workspace: Workspace) -> Found:
    try:
        return op.find(edit, path, workspace)
    except Refusal as refusal:
        return Found(problems=[_explained(refusal, workspace)])
    except RecursionError:
        message = "the code is nested too deeply to analyse"
        hint = "use `replace-text` or `apply-diff` for this file"
        return Found(problems=[Problem(State.REFUSED, message, hint, path)])


def _explained(refusal: Refusal, workspace: Workspace) -> Problem:
    if isinstance(refusal, Unparsable) and workspace.python > sys.version_info[:2]:
        version = "{}.{}".format(*workspace.python)
        hint = f"the file may use newer syntax: run `patches` with Python {version} or later"
        return replace(refusal.problem, hint=hint)
    return refusal.problem


def _no_files(edit: Edit, op: Op[Any], workspace: Workspace) -> Problem:
    patterns = edit["files"] or ("**",)
    paths = [path for path in workspace.paths() if path.endswith(".py") or not op.python_only]
    paths = [path for path in paths if path not in patterns]
    name = patterns[0].rpartition("/")[2]
    moved = [path for path in paths if path.rpartition("/")[2] == name]
    nearest = closest(patterns[0], moved or paths) or next(iter(moved), None)
    kind = "Python file" if op.python_only else "file"
    return Problem(
        State.DRIFTED,
        f"expected a {kind} that matches {', '.join(patterns)}; the package has none",
        f"patterns start at the site-packages folder; {_DRIFT_HINT}",
        detail=f"nearest: {nearest}" if nearest else "",
    )


def _miscount(
    op: Op[Any], edit: Edit, found: dict[str, Found], workspace: Workspace
) -> list[Problem]:
    places = [
        f"{path}:{line}" + " (already fixed)" * (line not in one.targets)
        for path, one in found.items()
        for line in sorted([*one.targets, *one.fixed])
    ]
    empty = [path for path, one in found.items() if not one.targets and not one.fixed]
    if edit["count"] is None or (empty and edit.defaults["count"] is None):
        misses = {path: op.miss(edit, [path], workspace) for path in empty}
        return [_drift(f"expected {m.expected}", m, path, []) for path, m in misses.items()]

    count = edit["count"]
    at_most = len(places) + sum(len(one.lookalikes) for one in found.values())
    if count in (len(places), at_most) or (count == "+" and at_most):
        return []
    try:
        miss = op.miss(edit, empty or list(found), workspace)
    except (Refusal, RecursionError):  # A file that `find` had no need to parse.
        miss = op.miss(edit, [], workspace)
    if count != "+" and len(places) > count:
        hint = f"if every one needs the edit, set `count = {len(places)}`; otherwise narrow it"
        miss = Miss(miss.expected, hint=hint)
    wanted = {"+": "1 or more matches", 1: "1 match"}.get(count, f"{count} matches")
    searched = f" in {len(found)} files" if len(found) > 1 else ""
    message = f"expected {wanted} of {miss.expected}{searched}, found {len(places)}"
    return [_drift(message, miss, next(iter(found)) if len(found) == 1 else None, places)]


def _drift(message: str, miss: Miss, path: str | None, places: list[str]) -> Problem:
    lines = [f"found: {place}" for place in places[:20]]
    if len(places) > 20:
        lines.append(f"and {len(places) - 20} more")
    if miss.nearest:
        where = ":".join(str(part) for part in (miss.path, miss.line) if part)
        lines += [f"nearest: {where}", *(f"  {line}" for line in miss.nearest.splitlines())]
    return Problem(State.DRIFTED, message, miss.hint or _DRIFT_HINT, path, None, "\n".join(lines))


def _unparsable(paths: Sequence[str], workspace: Workspace) -> list[Problem]:
    problems = []
    for path in paths:
        try:
            if path.endswith(".py") and workspace.read(path) is not None:
                workspace.parsed(path)
        except Refusal as refusal:
            problem = _explained(refusal, workspace)
            if problem is refusal.problem:
                problem = replace(problem, hint="correct the code that the patch puts there")
            message = f"the result would not compile: {problem.message}"
            problems.append(replace(problem, message=message))
    return problems
