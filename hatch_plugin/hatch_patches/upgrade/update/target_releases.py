"""The releases to carry patches to: an environment's, a lock file's, or the latest."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from hatch_patches.engine.installed import installed_if_there
from hatch_patches.model.versions import published
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.errors import Unavailable, noting_absence
from hatch_patches.releases.pins import Pin
from hatch_patches.targets.installed import Installed


class TargetRelease(NamedTuple):
    """One release of one package."""

    pin: Pin
    destination: Destination
    installed: Installed | None
    """Set if the release is in an environment, where checks can run."""

    @classmethod
    def of(cls, pin: Pin, destination: Destination) -> TargetRelease:
        installed = installed_if_there(destination.environment, pin.name)
        is_same = installed and published(installed.version) == pin.upstream_version
        return cls(pin, destination, installed if is_same else None)

    @property
    def version(self) -> str:
        return self.pin.upstream_version

    @property
    def order(self) -> tuple[str, Version]:
        with suppress(InvalidVersion):
            return self.pin.name, Version(self.version)
        return self.pin.name, Version("0")


def pinned(destination: Destination, packages: Sequence[str]) -> list[TargetRelease]:
    """With a lock and an environment, only the pins for its Python and platform count."""
    pins = filter(destination.gets, destination.pins_of(packages))
    return [TargetRelease.of(pin, destination) for pin in pins]


def latest(destination: Destination, packages: Sequence[str]) -> list[TargetRelease]:
    """Of each package, the newest release that the project's Pythons can have."""
    found: list[TargetRelease] = []
    causes: list[Unavailable] = []
    for package in packages:
        with noting_absence(causes):
            found.append(TargetRelease.of(destination.releases.newest(package), destination))
    if not found:
        raise causes[-1]
    return found
