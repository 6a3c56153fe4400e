"""Evaluates environment markers, also those on a kernel's release, which is no PEP 440 version."""

from __future__ import annotations

import re
from collections.abc import Mapping

from packaging.markers import Marker
from packaging.specifiers import Specifier

_OPERATOR = "<=|>=|==|!=|~=|<|>"
_COMPARISON = re.compile(
    rf'(?P<name>platform_release|platform_version) (?P<operator>{_OPERATOR}) "(?P<value>[^"]*)"'
    rf'|"(?P<left>[^"]*)" (?P<mirrored>{_OPERATOR}) (?P<right>platform_release|platform_version)'
    r'|"[^"]*"'
)
_MIRRORED = str.maketrans("<>", "><")


def holds(marker: str, variables: Mapping[str, str]) -> bool:
    """Raises ValueError if there is no telling.

    packaging answers "no" to `platform_release >= "5"` on the kernel `6.1.0-13-amd64`, or raises,
    depending on its release. So those comparisons are answered here first.
    """

    def answered(match: re.Match[str]) -> str:
        if not (name := match["name"] or match["right"]) or name not in variables:
            return match[0]
        operator = match["operator"] or match["mirrored"].translate(_MIRRORED)
        is_true = _compare(variables[name], operator, match["value"] or match["left"] or "")
        return 'os_name != ""' if is_true else 'os_name == ""'

    return Marker(_COMPARISON.sub(answered, str(Marker(marker)))).evaluate(dict(variables))


def _compare(actual: str, operator: str, wanted: str) -> bool:
    """By the leading numbers. Those after a dash count only if `wanted` has some."""
    numbers = r"\d+(?:[.-]\d+)*" if re.match(r"[\d.]+-\d", wanted) else r"\d+(?:\.\d+)*(?:\.\*)?"
    ours, theirs = re.match(numbers, actual), re.match(numbers, wanted)
    if operator in ("==", "!=") and not (ours and theirs and theirs[0] == wanted):
        return (actual == wanted) is (operator == "==")
    if not ours or not theirs:
        raise ValueError(f"{actual!r} {operator} {wanted!r} does not compare two versions")
    return Specifier(operator + theirs[0].replace("-", ".")).contains(ours[0].replace("-", "."))
