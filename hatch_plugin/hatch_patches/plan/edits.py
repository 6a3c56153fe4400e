"""Plans one patch: runs its edits in order, and holds each to its count."""

import sys
from collections.abc import Container, Iterator, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

from hatch_patches import ops
from hatch_patches.model.change import Change
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import WITHIN, Confirm, Finder, Found
from hatch_patches.ops.shared.digest import DIGEST
from hatch_patches.plan.drift import evidence_of, miscount, no_files
from hatch_patches.plan.markers import marker_of
from hatch_patches.plan.names import NameCheck
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.search import definitions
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
    doubts: tuple[Problem, ...] = ()
    """Accepted or not: planning goes on past them, and the engine decides."""
    evidence: tuple[str, ...] = ()
    """The files with places that were left alone, as they have an edit's result."""
    missed_in: tuple[str, ...] = ()
    """The files in which an edit has looked for its targets in vain."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({change.path for change in self.changes}))


class _Step(NamedTuple):
    """The outcome for one edit."""

    label: str
    changes: Sequence[Change] = ()
    problems: Sequence[Problem] = ()
    confirms: Sequence[Confirm] = ()
    is_gone: bool = False
    """Whether its files are there, with no target in them."""
    notes: Sequence[Problem] = ()
    """Its doubts and warnings."""
    paths: Sequence[str] = ()
    evidence: Sequence[str] = ()


def plan_patch(
    patch: Patch, before: Workspace, excused: Container[object] = (), *, hasty: bool = False
) -> Attempt:
    """What the patch would do to the files. `before` is left as it is.

    Planning goes on past a wrong count or name whose problem has an `excused` identity.
    `hasty` is for a caller that accepts no doubt: the search for more ends at the first.
    """
    workspace, marker = before, marker_of(patch)
    names = NameCheck(before)
    steps = []
    for edit in patch.edits:
        step, workspace = _plan_edit(edit, patch.label_of(edit), workspace, marker, names, excused)
        steps.append(step)
    problems = [problem._replace(edit=step.label) for step in steps for problem in step.problems]
    missed_in = tuple(path for step in steps if step.problems for path in step.paths)
    if (
        problems
        and patch.skip_if_gone
        and all(step.is_gone for step in steps)
        and not any(_has_moved(edit, before) for edit in patch.edits)
    ):
        attempt = _fixed(patch, before, "its targets are gone and `if-gone` is `skip`")
        return attempt._replace(missed_in=attempt.searched)

    changes = tuple(change for step in steps for change in step.changes)
    attempt = Attempt(State.PENDING, workspace, changes)
    problems = problems or _unparsable(attempt.files, workspace)
    if not problems:
        problems = list(islice(_unconfirmed(steps, workspace), 1 if hasty else None))
        if not any(map(_ends_planning, problems)) and not (hasty and problems):
            problems += names.problems(workspace)
    problems += [note._replace(edit=step.label) for step in steps for note in step.notes]
    is_sound = not any(step.problems for step in steps)
    problems = [p for p in problems if not (is_sound and p.identity in excused)]
    warnings = tuple(problem for problem in problems if problem.is_warning)
    # An op and the name check may have the same doubt. The op's words come last, and say more.
    doubts = tuple({(p.acceptance, p.path, p.line): p for p in problems if p.is_doubt}.values())
    if problems := list(filter(_ends_planning, problems)):
        drifted = any(problem.state is State.DRIFTED for problem in problems)
        state = State.DRIFTED if drifted else State.REFUSED
        return Attempt(state, before, (), tuple(problems), missed_in=missed_in if drifted else ())
    if not changes:
        attempt = _fixed(patch, before, "upstream already has the result of every edit")
    evidence = tuple(path for step in steps for path in step.evidence)
    return attempt._replace(warnings=warnings, doubts=doubts, evidence=evidence)


def _ends_planning(problem: Problem) -> bool:
    return not (problem.is_warning or problem.is_doubt)


def make_edit(edit: Edit, before: Workspace) -> tuple[Workspace, list[str]] | None:
    """The files after one edit on its own, and those that it changes; None if it does not fit."""
    step, after = _plan_edit(edit, "", before, "", NameCheck(before))
    return None if step.problems else (after, [change.path for change in step.changes])


def files_of(edit: Edit, workspace: Workspace) -> Sequence[str]:
    """The files that an edit looks at. May raise Refusal."""
    return ops.get(edit.op).paths(edit, workspace)


def _has_moved(edit: Edit, workspace: Workspace) -> bool:
    """Whether `within` names nothing, while the target is there: a slip, or a renamed function."""
    op, within = ops.get(edit.op), edit.values.get(WITHIN.name)
    if not within or WITHIN not in op.keys or "at" in edit.values:
        return False
    anywhere = edit._replace(values={k: v for k, v in edit.values.items() if k != WITHIN.name})
    with op.finder(anywhere, workspace) as find:
        found = [path for path in files_of(edit, workspace) if _find(find, path, workspace).targets]
    return any(not definitions(workspace.source(path), within) for path in found)


def _fixed(patch: Patch, workspace: Workspace, note: str) -> Attempt:
    searched = tuple(path for edit in patch.edits for path in files_of(edit, workspace))
    return Attempt(State.FIXED, workspace, note=note, searched=searched)


def _plan_edit(
    edit: Edit,
    label: str,
    before: Workspace,
    marker: str,
    names: NameCheck,
    excused: Container[object] = (),
) -> tuple[_Step, Workspace]:
    """The outcome for an edit, and the files after it: as they were, if it has problems."""
    try:
        paths = files_of(edit, before)
    except Refusal as refusal:
        return _Step(label, problems=[refusal.problem]), before
    if not paths:
        return _Step(label, problems=[no_files(edit, before)]), before

    op, after = ops.get(edit.op), before.copy()
    if DIGEST.name in edit.defaults and not op.python_only:
        for path in paths:
            before.originals.keep_whole(path)  # The digest is of the whole file.

    def make(change: Change) -> None:
        old = after.source(change.path) if change.splices else None
        after.make(change, marker, by_syntax=op.python_only)
        if not op.deletes:
            names.note(change, old, after, label, users_are_known=op.knows_users)

    by_path: dict[str, Found] = {}
    unmade: list[Problem] = []
    notes: list[Problem] = []
    with op.finder(edit, before) as find:
        for path in paths:
            found = _find(find, path, before)
            notes += filterfalse(_ends_planning, found.problems)
            found = found._replace(problems=list(filter(_ends_planning, found.problems)))
            by_path[path] = found
            # Now, while the file's tree is at hand, so that none has to be kept or parsed again.
            if found.targets and found.change and not found.problems and not unmade:
                try:
                    make(found.change)
                except Refusal as refusal:
                    unmade.append(refusal.problem)

    with_targets = [found for found in by_path.values() if found.targets]
    problems = [problem for found in by_path.values() for problem in found.problems]
    is_gone = not problems and not with_targets
    # A file that could not be searched, or has its own problem, makes a count meaningless.
    if not any(found.problems and not found.targets for found in by_path.values()):
        problems = [
            p for p in miscount(edit, by_path, before) if p.identity not in excused
        ] + problems
    if problems or unmade:
        is_gone = is_gone and (op.deletes or all(before.read(p) is not None for p in paths))
        return _Step(label, problems=problems or unmade, is_gone=is_gone, paths=paths), before

    changes = [found.change for found in with_targets if found.change]
    confirms = [found.confirm for found in with_targets if found.confirm]
    evidence = evidence_of(edit, by_path)
    return _Step(label, changes, (), confirms, is_gone, notes, paths, evidence), after


def _find(find: Finder, path: str, workspace: Workspace) -> Found:
    try:
        return find(path)
    except Refusal as refusal:
        hint = _newer_syntax_hint(refusal, workspace) or refusal.problem.hint
        return Found(problems=[refusal.problem._replace(hint=hint)])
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
            problem = refusal.problem._replace(
                message=f"the result would not compile: {refusal.problem.message}",
                hint=_newer_syntax_hint(refusal, workspace)
                or "correct the code that the patch puts there",
                code="would-not-compile",
            )
            problems.append(problem)
    return problems


def _unconfirmed(steps: Sequence[_Step], workspace: Workspace) -> Iterator[Problem]:
    """The problems that the edits find in the files as the whole patch has left them."""
    return (
        problem._replace(edit=step.label)
        for step in steps
        for confirm in step.confirms
        for problem in confirm(workspace)
    )
