"""Plans one patch: runs its edits in order, and holds each to its count."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hatch_patches import ops
from hatch_patches.model.change import Change
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import Confirm, Finder, Found
from hatch_patches.plan.drift import miscount, no_files
from hatch_patches.plan.markers import marker_of
from hatch_patches.plan.names import NameCheck
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.source import Unparsable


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
    warnings: tuple[Problem, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({change.path for change in self.changes}))


class _Step(NamedTuple):
    """The outcome for one edit."""

    changes: Sequence[Change] = ()
    problems: Sequence[Problem] = ()
    confirms: Sequence[Confirm] = ()
    is_gone: bool = False
    """Whether its files are there, with no target in them."""
    warnings: Sequence[Problem] = ()


def plan_patch(patch: Patch, before: Workspace) -> Attempt:
    """What the patch would do to the files. `before` is left as it is."""
    workspace, marker = before.copy(), marker_of(patch)
    names = NameCheck(before)
    edits = {_label(patch, number, edit): edit for number, edit in enumerate(patch.edits, 1)}
    steps = {
        label: _plan_edit(edit, label, workspace, marker, names) for label, edit in edits.items()
    }
    problems = [
        replace(problem, edit=label) for label, step in steps.items() for problem in step.problems
    ]
    if problems and patch.skip_if_gone and all(step.is_gone for step in steps.values()):
        return _fixed(patch, before, "its targets are gone and `if-gone` is `skip`")

    changes = tuple(change for step in steps.values() for change in step.changes)
    attempt = Attempt(State.PENDING, workspace, changes)
    problems = problems or _unparsable(attempt.files, workspace)
    if not problems:
        problems = _unconfirmed(steps, workspace)
        if all(problem.is_warning for problem in problems):
            problems += names.problems(workspace)
    problems += [replace(w, edit=label) for label, step in steps.items() for w in step.warnings]
    warnings = tuple(problem for problem in problems if problem.is_warning)
    if problems := [problem for problem in problems if not problem.is_warning]:
        drifted = any(problem.state is State.DRIFTED for problem in problems)
        return Attempt(State.DRIFTED if drifted else State.REFUSED, before, (), tuple(problems))
    if not changes:
        attempt = _fixed(patch, before, "upstream already has the result of every edit")
    return attempt._replace(warnings=warnings)


def files_of(edit: Edit, workspace: Workspace) -> Sequence[str]:
    """The files that an edit looks at. May raise Refusal."""
    return ops.get(edit.op).paths(edit, workspace)


def _label(patch: Patch, number: int, edit: Edit) -> str:
    number = edit.number or number
    return f"edit {number}, {edit.op}" if max(number, len(patch.edits)) > 1 else edit.op


def _fixed(patch: Patch, workspace: Workspace, note: str) -> Attempt:
    searched = tuple(path for edit in patch.edits for path in files_of(edit, workspace))
    return Attempt(State.FIXED, workspace, note=note, searched=searched)


def _plan_edit(
    edit: Edit, label: str, workspace: Workspace, marker: str, names: NameCheck
) -> _Step:
    """Makes the edit in the workspace, unless it has problems."""
    try:
        paths = files_of(edit, workspace)
    except Refusal as refusal:
        return _Step(problems=[refusal.problem])
    if not paths:
        return _Step(problems=[no_files(edit, workspace)])

    op = ops.get(edit.op)
    with op.finder(edit, workspace) as find:
        by_path = {path: _find(find, path, workspace) for path in paths}
    with_targets = [found for found in by_path.values() if found.targets]
    problems = [problem for found in by_path.values() for problem in found.problems]
    is_gone = not problems and not with_targets
    # A file that could not be searched, or has its own problem, makes a count meaningless.
    if not any(found.problems and not found.targets for found in by_path.values()):
        problems = [*miscount(edit, by_path, workspace), *problems]
    if problems:
        is_gone = is_gone and (op.deletes or all(workspace.read(p) is not None for p in paths))
        return _Step(problems=problems, is_gone=is_gone)

    changes = [found.change for found in with_targets if found.change]
    try:
        for found in with_targets:
            if change := found.change:
                old = workspace.source(change.path) if change.splices else None
                workspace.make(change, marker, by_syntax=op.python_only)
                if op.deletes:
                    continue
                names.note(
                    change, old, workspace, label, found.must_bind, users_are_known=op.knows_users
                )
    except Refusal as refusal:
        return _Step(problems=[refusal.problem])
    confirms = [found.confirm for found in with_targets if found.confirm]
    warnings = [warning for found in by_path.values() for warning in found.warnings]
    return _Step(changes, confirms=confirms, is_gone=is_gone, warnings=warnings)


def _find(find: Finder, path: str, workspace: Workspace) -> Found:
    try:
        return find(path)
    except Refusal as refusal:
        hint = _newer_syntax_hint(refusal, workspace) or refusal.problem.hint
        return Found(problems=[replace(refusal.problem, hint=hint)])
    except RecursionError:
        message = "the code is nested too deeply to analyse"
        hint = "use `replace-text` or `apply-diff` for this file"
        return Found(problems=[Problem(State.REFUSED, message, hint, path, code="unparsable")])


def _newer_syntax_hint(refusal: Refusal, workspace: Workspace) -> str | None:
    """The hint for a file that only the target's newer Python may be able to parse."""
    if isinstance(refusal, Unparsable) and workspace.python > sys.version_info[:2]:
        version = "{}.{}".format(*workspace.python)
        return f"the file may use newer syntax: run `patches` with Python {version} or later"
    return None


def _unparsable(paths: Sequence[str], workspace: Workspace) -> list[Problem]:
    """A problem for each changed Python file that no longer parses."""
    problems = []
    for path in paths:
        try:
            if path.endswith(".py") and workspace.read(path) is not None:
                workspace.parsed(path)
        except Refusal as refusal:
            problem = replace(
                refusal.problem,
                message=f"the result would not compile: {refusal.problem.message}",
                hint=_newer_syntax_hint(refusal, workspace)
                or "correct the code that the patch puts there",
                code="would-not-compile",
            )
            problems.append(problem)
    return problems


def _unconfirmed(steps: Mapping[str, _Step], workspace: Workspace) -> list[Problem]:
    """The problems that the edits find in the files as the whole patch has left them."""
    return [
        replace(problem, edit=label)
        for label, step in steps.items()
        for confirm in step.confirms
        for problem in confirm(workspace)
    ]
