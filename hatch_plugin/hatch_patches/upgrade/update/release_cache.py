"""Opens the releases that an update reads: the new one, and those that a patch was made for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache

from packaging.version import InvalidVersion, Version

from hatch_patches.drafts.amending import named_versions
from hatch_patches.drafts.stacking import covers
from hatch_patches.model.patch import Patch
from hatch_patches.releases.errors import Unavailable, noting_absence
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.pins import Pin
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.files import Files
from hatch_patches.upgrade.update.target_releases import TargetRelease

_NEAREST_TRIED, _OLDEST_TRIED = 8, 2


class ReleaseCache(ExitStack):
    """Opens each release once, and keeps it open until closed. Its methods raise Unavailable."""

    def __init__(self, releases: Releases) -> None:
        super().__init__()
        self._releases = releases
        self._versions_before = cache(releases.versions_before)
        self._open: dict[Pin, Archived | Unavailable] = {}

    def files(self, target: TargetRelease) -> Files:
        return target.installed or self._opened(target.pin, target)

    def covered(self, patch: Patch, target: TargetRelease) -> Iterator[Archived]:
        """The releases that get the edits which the target gets, nearest first; at least one."""
        numbers = [edit.number for edit in patch.for_release(target.version).edits]
        failures: list[Unavailable] = []
        found = False
        for package in sorted(patch.packages, key=lambda name: name != target.pin.name):
            with noting_absence(failures):
                for version in self._versions(patch, package, target):
                    if [edit.number for edit in patch.for_release(version).edits] == numbers:
                        with noting_absence(failures):
                            yield self._opened(self._releases.pin(package, version), target)
                            found = True
        if not found:
            none = f"the index has no other release in {' or '.join(patch.gate.versions)}"
            raise failures[0] if failures else Unavailable(none, code="no-base")

    def _versions(self, patch: Patch, package: str, target: TargetRelease) -> list[str]:
        try:
            new = Version(target.version)
        except InvalidVersion:
            return []
        if all(re.fullmatch(r"===?[^,*]+", text) for text in patch.gate.versions):
            known = named_versions(patch.gate.versions)
        else:
            known = self._versions_before(package, new)
        covered = [version for version in known if covers(patch, str(version)) and version != new]
        below = [version for version in reversed(covered) if version < new]
        above = [version for version in covered if version > new]
        chosen = [*below[:_NEAREST_TRIED], *below[-_OLDEST_TRIED:], *above[:1]]
        return list(map(str, dict.fromkeys(chosen)))

    def _opened(self, pin: Pin, target: TargetRelease) -> Archived:
        if pin not in self._open:
            try:
                markers = self._releases.origins.markers_for(target.pin)
                self._open[pin] = self.enter_context(self._releases.open(pin, markers))
            except Unavailable as error:
                self._open[pin] = error
        if isinstance(known := self._open[pin], Unavailable):
            raise known
        return known
