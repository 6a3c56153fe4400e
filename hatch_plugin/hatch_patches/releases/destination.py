"""What `wheel`, `update` and `edit` work for. It says which releases, and answers their gates."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from hatch_patches.model.patch import Gate, normalized
from hatch_patches.model.versions import in_range, published
from hatch_patches.plan.gate_verdict import Verdict
from hatch_patches.plan.gates import judge
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.gates import is_pinned_for, verdict_on_version, verdicts_in_lock
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.targets.environment import Environment


class Destination(NamedTuple):
    """A lock, an environment, both or neither.

    With both, the lock gives the versions, and the environment the Python and the platform.
    """

    releases: Releases
    lock: Lock | None
    environment: Environment | None

    def __str__(self) -> str:
        return str(self.lock.file if self.lock else self.environment)

    def pins_of(self, names: Sequence[str]) -> list[Pin]:
        """What is installed under one of these names, or pinned for any Python or platform."""
        if self.lock:
            return self.lock.pins_of(names)
        found = self.environment.target(names) if self.environment else None
        return [self.releases.pin(found.name, found.version or "")] if found else []

    def gets(self, pin: Pin) -> bool:
        """False if the lock has the pin only for others than the environment."""
        lock, environment = self.lock, self.environment
        return not (lock and environment) or is_pinned_for(
            lock, pin, environment.interpreter.markers
        )

    def verdicts(self, gate: Gate, pin: Pin) -> list[Verdict]:
        """The gate's verdict in each kind of environment that gets the pin.

        With neither a lock nor an environment, only the pin's version is judged.
        """
        environment = self.environment
        if self.lock:
            markers = environment.interpreter.markers if environment and self.gets(pin) else None
            return verdicts_in_lock(gate, pin, self.lock, markers)
        if not environment:
            return [verdict_on_version(gate, pin)]
        version, markers = pin.upstream_version, environment.interpreter.markers

        def version_of(name: str) -> str | None:
            return version if normalized(name) == pin.name else environment.version_of(name)

        return [judge(gate, pin.name, version, version_of, markers, environment.names)]

    def is_lock_ahead(self, names: Sequence[str]) -> bool:
        """Whether the lock gives the environment a newer release of one of these packages."""
        for pin in filter(self.gets, self.pins_of(names)):
            installed = self.environment.version_of(pin.name) if self.environment else None
            with suppress(InvalidVersion):
                if Version(installed or "") < Version(pin.upstream_version):
                    return True
        return False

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
