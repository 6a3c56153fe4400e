"""Gates made of plain release numbers, as most are: `packaging` is a sixth of a run to import."""

import operator
import re
from collections.abc import Sequence

from hatch_patches.model.patch import Gate

_RELEASE = r"[0-9]{1,9}(?:\.[0-9]{1,9})*"
_CLAUSE = rf"(==|!=|<=|>=|<|>)({_RELEASE})"
_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


def is_plain(specifier: str) -> bool:
    """Whether it is `*`, or only compares with release numbers, as `>=1.2,<2` does."""
    return specifier == "*" or all(re.fullmatch(_CLAUSE, part) for part in specifier.split(","))


def is_plainly_open(gate: Gate, version: str) -> bool:
    """Whether release numbers alone show that the gate matches. If not, ask `plan.gates.judge`."""
    return (
        gate == Gate(gate.versions, fixed_in=gate.fixed_in)
        and bool(re.fullmatch(_RELEASE, version))
        and all(map(is_plain, [*gate.versions, *gate.fixed_in]))
        and _admit(gate.versions, version)
        and not _admit(gate.fixed_in, version)
    )


def _admit(specifiers: Sequence[str], version: str) -> bool:
    return any(
        all(_OPERATORS[sign](_key(version), _key(bound)) for sign, bound in clauses)
        for clauses in (re.findall(_CLAUSE, specifier) for specifier in specifiers)
    )


def _key(release: str) -> list[int]:
    """1.2 is 1.2.0."""
    numbers = [int(part) for part in release.split(".")]
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers
