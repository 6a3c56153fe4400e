"""The releases to carry patches to: an environment's, a lock file's, or the latest."""

from __future__ import annotations

from hatch_patches.releases.finder import Releases
from hatch_patches.releases.index import Index
from hatch_patches.upgrade.update import subjects

TargetRelease = subjects.Subject
TargetsOf = subjects.Finder


def in_environment(releases: Releases) -> TargetsOf:
    assert releases.environment
    return subjects.in_environment(releases.environment)


def in_lock(releases: Releases) -> TargetsOf:
    assert releases.lock
    return subjects.in_lock(releases.lock, releases.environment)


def latest(releases: Releases) -> TargetsOf:
    return subjects.latest(Index(), releases.environment)


def target_release(releases: Releases, name: str, version: str) -> TargetRelease:
    return subjects.subject_of(releases.pin(name, version), releases.environment)
