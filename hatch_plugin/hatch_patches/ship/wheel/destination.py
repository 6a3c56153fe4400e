"""What the wheels are for: a lock file, an environment, both or neither. It answers the gates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hatch_patches.engine.installed import find_installed
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range, published
from hatch_patches.plan.gate_verdict import Verdict
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.gates import (
    has_conditions,
    is_pinned_for,
    verdict_in_environment,
    verdict_on_version,
    verdicts_in_lock,
)
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


class Destination(NamedTuple):
    """With both, the lock gives the versions, and the environment the Python and the platform."""

    releases: Releases
    lock: Lock | None
    environment: Environment | None

    def __str__(self) -> str:
        return str(self.lock.file if self.lock else self.environment)

    @property
    def update_options(self) -> list[str]:
        """Those that lead `patches update` to the same releases."""
        words = ["--lock", str(self.lock.file)] if self.lock else []
        words += ["--python", self.environment.interpreter.executable] if self.environment else []
        return words or ["--lock", "FILE"]

    def pins_of(self, names: Sequence[str]) -> list[Pin]:
        """What is installed under one of these names, or pinned for any Python or platform."""
        if self.lock:
            return self.lock.pins_of(names)
        found = self.environment.target(names) if self.environment else None
        return [self.releases.pin(found.name, found.version or "")] if found else []

    def is_lock_behind(self, names: Sequence[str]) -> bool:
        """Whether the environment has one of these packages, and the lock no release as new."""
        for name in names:
            if self.environment and (found := self.environment.target([name])):
                installed = published(found.version or "").partition("+")[0]
                pins = (pin for pin in self.pins_of([name]) if pin.version)
                with suppress(ValueError):  # A version need not follow PEP 440.
                    if any(in_range([f">={installed}"], pin.version) for pin in pins):
                        continue
                return True
        return False

    def installed(self, name: str) -> Installed | None:
        """The place that a wheel of this package will take, if there is one to look at."""
        if self.environment and self.environment.target([name]):
            return find_installed(self.environment, name)
        return None

    def verdict(self, patch: Patch, pin: Pin) -> Verdict:
        gate = patch.gate
        by_version = verdict_on_version(gate, pin)
        if not has_conditions(gate):
            return by_version
        if self.lock:
            return self._agreed(verdicts_in_lock(gate, pin, self.lock, self._markers_for(pin)))
        if self.environment:
            return verdict_in_environment(gate, pin, self.environment)
        if by_version.closed_because and not by_version.stops(patch):
            return by_version
        return _undecided(
            "the gate asks about other packages or about Python, and a wheel alone cannot tell",
            "pass --lock with the project's lock file, or --python with its environment",
        )

    def _markers_for(self, pin: Pin) -> Mapping[str, str] | None:
        """The environment's, if it is one of those that get the pin."""
        markers = self.environment.interpreter.markers if self.environment else None
        return markers if self.lock and markers and is_pinned_for(self.lock, pin, markers) else None

    def _agreed(self, verdicts: Sequence[Verdict]) -> Verdict:
        """The one answer for all the environments that the lock allows."""
        closed = [verdict for verdict in verdicts if verdict.closed_because]
        if undecided := [verdict for verdict in verdicts if verdict.problem]:
            return undecided[0]
        if not verdicts:
            return Verdict(f"no environment that {self} allows gets this release")
        if not closed or len(closed) == len(verdicts):
            doubts = {str(doubt): doubt for verdict in verdicts for doubt in verdict.doubts}
            return max(verdicts, key=lambda verdict: verdict.is_newer)._replace(
                doubts=[*doubts.values()]
            )
        return _undecided(
            f"the gate matches in some environments that {self} allows, and in others not: "
            f"{closed[0].closed_because}",
            "pass --python too, with an interpreter like the one that the wheel is for",
        )


def _undecided(message: str, hint: str) -> Verdict:
    return Verdict(problem=Problem(State.REFUSED, message, hint, code="gate-undecidable"))
