"""Plans all of a distribution's patches together, from its original files.

The planner is imported only when a patch has to be planned, so a run with nothing to do parses no
file and does not pay for that import.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from hatch_patches.model.ledger import Applied
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.plan.originals import Originals

if TYPE_CHECKING:
    from hatch_patches.plan.edits import Attempt
    from hatch_patches.plan.workspace import Workspace


class Stack:
    """The wanted patches in id order, each planned on the result of those before."""

    def __init__(
        self,
        originals: Originals,
        applied: Mapping[str, Applied],
        attempts: Mapping[str, Attempt],
        differences: tuple[str, ...],
        planned: Workspace | None,
        to_replay: tuple[Applied, ...],
    ) -> None:
        self.originals = originals
        self.applied = applied
        """What the ledger is to hold."""
        self.attempts = attempts
        """The outcome for each patch that had to be planned."""
        self.differences = differences
        """The patches that are added, changed or taken away."""
        self.planned = planned
        """The files after the last attempt."""
        self.to_replay = to_replay
        """The unchanged patches that come after that attempt."""

    @cached_property
    def files(self) -> set[str]:
        return {change.path for applied in self.applied.values() for change in applied.changes}

    @cached_property
    def workspace(self) -> Workspace:
        return _replayed(self.originals, self.planned, self.to_replay)

    def release(self) -> None:
        """Frees the changed files. They are made again if they are asked for."""
        vars(self).pop("workspace", None)
        if self.planned:
            self.planned.release()

    def content(self, path: str) -> bytes | None:
        """What a file is to hold. May raise Refusal."""
        return self.workspace.result(path) if path in self.files else self.originals.read(path)

    def contents(self, paths: Iterable[str]) -> tuple[dict[str, bytes | None], list[Problem]]:
        """What these files are to hold, and a problem for each that cannot be given its markers."""
        contents, problems = {}, []
        for path in paths:
            try:
                contents[path] = self.content(path)
            except Refusal as refusal:
                problems.append(refusal.problem)
        return contents, problems


def plan_stack(
    originals: Originals,
    recorded: Mapping[str, Applied],
    wanted: Mapping[str, Patch],
    start: Workspace | None = None,
) -> Stack:
    """The result depends on which patches are wanted, not on the order in which they came.

    Up to the first difference from the ledger, the recorded changes stand in for planning.
    """
    applied: dict[str, Applied] = {}
    attempts: dict[str, Attempt] = {}
    differences: list[str] = []
    planned = start
    to_replay: list[Applied] = []
    for patch_id in sorted({*recorded, *wanted}):
        patch, before = wanted.get(patch_id), recorded.get(patch_id)
        same = patch and before and _is_unchanged(patch, before, originals, applied)
        if patch and before and same and not differences:
            applied[patch_id] = Applied(patch, before.changes)
            to_replay.append(before)
        elif patch:
            from hatch_patches.plan.edits import plan_patch

            beneath = _replayed(originals, planned, to_replay)
            attempt = plan_patch(patch, beneath)
            if before and same:
                attempt = _for_applied(patch, attempt, beneath, recorded)
            if planned and planned is not start:
                planned.release()  # Or each patch would keep its own copy of the files.
            attempts[patch_id], planned, to_replay = attempt, attempt.workspace, []
            if attempt.state is State.PENDING:
                applied[patch_id] = Applied(patch, attempt.changes)
        if not same and (before or patch_id in applied):
            differences.append(patch_id)
    return Stack(originals, applied, attempts, tuple(differences), planned, tuple(to_replay))


def _for_applied(
    patch: Patch, attempt: Attempt, beneath: Workspace, recorded: Mapping[str, Applied]
) -> Attempt:
    """An applied patch answers only for what has changed beneath it.

    This release may plan it otherwise than the one that applied it, or have doubts that it had not.
    """
    from hatch_patches.plan.edits import plan_patch

    before = recorded[patch.id]
    earlier = [recorded[key] for key in sorted(recorded) if key < patch.id]
    is_as_recorded = attempt.changes == before.changes and not patch.unsettled(attempt.doubts)
    if is_as_recorded or any(applied.outdated for applied in earlier):
        return attempt
    then = _replayed(beneath.originals, None, earlier)
    usual, excused = plan_patch(patch, then), set[object]()
    while more := {problem.identity for problem in (*usual.problems, *usual.doubts)} - excused:
        excused |= more  # Past those, planning may come upon others.
        usual = plan_patch(patch, then, excused)
    attempt = plan_patch(patch, beneath, excused) if excused else attempt
    if (attempt.changes, attempt.problems) == (usual.changes, usual.problems) and all(
        beneath.read(path) == then.read(path) for path in before.files
    ):
        kept = _replayed(beneath.originals, beneath, [before])
        return attempt._replace(
            state=State.PENDING, workspace=kept, changes=before.changes, problems=()
        )
    return attempt


def _is_unchanged(
    patch: Patch, before: Applied, originals: Originals, beneath: Mapping[str, Applied]
) -> bool:
    """Whether planning the patch would give the changes that the ledger has for it."""
    if patch.digest != before.patch.digest or before.outdated:
        return False
    return not any(_replaces_unpinned(edit, originals, beneath) for edit in patch.edits)


def _replaces_unpinned(edit: Edit, originals: Originals, beneath: Mapping[str, Applied]) -> bool:
    """Whether the edit overwrites something that neither a `digest` nor one exact version pins.

    This is the one way in which the gate, which no digest covers, bears on planning.
    """
    if edit.pinned or "digest" in edit.values or "digest" not in edit.defaults:
        return False
    if (path := edit.values.get("path")) is None:
        return True
    return originals.peek(path) is not None or any(
        path in other.files for other in beneath.values()
    )


def _replayed(
    originals: Originals, start: Workspace | None, patches: Iterable[Applied]
) -> Workspace:
    from hatch_patches.plan.markers import marker_of
    from hatch_patches.plan.workspace import Workspace

    workspace = start.copy() if start else Workspace(originals)
    for applied in patches:
        marker = marker_of(applied.patch)
        for change in applied.changes:
            workspace.make(change, marker)
    return workspace
