"""Decides whether a patch is meant for an environment, and whether that may be an accident."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.version import InvalidVersion

from hatch_patches.model.patch import Gate, normalized
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.model.state import State
from hatch_patches.model.versions import (
    impossible,
    in_range,
    is_above,
    is_left_out,
    near_miss,
    placeholder_hit,
)
from hatch_patches.plan.gate_verdict import Verdict


def judge(
    gate: Gate,
    package: str,
    version: str,
    version_of: Callable[[str], str | None],
    markers: Mapping[str, str],
    names: Collection[str] = (),
) -> Verdict:
    """`version_of` gives the version of one of the installed `names`, and None for any other."""
    try:
        return _Conditions(version_of, markers, names).verdict(gate, package, version)
    except InvalidVersion as error:
        message = (
            f"an installed version does not follow PEP 440, so the gate has no answer: {error}"
        )
        hint = 'gate on it with "*", or with `===` and that very text'
    except ValueError as error:
        message = f"the `environment` marker cannot be evaluated here: {error}"
        hint = "compare with `==` or `in`"
    return Verdict(problem=Problem(State.REFUSED, message, hint, code="gate-undecidable"))


def mistyped_name(name: str, installed: Iterable[str]) -> list[Problem]:
    """A doubt if a name that is not installed differs only in punctuation from one that is."""
    name = normalized(name)
    return [
        doubt(
            "mistyped-gate",
            name,
            None,
            None,
            f"{name} is not installed, but {other} is",
            f"if the patch means {other}, write it so",
        )
        for other in installed
        if other != name and other.replace("-", "") == name.replace("-", "")
    ]


class _Answer(NamedTuple):
    """What one condition comes to. With doubts, its author may have meant the opposite."""

    is_met: bool
    why: str = ""
    doubts: Sequence[Problem] = ()

    @property
    def surely_fails(self) -> bool:
        return not self.is_met and not self.doubts


class _Conditions(NamedTuple):
    version_of: Callable[[str], str | None]
    markers: Mapping[str, str]
    names: Collection[str]

    def verdict(self, gate: Gate, package: str, version: str) -> Verdict:
        if gate.fixed_in and in_range(gate.fixed_in, version):
            doubts = placeholder_hit(package, version, ",".join(gate.fixed_in))
            return Verdict(f"upstream has fixed it in {' and '.join(gate.fixed_in)}", doubts)
        own = _in_versions(package, version, gate.versions)
        is_past = not own.is_met and is_above(gate.versions, version)
        is_past = is_past and not is_left_out(gate.versions, version)
        if own.surely_fails and not is_past:
            return Verdict(own.why)
        others = _Answer(True)
        # Past `versions`, a condition with no answer is no reason to keep quiet.
        with suppress(*[] if own.is_met else [ValueError]):
            others = _all(self._others(gate))
        closed_because = own.why if not own.is_met else "" if others.is_met else others.why
        doubts = [] if others.surely_fails else [*own.doubts, *others.doubts]
        return Verdict(closed_because, doubts, is_newer=is_past and others.is_met)

    def _others(self, gate: Gate) -> Iterator[_Answer]:
        """The answers to the gate's keys on Python and on other packages."""
        if gate.environment:
            yield self._marker(gate.environment)
        for text in gate.when:
            answer = self._requirement(text, if_set_aside=True)
            yield answer._replace(why=f"it needs {text}, and {answer.why}")
        if answers := [self._requirement(text) for text in gate.when_any]:
            found = ", ".join(answer.why for answer in answers)
            why = f"it needs {' or '.join(gate.when_any)}, and {found}"
            yield _not(_all(map(_not, answers)))._replace(why=why)
        for text in gate.unless:
            answer = self._requirement(text, excludes=True)
            yield _not(answer)._replace(why=f"it is not for use with {text}, and {answer.why}")

    def _marker(self, marker: str) -> _Answer:
        from hatch_patches.model.pep508 import holds, slips  # packaging.markers is slow to import.

        why = f"this interpreter does not match {marker}"
        return _Answer(holds(marker, self.markers), why, _mistyped(slips(marker)))

    def _requirement(
        self, text: str, *, if_set_aside: bool = False, excludes: bool = False
    ) -> _Answer:
        """`if_set_aside` is the answer where the requirement's own marker does not hold."""
        from packaging.requirements import Requirement  # Slow to import.

        wanted = Requirement(text)
        applies = self._marker(str(wanted.marker)) if wanted.marker else _Answer(True)
        if not applies.is_met:
            return _Answer(if_set_aside, f"{wanted.marker} does not hold", applies.doubts)
        name, specifier = wanted.name, str(wanted.specifier)
        if (version := self.version_of(name)) is None:
            return _Answer(False, f"{name} is not installed", mistyped_name(name, self.names))
        answer = _in_versions(name, version, [specifier])
        if excludes and answer.is_met:
            answer = answer._replace(doubts=placeholder_hit(name, version, specifier))
        doubts = [*applies.doubts, *answer.doubts]
        return _Answer(answer.is_met, f"{name} {version} is installed", doubts)


def _in_versions(name: str, version: str, specifiers: Sequence[str]) -> _Answer:
    if in_range(specifiers, version):
        return _Answer(True)
    why = f"{name} {version} is outside {' or '.join(specifiers)}"
    doubts = _mistyped(impossible(specifiers)) or near_miss(name, version, specifiers)
    return _Answer(False, why, doubts)


def _mistyped(slips: Iterable[tuple[str, str]]) -> list[Problem]:
    """These are certain, so they cannot be accepted."""
    return [Problem(State.REFUSED, message, hint, code="mistyped-gate") for message, hint in slips]


def _all(answers: Iterable[_Answer]) -> _Answer:
    """One that surely fails makes the doubts of the others moot."""
    unmet, doubts = None, list[Problem]()
    for answer in answers:
        if answer.surely_fails:
            return answer
        unmet = unmet or (None if answer.is_met else answer)
        doubts += answer.doubts
    return (unmet or _Answer(True))._replace(doubts=doubts)


def _not(answer: _Answer) -> _Answer:
    return answer._replace(is_met=not answer.is_met)
