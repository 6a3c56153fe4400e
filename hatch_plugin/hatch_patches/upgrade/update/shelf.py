"""Opens the releases that an update reads: the new one, and the one that a patch was made for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from hatch_patches.drafts.amending import named_versions
from hatch_patches.model.patch import Patch
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range
from hatch_patches.releases.index import Index, has_locked_hash, opened
from hatch_patches.releases.links import Unavailable, Unreachable
from hatch_patches.releases.pins import Pin
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.upgrade.update.subjects import Subject
from hatch_patches.upgrade.update.trials import Trials, Tried

_NEAREST_TRIED, _OLDEST_TRIED = 8, 2


class Base(NamedTuple):
    """A release that a patch covers and fits."""

    trials: Trials
    beneath: Sequence[Patch]
    tried: Tried

    @property
    def version(self) -> str:
        return self.trials.files.version


class Shelf(ExitStack):
    """Keeps wheels open until it is closed. Its methods raise Unavailable."""

    def __init__(self, index: Index, interpreter: Interpreter | None) -> None:
        super().__init__()
        self._index, self._interpreter = index, interpreter
        self._open: dict[Pin, Trials | Unavailable] = {}
        self.warnings: list[str] = []

    def trials(self, subject: Subject) -> Trials:
        if (installed := subject.installed) and subject.pin not in self._open:
            self._open[subject.pin] = Trials(
                Archived(
                    installed.name,
                    subject.version,
                    installed.python,
                    installed.metadata_path,
                    installed.original_paths(),
                    installed.original,
                    installed.interpreter,
                )
            )
        return self._wheel(subject.pin, subject)

    def nearest(self, patch: Patch, subject: Subject) -> Archived:
        """The files of the nearest other release that the patch covers, whether or not it fits."""
        return next(self._covered(patch, subject)).files

    def base(self, patch: Patch, subject: Subject, earlier: Sequence[Patch]) -> Base | None:
        """The nearest release that the patch covers and fits, among the `earlier` patches."""
        for trials in self._covered(patch, subject):
            beneath = [other for other in earlier if covers(other, trials.files.version)]
            for stack in (beneath, []):
                if (tried := trials.on_top(stack, patch)).result.state is State.PENDING:
                    return Base(trials, stack, tried)
        return None

    def _covered(self, patch: Patch, subject: Subject) -> Iterator[Trials]:
        """The releases that get the edits which the subject gets, nearest first; at least one."""
        numbers = [edit.number for edit in patch.for_release(subject.version).edits]
        failures, found = [], False
        for package in sorted(patch.packages, key=lambda name: name != subject.pin.name):
            try:
                versions = self._versions(patch, package, subject)
            except Unreachable:
                raise
            except Unavailable as error:
                failures.append(error)
                continue
            for version in versions:
                if [edit.number for edit in patch.for_release(version).edits] != numbers:
                    continue
                try:
                    trials = self._wheel(
                        Pin(package, version, sources=subject.pin.sources), subject
                    )
                except Unreachable:
                    raise
                except Unavailable as error:
                    failures.append(error)
                    continue
                found = True
                yield trials
        if not found:
            none = f"the index has no other release in {' or '.join(patch.gate.versions)}"
            raise failures[0] if failures else Unavailable(none, code="no-base")

    def _versions(self, patch: Patch, package: str, subject: Subject) -> list[str]:
        try:
            new = Version(subject.version)
        except InvalidVersion:
            return []
        if all(re.fullmatch(r"===?[^,*]+", text) for text in patch.gate.versions):
            known = named_versions(patch.gate.versions)
        else:
            known = self._index.versions_before(package, new)
        covered = [version for version in known if covers(patch, str(version)) and version != new]
        below = [version for version in reversed(covered) if version < new]
        above = [version for version in covered if version > new]
        chosen = [*below[:_NEAREST_TRIED], *below[-_OLDEST_TRIED:], *above[:1]]
        return list(map(str, dict.fromkeys(chosen)))

    def _wheel(self, pin: Pin, subject: Subject) -> Trials:
        if pin not in self._open:
            try:
                wheel = self._index.wheel(pin, subject.markers)
                files = opened(wheel, pin.name, pin.upstream_version, self._interpreter)
                self._open[pin] = Trials(self.enter_context(files))
                if not has_locked_hash(wheel, pin):
                    self.warnings.append(f"{wheel.name} has none of the hashes in the lock file")
            except Unavailable as error:
                message = f"{pin.name} {pin.upstream_version}: {error.message}"
                is_named = error.message.startswith(pin.name)
                self._open[pin] = (
                    error if is_named else type(error)(message, error.hint, code=error.code)
                )
        if isinstance(known := self._open[pin], Unavailable):
            raise known
        return known


def covers(patch: Patch, version: str) -> bool:
    """Whether the patch is for this version, gates on Python and on other packages aside."""
    gate = patch.gate
    return in_range(gate.versions, version) and not in_range(gate.fixed_in, version)
