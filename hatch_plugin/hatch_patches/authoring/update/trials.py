"""Tries patches on top of one another on one release, planning each stack only once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hatch_patches.engine.trial import try_patches
from hatch_patches.model.patch import Patch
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
            result, attempt = trial.results[patch.id], trial.stack.attempts[patch.id]
            tried[patch.id] = Tried(result, attempt.workspace, attempt.files or attempt.searched)
            # A file that does not compile is blamed on every patch in it, also on earlier ones.
            if result.state is attempt.state:
                self._known[self._key([*beneath, patch])] = tried[patch.id]
            if attempt.state is State.PENDING:
                beneath.append(patch)
        return tried

    def on_top(self, beneath: Sequence[Patch], patch: Patch) -> Tried:
        stack = [*beneath, patch]
        if (key := self._key(stack)) not in self._known:
            self._known[key] = self.together(stack)[patch.id]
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
        chosen = [patch.for_release(self.files.version) for patch in stack]
        return tuple(
            (patch.id, patch.digest, patch.skip_if_gone, *(edit.pinned for edit in patch.edits))
            for patch in chosen
        )
