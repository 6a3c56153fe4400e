"""What the wheels are for: a lock file, an environment, both or neither. It answers the gates."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.markers import default_environment

from hatch_patches.model.patch import Gate, Patch, normalized
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.plan.gates import Verdict, judge
from hatch_patches.releases.gates import (
    has_conditions,
    is_pinned_for,
    targets,
    verdicts_in_lock,
)
from hatch_patches.releases.lock_text import direct_pin
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.interpreter import Interpreter


class Setting(NamedTuple):
    """With both, the lock gives the versions, and the environment the Python and the platform."""

    lock: Lock | None = None
    environment: Environment | None = None

    def __str__(self) -> str:
        return str(self.lock.file if self.lock else self.environment)

    @property
    def interpreter(self) -> Interpreter | None:
        return self.environment.interpreter if self.environment else None

    @property
    def update_options(self) -> list[str]:
        """Those that lead `patches update` to the same releases."""
        words = ["--lock", str(self.lock.file)] if self.lock else []
        words += ["--python", self.interpreter.executable] if self.interpreter else []
        return words or ["--lock", "FILE"]

    def pins_of(self, names: Sequence[str]) -> list[Pin]:
        """What is pinned or installed under one of these names."""
        if self.lock:
            pins, interpreter = self.lock.pins_of(names), self.interpreter
            return [
                pin for pin in pins if not interpreter or is_pinned_for(pin, interpreter.markers)
            ]
        distribution = self.environment.target(names) if self.environment else None
        return [_installed_pin(distribution)] if distribution else []

    def markers_for(self, pin: Pin) -> Mapping[str, str] | None:
        """The target to choose a wheel for. Of a lock's many, the one most like this machine."""
        if self.interpreter:
            return self.interpreter.markers
        if not self.lock:
            return None
        here = default_environment()

        def likeness(target: Mapping[str, str]) -> tuple[bool, bool, int]:
            minor = int(target["python_version"].partition(".")[2])
            same_system = target["sys_platform"] == here["sys_platform"]
            same_machine = target["platform_machine"] == here["platform_machine"]
            return same_system, same_machine, -abs(minor - sys.version_info.minor)

        return max(targets(self.lock, pin), key=likeness, default=None)

    def verdict(self, patch: Patch, pin: Pin) -> Verdict:
        gate, version = patch.gate, pin.upstream_version
        by_version = judge(
            Gate(gate.versions, fixed_in=gate.fixed_in), pin.name, version, lambda _: None, {}
        )
        if not has_conditions(gate):
            return by_version
        if self.lock:
            markers = self.interpreter.markers if self.interpreter else None
            return self._agreed(verdicts_in_lock(gate, pin, self.lock, markers))
        if environment := self.environment:

            def version_of(name: str) -> str | None:
                return version if normalized(name) == pin.name else environment.version_of(name)

            return judge(gate, pin.name, version, version_of, environment.interpreter.markers)
        if by_version.closed_because and not (by_version.is_newer and patch.if_newer == "fail"):
            return by_version
        return _undecided(
            "the gate asks about other packages or about Python, and a wheel alone cannot tell",
            "pass --lock with the project's lock file, or --python with its environment",
        )

    def _agreed(self, verdicts: Sequence[Verdict]) -> Verdict:
        """The one answer for all the environments that the lock allows."""
        closed = [verdict for verdict in verdicts if verdict.closed_because]
        if undecided := [verdict for verdict in verdicts if verdict.problem]:
            return undecided[0]
        if not verdicts:
            return Verdict(f"no environment that {self} allows gets this release")
        if not closed or len(closed) == len(verdicts):
            return max(verdicts, key=lambda verdict: verdict.is_newer)
        return _undecided(
            f"the gate matches in some environments that {self} allows, and in others not: "
            f"{closed[0].closed_because}",
            "pass --python too, with an interpreter like the one that the wheel is for",
        )


def _undecided(message: str, hint: str) -> Verdict:
    return Verdict(problem=Problem(State.REFUSED, message, hint, code="gate-undecidable"))


def _installed_pin(distribution: Distribution) -> Pin:
    """The release of that version, unless the installer has noted another origin (PEP 610)."""
    pin = Pin(distribution.name, distribution.version or "")
    with suppress(OSError, ValueError, KeyError, TypeError):
        origin = json.loads((distribution.info / "direct_url.json").read_bytes())
        direct = direct_pin(pin.name, origin["url"], distribution.root, is_git="vcs_info" in origin)
        return direct._replace(version=pin.version)
    return pin
