"""The one way to try patches on top of one another, for the commands that write no environment."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hatch_patches.engine.trial import try_patches
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range
from hatch_patches.plan.edits import make_edit
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.files import Contents, Files
from hatch_patches.targets.installed import Installed


class Tried(NamedTuple):
    """What `apply` would make of one patch."""

    result: Result
    before: Stacked
    after: Stacked
    """The same as `before`, unless the patch is made."""
    paths: tuple[str, ...]
    """The files that it changes or, if it is fixed, those that show it."""

    @property
    def fits(self) -> bool:
        """Whether nothing but a doubt stands in its way."""
        return all(problem.is_doubt for problem in self.result.problems)

    @property
    def is_made(self) -> bool:
        return self.after is not self.before

    @property
    def is_fixed(self) -> bool:
        return self.result.state is State.FIXED


class Stacked:
    """A release's files with some patches made, without markers. It never changes.

    Where the files are a wheel's or a copy's, `installed` is the place that they are meant for.
    """

    def __init__(
        self,
        files: Files,
        installed: Installed | None = None,
        workspace: Workspace | None = None,
        changed: frozenset[str] = frozenset(),
    ) -> None:
        self.files, self.installed, self.changed = files, installed, changed
        self.workspace = workspace or Workspace(Originals.of(files))
        self._tried: dict[object, Tried] = {}

    @property
    def contents(self) -> Contents:
        """What the changed files hold."""
        return {path: self.workspace.read(path) for path in sorted(self.changed)}

    def attempt(self, patch: Patch) -> Tried:
        """Tries one more patch. That costs the same however many are beneath it."""
        patch = patch.for_release(self.files.version)
        key = patch.id, patch.skip_if_gone, patch.accept, *map(_identity, patch.edits)
        if key not in self._tried:
            self._tried[key] = self._attempt(patch)
        tried = self._tried[key]
        return tried._replace(result=tried.result._replace(definition=patch))

    def attempts(self, patches: Iterable[Patch]) -> Iterator[Tried]:
        """Tries them in id order, each on top of those before it that fit."""
        stacked = self
        for patch in sorted(patches, key=lambda patch: patch.id):
            yield (tried := stacked.attempt(patch))
            stacked = tried.after

    def with_patches(self, patches: Iterable[Patch]) -> Stacked:
        return [self, *(tried.after for tried in self.attempts(patches))][-1]

    def as_files(self, workspace: Workspace | None = None) -> Archived:
        """These files, or a workspace that was made from them, as a release of their own."""
        files, workspace = self.files, workspace or self.workspace
        interpreter = files.interpreter if isinstance(files, Installed | Archived) else None
        about = files.name, files.version, files.python, files.metadata_path
        paths = set(workspace.paths())
        return Archived(*about, paths, workspace.read, interpreter, files.oldest_python)

    def _attempt(self, patch: Patch) -> Tried:
        trial = try_patches(self.files, [patch], installed=self.installed, on=self.workspace)
        attempt = trial.stack.attempts[patch.id]
        tried = Tried(trial.results[patch.id], self, self, attempt.files or attempt.searched)
        if not (tried.fits and attempt.files):
            return tried
        changed = self.changed.union(attempt.files)
        return tried._replace(after=Stacked(self.files, self.installed, attempt.workspace, changed))


def _identity(edit: Edit) -> object:
    """All that planning goes by. `Patch.digest` would hash every source again."""
    return edit.op, repr(edit.values), edit.attachment, relies_on_pin(edit)


def relies_on_pin(edit: Edit) -> bool:
    """Whether only an exact gate says what the edit may overwrite."""
    return edit.pinned and "digest" in edit.defaults and "digest" not in edit.values


def covers(patch: Patch, version: str) -> bool:
    """Whether the patch is for this version, gates on Python and on other packages aside."""
    gate = patch.gate
    return in_range(gate.versions, version) and not in_range(gate.fixed_in, version)


def make_edits(
    edits: Iterable[Edit], workspace: Workspace
) -> tuple[Workspace, dict[int, list[str]]]:
    """The files after those edits that fit, and for each of them, by number, what it changes."""
    fitting = {}
    for edit in edits:
        if made := make_edit(edit, workspace):
            workspace, fitting[edit.number] = made
    return workspace, fitting


def try_among(files: Files, patch: Patch, others: Sequence[Patch]) -> Result:
    """Alone first: the other patches may be for environments in which this one is skipped."""
    release = Stacked(files)
    if (alone := release.attempt(patch).result).ok:
        return alone
    earlier = [other for other in others if other.id < patch.id and covers(other, files.version)]
    if not (stacked := release.with_patches(earlier).attempt(patch).result).ok:
        return alone
    return stacked._replace(note=stacked.note or "on top of the patches before it")
