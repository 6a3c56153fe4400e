"""Environment markers: whether one holds, and whether it is plainly mistyped."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from packaging.markers import Marker
from packaging.specifiers import Specifier

_OPERATOR = "<=|>=|==|!=|~=|<|>"
_COMPARISON = re.compile(
    rf'(?P<name>platform_release|platform_version) (?P<operator>{_OPERATOR}) "(?P<value>[^"]*)"'
    rf'|"(?P<left>[^"]*)" (?P<mirrored>{_OPERATOR}) (?P<right>platform_release|platform_version)'
    r'|"[^"]*"'
)
_MIRRORED = str.maketrans("<>", "><")

_TEST = re.compile(r'(\w+) (==|!=|in|not in) "([^"]*)"|"([^"]*)" (==|!=|in|not in) (\w+)')
_SPELLINGS = (
    {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "": "linux2 unix"},
    {
        "sys_platform": "darwin",
        "platform_system": "Darwin",
        "os_name": "posix",
        "": "macos osx",
    },
    {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "": "win64 win"},
    {"implementation_name": "cpython", "platform_python_implementation": "CPython"},
    {"implementation_name": "pypy", "platform_python_implementation": "PyPy"},
    {"platform_machine": "x86_64", "": "x86-64 x64"},
    {"platform_machine": "aarch64"},
)
"""What each variable calls one thing. Under "" are names for it that no Python 3 gives."""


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


def slips(marker: str) -> Iterator[tuple[str, str]]:
    """A message and a hint for each test against a value that its variable never has."""
    for test in _TEST.finditer(str(Marker(marker))):
        name, value = test[1] or test[6], test[3] or test[4] or ""
        is_equality = "=" in (test[2] or test[5])
        if name == "python_version" and is_equality and re.fullmatch(r"\d+\.\d+\.[1-9]\d*", value):
            yield f"python_version is never {value!r}", "test python_full_version"
        if name == "python_full_version" and is_equality and re.fullmatch(r"\d+\.\d+", value):
            yield f"python_full_version is {value!r} only for {value}.0", "test python_version"
        rows = [row for row in _SPELLINGS if name in row]
        is_part = not is_equality and any(value in r[name] or r[name] in value for r in rows)
        if is_part or any(value == row[name] for row in rows):
            continue
        meant = {row[name] for row in rows if _words(row) & set(value.lower().split())}
        if meant:
            yield f"{name} is never {value!r}", f"write {' or '.join(map(repr, sorted(meant)))}"


def _words(row: Mapping[str, str]) -> set[str]:
    return set(" ".join(row.values()).lower().split())


def _compare(actual: str, operator: str, wanted: str) -> bool:
    """By the leading numbers. Those after a dash count only if `wanted` has some."""
    numbers = r"\d+(?:[.-]\d+)*" if re.match(r"[\d.]+-\d", wanted) else r"\d+(?:\.\d+)*(?:\.\*)?"
    ours, theirs = re.match(numbers, actual), re.match(numbers, wanted)
    if operator in ("==", "!=") and not (ours and theirs and theirs[0] == wanted):
        return (actual == wanted) is (operator == "==")
    if not ours or not theirs:
        raise ValueError(f"{actual!r} {operator} {wanted!r} does not compare two versions")
    return Specifier(operator + theirs[0].replace("-", ".")).contains(ours[0].replace("-", "."))
