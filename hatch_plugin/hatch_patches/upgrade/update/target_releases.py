"""The releases to carry patches to: an environment's, a lock file's, or the latest."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from packaging.version import InvalidVersion, Version

from hatch_patches.engine.installed import find_installed
from hatch_patches.model.patch import Gate, Patch
from hatch_patches.model.versions import published
from hatch_patches.plan.gate_verdict import Verdict
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.gates import (
    is_pinned_for,
    verdict_in_environment,
    verdict_on_version,
    verdicts_in_lock,
)
from hatch_patches.releases.pins import Pin
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


@dataclass(frozen=True)
class TargetRelease:
    """One release of one package."""

    pin: Pin
    verdicts: Callable[[Gate], Sequence[Verdict]]
    """A gate's verdict in each kind of environment that gets this release."""
    markers: Mapping[str, str]
    """The target to choose wheels for."""
    installed: Installed | None
    """Set if the release is in an environment, where checks can run."""

    @property
    def version(self) -> str:
        return self.pin.upstream_version

    @property
    def order(self) -> tuple[str, Version]:
        with suppress(InvalidVersion):
            return self.pin.name, Version(self.version)
        return self.pin.name, Version("0")


TargetsOf = Callable[[Patch], Sequence[TargetRelease]]
"""The releases for a patch; none if its package is absent. May raise Unavailable."""


def in_environment(releases: Releases) -> TargetsOf:
    def find(packages: tuple[str, ...]) -> list[TargetRelease]:
        found = (
            releases.origins.environment.target(packages) if releases.origins.environment else None
        )
        return [target_release(releases, found.name, found.version or "")] if found else []

    return _by_packages(find)


def in_lock(releases: Releases) -> TargetsOf:
    """With an environment, only the pins for its Python and platform count."""
    lock, environment = releases.lock, releases.origins.environment
    assert lock
    markers = environment.interpreter.markers if environment else None

    def find(packages: tuple[str, ...]) -> list[TargetRelease]:
        return [
            TargetRelease(
                pin,
                partial(verdicts_in_lock, pin=pin, lock=lock, markers=markers),
                releases.origins.markers_for(pin),
                _installed(pin, environment),
            )
            for pin in lock.pins_of(packages)
            if not markers or is_pinned_for(lock, pin, markers)
        ]

    return _by_packages(find)


def latest(releases: Releases) -> TargetsOf:
    """Of each package, the newest release that the project's Pythons can have."""

    def find(packages: tuple[str, ...]) -> list[TargetRelease]:
        found, missing = [], None
        for package in packages:
            try:
                found.append(target_release(releases, package, releases.newest(package).version))
            except Unreachable:
                raise
            except Unavailable as error:
                missing = error
        if missing and not found:
            raise missing
        return found

    return _by_packages(find)


def target_release(releases: Releases, name: str, version: str) -> TargetRelease:
    """Without an environment, gates on Python and on other packages are taken as met."""
    pin, environment = releases.pin(name, version), releases.origins.environment

    def verdicts(gate: Gate) -> list[Verdict]:
        if environment:
            return [verdict_in_environment(gate, pin, environment)]
        return [verdict_on_version(gate, pin)]

    markers = releases.origins.markers_for(pin)
    return TargetRelease(pin, verdicts, markers, _installed(pin, environment))


def _installed(pin: Pin, environment: Environment | None) -> Installed | None:
    distribution = environment.target([pin.name]) if environment else None
    is_same = distribution and published(distribution.version or "") == pin.upstream_version
    return find_installed(environment, pin.name) if environment and is_same else None


def _by_packages(find: Callable[[tuple[str, ...]], Sequence[TargetRelease]]) -> TargetsOf:
    """Patches for the same packages have the same releases."""
    known = cache(find)
    return lambda patch: known(patch.packages)
