"""Compares a plan with the disk: what to write, and what stands in the way. Writes nothing."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import NamedTuple

from hatch_patches.engine import obstacles
from hatch_patches.engine.file_doubts import damaged_record, doubts_about_files
from hatch_patches.engine.planning import Plan
from hatch_patches.engine.preflight import preflight
from hatch_patches.engine.request import Request
from hatch_patches.model.ledger import fingerprint
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.targets.bytecode import BytecodeFinder
from hatch_patches.targets.files import Contents
from hatch_patches.write.journal import Write

_FILES_AT_ONCE = 200

Blamed = tuple[str, Problem]
"""A problem, with the id of the patch that it is reported for."""


class Reconciled(NamedTuple):
    plan: Plan
    contents: Contents
    """The distribution's own files that must be written."""
    old_bytecode: Mapping[str, str]
    """For each file of a fixed patch whose bytecode would run other code, a sentence saying so."""
    problems: tuple[Blamed, ...]
    notes: tuple[Blamed, ...]
    """What stops nothing: warnings, and the doubts that are accepted."""
    writes: tuple[Write, ...] = ()
    """The contents with their bytecode, RECORD and the ledger. Empty if there are problems."""


def reconcile(request: Request, plan: Plan) -> Reconciled:
    installed = plan.installed
    contents, unmarkable = _changed_contents(plan)
    plan.stack.release()  # `contents` has the files now, and they may be many.
    old_bytecode = _old_bytecode_of_fixed(plan)
    contents |= {path: installed.original(path) for path in sorted(old_bytecode)}

    found = [*_planning_problems(plan), *blame(plan, unmarkable)]
    if not request.revert:
        found += [*_loading_problems(plan, contents), *_doubts(plan)]
    checked = None
    if contents or plan.stack.differences or _is_described_anew(plan):
        checked = preflight(
            installed, contents, allow_editable=request.allow_editable, force=request.force
        )
        found += blame(plan, checked.problems)
    notes = tuple(
        (patch_id, problem)
        for patch_id, problem in found
        if problem.is_warning or plan.listed[patch_id].accepts(problem)
    )
    problems = tuple(filterfalse(set(notes).__contains__, found))
    outcome = Reconciled(plan, contents, old_bytecode, problems, notes)
    if problems or not checked:
        return outcome

    from hatch_patches.write.writes import writes_for  # A run with nothing to do needs none of it.

    bytecode, neighbours = checked.compiled.bytecode, checked.neighbours
    writes = writes_for(installed, plan.stack, contents, bytecode, neighbours)
    return outcome._replace(writes=tuple(writes))


def blame(plan: Plan, problems: Iterable[Problem]) -> Iterator[Blamed]:
    """Gives each problem to the listed patches of its file; in any case to some patch."""
    by_file: dict[str | None, list[str]] = {}
    for patch_id in plan.listed:
        for path in plan.files[patch_id]:
            by_file.setdefault(path, []).append(patch_id)
    differing = [patch_id for patch_id in plan.stack.differences if patch_id in plan.listed]
    for problem in problems:
        owners = by_file.get(problem.path)
        for patch_id in owners or differing or plan.listed:
            yield patch_id, problem


def _changed_contents(plan: Plan) -> tuple[dict[str, bytes | None], list[Problem]]:
    """The files that the plan changes, and those of the listed patches that need repair."""
    recorded = plan.installed.ledger.files
    listed = {path for patch_id in plan.listed for path in plan.files[patch_id]}
    repairs = listed.intersection(plan.installed.out_of_date)
    paths = {*recorded, *plan.stack.files} if plan.stack.differences else repairs
    contents, problems = plan.stack.contents(sorted(paths))
    changed = {
        path: data
        for path, data in contents.items()
        if path in repairs or path not in recorded or fingerprint(data) != recorded[path].patched
    }
    return changed, problems


def _old_bytecode_of_fixed(plan: Plan) -> dict[str, str]:
    installed = plan.installed
    searched = {path for patch_id in plan.listed for path in plan.searched(patch_id)}
    unpatched = searched - {*installed.ledger.files, *plan.stack.files}
    # Only these can run other code, and a patch may have searched thousands of files.
    finder, locate = BytecodeFinder(installed.interpreter), installed.distribution.locate
    compiled = sorted(path for path in unpatched if finder.of(locate(path)))
    found: dict[str, str] = {}
    for start in range(0, len(compiled), _FILES_AT_ONCE):
        paths = compiled[start : start + _FILES_AT_ONCE]
        found |= installed.old_bytecode({path: installed.original(path) for path in paths})
    return found


def _is_described_anew(plan: Plan) -> bool:
    """Whether the ledger's words for a patch differ from the patch file's."""
    recorded = plan.installed.ledger.applied
    return any(
        now.patch.description != before.patch.description
        for patch_id, now in plan.stack.applied.items()
        if (before := recorded.get(patch_id))
    )


def _planning_problems(plan: Plan) -> Iterator[Blamed]:
    for patch_id, found in plan.unrecorded.items():
        yield from ((patch_id, problem) for problem in found.problems)
    for patch_id, attempt in plan.stack.attempts.items():
        may_retire = patch_id in plan.listed and patch_id not in plan.orphans
        if patch_id in plan.stack.differences or patch_id not in plan.installed.ledger.applied:
            yield from ((patch_id, problem) for problem in attempt.problems)
            continue
        doubts = () if patch_id in plan.listed else plan.wanted[patch_id].unsettled(attempt.doubts)
        causes = [*attempt.problems, *doubts]
        if causes or (attempt.state is State.FIXED and not may_retire):
            yield from _upset_from_beneath(plan, patch_id, causes)


def _upset_from_beneath(plan: Plan, patch_id: str, causes: Iterable[Problem]) -> Iterator[Blamed]:
    """An applied patch that stops fitting is the fault of whatever changes before it."""
    detail = "\n".join(map(str, causes))
    what = "would no longer fit" if detail else "makes the same change"
    problem = Problem(
        State.REFUSED,
        f"the applied patch {patch_id} {what}",
        f"change or revert {patch_id} too (`patches revert {patch_id}`)",
        detail=detail,
        code="upsets-applied-patch",
    )
    earlier = [other for other in plan.stack.differences if other < patch_id]
    touching = [other for other in earlier if set(plan.files[other]) & set(plan.files[patch_id])]
    yield from ((other, problem) for other in touching or earlier)


def _doubts(plan: Plan) -> Iterator[Blamed]:
    for patch_id, patch in plan.listed.items():
        attempt = plan.stack.attempts.get(patch_id)
        is_new = patch_id in plan.stack.differences or patch_id not in plan.installed.ledger.applied
        found = [*attempt.warnings, *attempt.doubts] if attempt else []
        if attempt and is_new:
            found += doubts_about_files(plan.installed, patch, attempt)
        elif patch.file and patch_id not in plan.skipped:
            found += damaged_record(plan.installed, patch)
        yield from ((patch_id, problem) for problem in found)


def _loading_problems(plan: Plan, contents: Contents) -> Iterator[Blamed]:
    installed = plan.installed
    deleted = {path for path, data in contents.items() if data is None}
    deleted |= {path for path, file in installed.ledger.files.items() if not file.patched}
    for patch_id in plan.listed:
        in_place = plan.stack.applied.get(patch_id) or plan.unrecorded.get(patch_id)
        problems = [
            *obstacles.not_loaded(installed, in_place.files if in_place else (), deleted),
            *obstacles.hidden_by_another_copy(installed, plan.searched(patch_id)),
        ]
        yield from ((patch_id, problem) for problem in problems)
