"""Decides whether a patch is meant for an environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.version import InvalidVersion

from hatch_patches.model.patch import Gate, Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range, is_above, near_miss


class Verdict(NamedTuple):
    closed_because: str = ""
    """Empty if the gate matches."""
    warnings: Sequence[str] = ()
    problem: Problem | None = None
    """Set if there is no telling."""
    is_newer: bool = False
    """Whether the gate is closed only because the release has moved past `versions`."""


def outdated(patch: Patch, verdict: Verdict, options: Sequence[str] = ()) -> Problem | None:
    """For a newer release: a problem if `if-newer` is "fail", and a warning if it is not set.

    `options` lead `patches update` to that release.
    """
    if not verdict.is_newer or patch.if_newer == "skip":
        return None
    import shlex  # Slow to import, for `verify`.

    message = f"{verdict.closed_because}, and is newer, so it does not get the patch"
    command = shlex.join(["patches", "update", patch.id, *options])
    hint = (
        f"`{command}` carries the patch to this release, or retires it; "
        '`if-newer = "skip"` says that newer releases are to go without'
    )
    return Problem(State.OUTDATED, message, hint, code="outdated")


def judge(
    gate: Gate,
    package: str,
    version: str,
    version_of: Callable[[str], str | None],
    markers: Mapping[str, str],
) -> Verdict:
    """`version_of` gives another distribution's version, or None if it is not installed."""
    evaluator = _Evaluator(version_of, markers)
    try:
        return evaluator.verdict(gate, package, version)
    except InvalidVersion as error:
        message = (
            f"an installed version does not follow PEP 440, so the gate has no answer: {error}"
        )
        hint = 'gate on it with "*", or with `===` and that very text'
    except ValueError as error:
        message = f"the `environment` marker cannot be evaluated here: {error}"
        hint = "compare with `==` or `in`"
    return Verdict(problem=Problem(State.REFUSED, message, hint, code="gate-undecidable"))


class _Evaluator:
    def __init__(self, version_of: Callable[[str], str | None], markers: Mapping[str, str]) -> None:
        self._version_of = version_of
        self._markers = markers
        self._warnings: list[str] = []

    def verdict(self, gate: Gate, package: str, version: str) -> Verdict:
        if gate.fixed_in and in_range(gate.fixed_in, version):
            return Verdict(f"upstream has fixed it in {' and '.join(gate.fixed_in)}")
        if self._matches(package, version, gate.versions):
            return Verdict(self._unmet_condition(gate), self._warnings)

        outside = f"{package} {version} is outside {' or '.join(gate.versions)}"
        warnings = list(self._warnings)
        is_newer = is_above(gate.versions, version)
        with suppress(ValueError):  # A condition with no answer is no reason to keep quiet.
            is_newer = is_newer and not self._unmet_condition(gate)
        return Verdict(outside, warnings, is_newer=is_newer)

    def _unmet_condition(self, gate: Gate) -> str:
        """Why the gate's keys on Python and on other packages do not match; empty if they do."""
        if gate.environment and not self._holds(gate.environment):
            return f"this interpreter does not match {gate.environment}"
        for text in gate.when:
            met, found = self._requirement(text)
            if met is False:
                return f"it needs {text}, and {found}"
        answers = [self._requirement(text) for text in gate.when_any]
        if answers and not any(met for met, _ in answers):
            found = ", ".join(found for _, found in answers)
            return f"it needs {' or '.join(gate.when_any)}, and {found}"
        for text in gate.unless:
            met, found = self._requirement(text)
            if met:
                return f"it is not for use with {text}, and {found}"
        return ""

    def _holds(self, marker: str) -> bool:
        from hatch_patches.plan.pep508 import holds  # packaging.markers is slow to import.

        return holds(marker, self._markers)

    def _requirement(self, text: str) -> tuple[bool | None, str]:
        """Whether it is met (None if its marker sets it aside), and what is installed."""
        from packaging.requirements import Requirement  # Slow to import.

        wanted = Requirement(text)
        if wanted.marker and not self._holds(str(wanted.marker)):
            return None, f"{wanted.marker} does not hold"
        version = self._version_of(wanted.name)
        if version is None:
            return False, f"{wanted.name} is not installed"
        met = self._matches(wanted.name, version, [str(wanted.specifier)])
        return met, f"{wanted.name} {version} is installed"

    def _matches(self, name: str, version: str, specifiers: Sequence[str]) -> bool:
        if in_range(specifiers, version):
            return True
        if warning := near_miss(name, version, specifiers):
            self._warnings.append(warning)
        return False
