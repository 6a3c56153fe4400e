"""The kinds of value in a patch's gate: names, specifiers, requirements and markers.

Most gates need none of `packaging`'s parsers, which are slow to import.
"""

from __future__ import annotations

import re

from hatch_patches.model.keys import WORD, BadValue
from hatch_patches.model.patch import normalized
from hatch_patches.model.plain_versions import is_plain


def _package(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", value, re.ASCII):
        raise BadValue(
            f"{value!r} is not a distribution's name",
            "give the name as `pip list` shows it, and the version under `versions`",
        )
    return normalized(value)


def _specifier(value: str) -> str:
    text = f"=={value}" if re.match(r"v?\d[^,]*$", value) else value
    if is_plain(text):
        return text
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        if not SpecifierSet(text):
            raise InvalidSpecifier
    except InvalidSpecifier:
        raise BadValue(
            f"{value!r} is not a version specifier", 'write it like ">=1.2,<2", "1.2.3" or "*"'
        ) from None
    return "".join(text.split())


def _from_version(value: str) -> str:
    """Like `_specifier`, but a bare version stands for that one and every later one."""
    return _specifier(f">={value}" if re.fullmatch(r"v?\d[^,*]*", value) else value)


def _requirement(value: str) -> str:
    from packaging.requirements import InvalidRequirement, Requirement

    hint = 'write a name and, if needed, versions: "numpy>=1.24"'
    try:
        requirement = Requirement(value)
    except (InvalidRequirement, RecursionError):
        raise BadValue(f"{value!r} is not a requirement", hint) from None
    if requirement.url or requirement.extras:
        raise BadValue(f"{value!r} has a URL or extras, which a gate cannot test", hint)
    if requirement.marker:
        _marker(str(requirement.marker))
    return value


def _marker(value: str) -> str:
    from packaging.markers import Marker

    try:
        if "extra" in re.sub(r"'[^']*'|\"[^\"]*\"", "", value):
            raise ValueError
        # This machine's kernel has no bearing on whether the marker is valid.
        Marker(value).evaluate({"platform_release": "1", "platform_version": "1"})
    except (ValueError, KeyError, RecursionError):
        raise BadValue(
            f"{value!r} is not an environment marker",
            """write it like "python_version >= '3.12'", with the value in quotes""",
        ) from None
    return value


PACKAGE = WORD.then(_package)
SPECIFIER = WORD.then(_specifier)
FROM_VERSION = WORD.then(_from_version)
REQUIREMENT = WORD.then(_requirement)
MARKER = WORD.then(_marker)
