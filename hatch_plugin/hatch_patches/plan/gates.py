"""Decides whether a patch is meant for an environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from hatch_patches.model.patch import Gate
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State


class Verdict(NamedTuple):
    closed_because: str = ""
    """Empty if the gate matches."""
    warnings: Sequence[str] = ()
    problem: Problem | None = None
    """Set if there is no telling."""


def in_range(specifiers: Sequence[str], version: str) -> bool:
    """Pre-releases and local versions count. Raises InvalidVersion if there is no telling."""
    if any(text in ("*", "", f"==={version}") for text in specifiers):
        return True
    parsed = Version(version)
    return any(SpecifierSet(text).contains(parsed, prereleases=True) for text in specifiers)


def judge(
    gate: Gate,
    package: str,
    version: str,
    version_of: Callable[[str], str | None],
    markers: Mapping[str, str],
) -> Verdict:
    evaluator = _Evaluator(version_of, markers)
    try:
        reason = evaluator.reason_against(gate, package, version)
    except InvalidVersion as error:
        hint = 'gate on it with "*", or with `===` and that very text'
        message = (
            f"an installed version does not follow PEP 440, so the gate has no answer: {error}"
        )
        return Verdict(problem=Problem(State.REFUSED, message, hint, code="gate-undecidable"))
    except ValueError as error:
        message = f"the `environment` marker cannot be evaluated here: {error}"
        hint = "compare with `==` or `in`"
        return Verdict(problem=Problem(State.REFUSED, message, hint, code="gate-undecidable"))
    return Verdict(reason, evaluator.warnings)


class _Evaluator:
    def __init__(self, version_of: Callable[[str], str | None], markers: Mapping[str, str]) -> None:
        self._version_of = version_of
        self._markers = dict(markers)
        self.warnings: list[str] = []

    def reason_against(self, gate: Gate, package: str, version: str) -> str:
        if not self._matches(package, version, gate.versions):
            return f"{package} {version} is outside {' or '.join(gate.versions)}"
        if gate.environment:
            from packaging.markers import Marker

            if not Marker(gate.environment).evaluate(self._markers):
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

    def _requirement(self, text: str) -> tuple[bool | None, str]:
        """Whether it is met (None if its marker sets it aside), and what is installed."""
        from packaging.requirements import Requirement

        wanted = Requirement(text)
        if wanted.marker and not wanted.marker.evaluate(self._markers):
            return None, f"{wanted.marker} does not hold"
        version = self._version_of(wanted.name)
        if version is None:
            return False, f"{wanted.name} is not installed"
        met = self._matches(wanted.name, version, [str(wanted.specifier)])
        return met, f"{wanted.name} {version} is installed"

    def _matches(self, name: str, version: str, specifiers: Sequence[str]) -> bool:
        if in_range(specifiers, version):
            return True
        parsed = Version(version)
        near = [text for text in specifiers if in_range([text], parsed.base_version)]
        if parsed.is_prerelease and near:
            clauses = [_widened(Specifier(text), parsed) for text in near[0].split(",") if text]
            self.warnings.append(
                f"{name} {version} is a pre-release just outside {near[0]}, which "
                f'{parsed.base_version} would meet; to include it, write "{",".join(clauses)}"'
            )
        elif _is_placeholder(parsed):
            self.warnings.append(
                f"{name} {version} looks like the placeholder version of a source build, so it "
                f'misses {" or ".join(specifiers)}; to include it, add "=={parsed.public}", '
                "or build the package with its real version"
            )
        return False


def _widened(clause: Specifier, version: Version) -> str:
    """A clause that also lets in the pre-releases of the release that it lets in."""
    if clause.contains(version, prereleases=True):
        return str(clause)
    first = f"{version.base_version}.dev0"
    if clause.operator == "~=":
        return f">={first},=={'.'.join(map(str, Version(clause.version).release[:-1]))}.*"
    if clause.operator == "==":
        return f">={first},<={version.base_version}"
    return f">={first}" if clause.operator.startswith(">") else f"=={version.public}"


def _is_placeholder(version: Version) -> bool:
    """What version plugins answer when a checkout has no tags: 0.1.dev1+gabc, 0.0.0, 0+unknown."""
    untagged = version.is_devrelease and version.release in ((0, 1), (0, 1, 0), (0, 0, 1))
    return untagged or not any(version.release)
