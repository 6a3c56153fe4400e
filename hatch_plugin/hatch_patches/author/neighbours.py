"""Makes a new patch of changed files, and tries it beside the patches that are there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hatch_patches.checks import run_checks
from hatch_patches.checks.overlay import overlaid
from hatch_patches.drafts.changes import with_changes
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.stacking import Stacked, Tried
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Check, Patch
from hatch_patches.model.problems import Problem, gravest
from hatch_patches.model.report import Result
from hatch_patches.patchfiles import find_patches
from hatch_patches.plan.gates import judge
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.files import Contents


class NewPatch(NamedTuple):
    """It is to be saved only if its result is `ok`."""

    draft: Draft
    result: Result
    left_out: Mapping[str, str] = {}
    """Why each file that is no part of the patch is left out."""
    notes: Sequence[str] = ()


def find_neighbours(
    blank: Draft,
    release: Stacked,
    applied: Iterable[Patch],
    folder: Path,
    environment: Environment | None,
) -> list[Patch]:
    """The applied patches, and those in the folder that the next `apply` would add to them."""
    found = {patch.id: patch for patch in applied}
    name, version = release.files.name, release.files.version
    with suppress(PatchesError):  # The folder may be new, and its faults are for `lint`.
        for patch in find_patches([folder]):
            if environment and name in patch.packages:
                markers = environment.interpreter.markers
                if not judge(
                    patch.gate, name, version, environment.version_of, markers
                ).closed_because:
                    found[patch.id] = patch
    found.pop(blank.id, None)
    return [tried.result.definition for tried in release.attempts(found.values()) if tried.is_made]


def draft_beside(
    blank: Draft,
    changes: Contents,
    release: Stacked,
    neighbours: Sequence[Patch],
    doubts: Sequence[Problem] = (),
) -> NewPatch:
    """The patch that makes these changes, with what `apply` would say of it, and further `doubts`.

    Raises PatchesError if it and its neighbours do not all apply.
    """
    before = {tried.result.id: tried.result for tried in release.attempts(neighbours)}

    def is_upset(tried: Tried) -> bool:
        was = before.get(tried.result.id)
        return not tried.is_made or bool(was and was.ok and not tried.result.ok)

    # Another patch may have changed a line that the diff holds only as context.
    for context in (3, 2, 1) if neighbours else (3,):
        draft = with_changes(blank, changes, context)
        stack = {tried.result.id: tried for tried in release.attempts([*neighbours, draft.patch()])}
        if not (upset := [tried.result for tried in stack.values() if is_upset(tried)]):
            result = with_doubts(stack[draft.id].result, doubts)
            return NewPatch(draft, checked(result, result.definition.checks, release, neighbours))
    if not (alone := Stacked(blank.files, release.installed).attempt(draft.patch())).fits:
        return NewPatch(draft, alone.result)

    pairs = {other.id: release.attempts([other, draft.patch()]) for other in neighbours}
    others = [key for key, pair in pairs.items() if not all(tried.is_made for tried in pair)]
    others = others or list(before)
    if all(result.ok for result in upset):
        message = f"{', '.join(others)} already makes this change"
        raise PatchesError(message, "no other patch is needed", exit_code=1, code="no-change")
    causes = [problem.headline for result in upset for problem in result.problems]
    message = "\n  ".join([f"the change does not apply beside {', '.join(others)}", *causes])
    hint = (
        f"make one patch of the two: `patches edit {blank.files.name} --patch {others[0]}`, "
        "make this change in the copy, then `patches commit`"
    )
    raise PatchesError(message, hint, exit_code=1, code="upsets-applied-patch")


def checked(
    result: Result, checks: Sequence[Check], release: Stacked, neighbours: Iterable[Patch]
) -> Result:
    """The result, stopped by the checks that fail. They run only if the release is installed."""
    installed = release.installed
    if not (result.ok and checks and installed and installed.version == release.files.version):
        return result
    patches = {patch.id: patch for patch in (*neighbours, result.definition)}
    with overlaid([(installed, release.with_patches(patches.values()).contents)]) as interpreter:
        failures = run_checks(checks, interpreter)
    hint = "mend the change or the check; one that cannot run here goes in the patch file by hand"
    return result.stopped_by([p._replace(hint=hint) for p in failures]) if failures else result


def with_doubts(result: Result, doubts: Iterable[Problem]) -> Result:
    """The result, stopped by those of the doubts that its patch does not accept."""
    known = {problem.acceptance for problem in result.problems}
    new = [doubt for doubt in result.definition.unsettled(doubts) if doubt.acceptance not in known]
    problems = (*result.problems, *new)
    return result._replace(state=gravest(problems), problems=problems, ok=False) if new else result
