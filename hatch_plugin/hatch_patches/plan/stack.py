"""Plans all of a distribution's patches together, from its original files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hatch_patches.model.ledger import Applied
from hatch_patches.model.patch import Patch
from hatch_patches.model.state import State
from hatch_patches.plan.originals import Originals

if TYPE_CHECKING:
    from hatch_patches.plan.edits import Attempt
    from hatch_patches.plan.workspace import Workspace


class Stack:
    """The wanted patches in id order, each planned on the result of those before.

    The result depends on which patches are wanted, not on the order in which they came. Up to
    the first difference from the ledger nothing is planned again, so a run with nothing to do
    parses no file, and does not even import the planner.
    """

    def __init__(
        self, originals: Originals, recorded: Mapping[str, Applied], wanted: Mapping[str, Patch]
    ) -> None:
        self.applied: dict[str, Applied] = {}
        """What the ledger is to hold."""
        self.attempts: dict[str, Attempt] = {}
        """The outcome for each patch that had to be planned."""
        self.differences: list[str] = []
        """The patches that are added, changed or taken away."""
        self._originals = originals
        self._workspace: Workspace | None = None
        self._to_replay: list[Applied] = []

        for patch_id in sorted({*recorded, *wanted}):
            patch, before = wanted.get(patch_id), recorded.get(patch_id)
            same = bool(
                patch and before and patch.digest == before.patch.digest and not before.outdated
            )
            if patch and before and same and not self.differences:
                self.applied[patch_id] = Applied(patch, before.changes)
                self._to_replay.append(before)
            elif patch:
                self._plan(patch)
            if not same and (before or patch_id in self.applied):
                self.differences.append(patch_id)

    def _plan(self, patch: Patch) -> None:
        from hatch_patches.plan.edits import plan_patch

        attempt = self.attempts[patch.id] = plan_patch(patch, self.workspace)
        self._workspace = attempt.workspace
        if attempt.state is State.PENDING:
            self.applied[patch.id] = Applied(patch, attempt.changes)

    @property
    def workspace(self) -> Workspace:
        from hatch_patches.plan.markers import marker_of
        from hatch_patches.plan.workspace import Workspace

        self._workspace = self._workspace or Workspace(self._originals)
        while self._to_replay:
            applied = self._to_replay.pop(0)
            for change in applied.changes:
                self._workspace.make(change, marker_of(applied.patch))
        return self._workspace

    @property
    def files(self) -> set[str]:
        return {change.path for applied in self.applied.values() for change in applied.changes}

    def content(self, path: str) -> bytes | None:
        """What a file is to hold. May raise Refusal."""
        workspace = self.workspace
        return workspace.result(path) if path in self.files else workspace.originals.read(path)
