"""Tries patches on top of one another on one release, planning each stack only once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hatch_patches.engine.trial import Trial, try_patches
from hatch_patches.model.ledger import Applied
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from hatch_patches.targets.archived import Archived


class Tried(NamedTuple):
    result: Result
    after: Workspace
    """The files with the patch made, if it is pending; without markers."""
    paths: tuple[str, ...]
    """The files that it changes or, if it is fixed, those that show it."""
    applied: Mapping[str, Applied]
    """The changes so far, which spare a further patch the planning of those before it."""


class Trials:
    def __init__(self, files: Archived) -> None:
        self.files = files
        self._known: dict[object, Tried] = {}

    def together(self, patches: Sequence[Patch]) -> dict[str, Tried]:
        """Tries them in id order, which also answers `on_top` for each."""
        trial = try_patches(self.files, patches)
        tried = {}
        beneath: list[Patch] = []
        for patch in sorted(patches, key=lambda patch: patch.id):
            tried[patch.id], state = _tried(trial, patch), trial.stack.attempts[patch.id].state
            # A file that does not compile is blamed on every patch in it, also on earlier ones.
            if tried[patch.id].result.state is state:
                self._known[self._key([*beneath, patch])] = tried[patch.id]
            if state is State.PENDING:
                beneath.append(patch)
        return tried

    def on_top(self, beneath: Sequence[Patch], patch: Patch) -> Tried:
        if (key := self._key([*beneath, patch])) not in self._known:
            applied = self.on_top(beneath[:-1], beneath[-1]).applied if beneath else {}
            self._known[key] = _tried(try_patches(self.files, [patch], applied), patch)
        return self._known[key]

    def workspace(self, stack: Sequence[Patch]) -> Workspace:
        """The files with those of these patches made that fit."""
        if not stack:
            return Workspace(Originals.of(self.files))
        return self.on_top(stack[:-1], stack[-1]).after

    def as_files(self, workspace: Workspace) -> Archived:
        """Patched files, as the originals for a further patch."""
        return replace(self.files, paths=set(workspace.paths()), read=workspace.read)

    def _key(self, stack: Sequence[Patch]) -> object:
        return tuple(
            (
                patch.id,
                patch.skip_if_gone,
                *map(_identity, patch.for_release(self.files.version).edits),
            )
            for patch in stack
        )


def _identity(edit: Edit) -> object:
    """All that planning goes by. `Patch.digest` would hash every source again."""
    return edit.op, repr(edit.values), edit.attachment, edit.pinned


def _tried(trial: Trial, patch: Patch) -> Tried:
    attempt = trial.stack.attempts[patch.id]
    applied = {key: entry for key, entry in trial.stack.applied.items() if key <= patch.id}
    paths = attempt.files or attempt.searched
    return Tried(trial.results[patch.id], attempt.workspace, paths, applied)
