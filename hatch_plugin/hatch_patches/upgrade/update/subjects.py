"""The releases to carry patches to: an environment's, a lock file's, or the latest."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from packaging.specifiers import InvalidSpecifier
from packaging.version import InvalidVersion, Version

from hatch_patches.drafts.scratch import find_installed
from hatch_patches.model.patch import Gate, Patch
from hatch_patches.model.versions import in_range, published
from hatch_patches.plan.gates import Verdict, judge
from hatch_patches.releases.gates import is_pinned_for, targets, verdicts_in_lock
from hatch_patches.releases.index import Index
from hatch_patches.releases.links import Release, Unavailable, Unreachable
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


@dataclass(frozen=True)
class Subject:
    """One release of one package."""

    pin: Pin
    verdicts: Callable[[Gate], Sequence[Verdict]]
    """A gate's verdict in each kind of environment that gets this release."""
    markers: Mapping[str, str] | None = None
    """The target to choose wheels for."""
    installed: Installed | None = None
    """Set if the release is in an environment, where checks can run."""

    @property
    def version(self) -> str:
        return self.pin.upstream_version

    @property
    def order(self) -> tuple[str, Version]:
        with suppress(InvalidVersion):
            return self.pin.name, Version(self.version)
        return self.pin.name, Version("0")


Finder = Callable[[Patch], Sequence[Subject]]
"""A patch's subjects; none if its package is absent. May raise Unavailable."""


def in_environment(environment: Environment) -> Finder:
    def find(patch: Patch) -> list[Subject]:
        distribution = environment.target(patch.packages)
        if distribution is None:
            return []
        pin = Pin(distribution.name, published(distribution.version or ""))
        return [subject_of(pin, environment)]

    return _per_packages(find)


def in_lock(lock: Lock, environment: Environment | None) -> Finder:
    """With an environment, only the pins for its Python and platform count."""
    markers = environment.interpreter.markers if environment else None
    own = "{}.{}".format(*sys.version_info)

    def subject(pin: Pin) -> Subject:
        verdicts = partial(verdicts_in_lock, pin=pin, lock=lock, markers=markers)
        target = markers
        if target is None and (choices := list(targets(lock, pin))):
            # Our own Python is to compile the result, and any processor will do.
            best = next(
                (choice for choice in choices if choice["python_version"] == own), choices[0]
            )
            target = {key: best[key] for key in ("python_version", "sys_platform")}
        return Subject(pin, verdicts, target, _installed(pin, environment))

    def find(patch: Patch) -> list[Subject]:
        pins = lock.pins_of(patch.packages)
        return [subject(pin) for pin in pins if not markers or is_pinned_for(pin, markers)]

    return _per_packages(find)


def latest(index: Index, environment: Environment | None) -> Finder:
    """Pre-releases and yanked releases count only if there is no other."""
    python = environment.interpreter.markers["python_full_version"] if environment else None

    def rank(release: Release) -> tuple[bool, bool, bool, Version]:
        links = [link for link in release.links if not link.yanked]
        suits = True
        with suppress(InvalidSpecifier):
            suits = not python or any(in_range([link.requires_python], python) for link in links)
        return bool(links), suits, not release.version.is_prerelease, release.version

    def find(patch: Patch) -> list[Subject]:
        subjects, missing = [], None
        for package in patch.packages:
            try:
                releases, failures = index.listing(package)
            except Unreachable:
                raise
            except Unavailable as error:
                missing = error
                continue
            if failures:
                raise Unreachable(f"the latest release of {package} is not known: {failures[0]}")
            subjects.append(
                subject_of(Pin(package, str(max(releases, key=rank).version)), environment)
            )
        if missing and not subjects:
            raise missing
        return subjects

    return _per_packages(find)


def subject_of(pin: Pin, environment: Environment | None) -> Subject:
    """Without an environment, gates on Python and on other packages are taken as met."""
    markers = environment.interpreter.markers if environment else None

    def verdicts(gate: Gate) -> list[Verdict]:
        if environment:
            return [judge(gate, pin.name, pin.version, environment.version_of, markers or {})]
        bare = Gate(gate.versions, fixed_in=gate.fixed_in)
        return [judge(bare, pin.name, pin.version, lambda _: None, {})]

    return Subject(pin, verdicts, markers, _installed(pin, environment))


def _installed(pin: Pin, environment: Environment | None) -> Installed | None:
    distribution = environment.target([pin.name]) if environment else None
    is_same = distribution and published(distribution.version or "") == pin.upstream_version
    return find_installed(environment, pin.name) if environment and is_same else None


def _per_packages(find: Finder) -> Finder:
    """Patches for the same packages have the same subjects."""
    known: dict[tuple[str, ...], Sequence[Subject]] = {}

    def cached(patch: Patch) -> Sequence[Subject]:
        if patch.packages not in known:
            known[patch.packages] = find(patch)
        return known[patch.packages]

    return cached
