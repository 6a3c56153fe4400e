"""What an op is, what it is shown, what it answers, and the keys that ops share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hatch_patches.model.change import Change
from hatch_patches.model.keys import (
    DOTTED,
    PATH,
    WORD,
    BadValue,
    Key,
    Kind,
    one_or_more,
)
from hatch_patches.model.patch import Edit
from hatch_patches.model.problems import Problem
from hatch_patches.ops.shared.selection import select
from hatch_patches.syntax.package import Package


class Found(NamedTuple):
    """What an op found in one file. Places are given by line."""

    targets: Sequence[int] = ()
    """The places that need the edit, whether or not it is safe to make."""
    fixed: Sequence[int] = ()
    """The places where upstream already has the edit's result."""
    change: Change | None = None
    problems: Sequence[Problem] = ()
    lookalikes: Sequence[int] = ()
    """Places that have the result but may always have had it. They can only make up the count."""
    confirm: Callable[[Package], Sequence[Problem]] | None = None
    """Asked after the patch's last edit, for harm that a later edit could still have mended."""


class Miss(NamedTuple):
    """The words for a drift message, when an edit finds too few places or too many."""

    expected: str
    """What one place is, as in "expected 1 match of {expected}"."""
    path: str | None = None
    line: int | None = None
    nearest: str = ""
    """The most similar code, which stands at `path` and `line`."""
    hint: str = ""


class Op(NamedTuple):
    summary: str
    keys: tuple[Key, ...]
    """Every key but `op`, the shared ones included."""
    find: Callable[[Edit, str, Package], Found]
    """Looks at one of the edit's files. May raise Refusal."""
    miss: Callable[[Edit, Sequence[str], Package], Miss]
    """Explains a wrong count, given the files that were searched in vain."""
    validate: Callable[[Edit], None] | None = None
    """Raises BadValue for keys that do not go together."""
    lint: Callable[[Edit], None] | None = None
    """Like `validate`, but for `lint` alone, where planning can give the better message."""
    python_only: bool = True
    paths: Callable[[Edit, Package], Sequence[str]] | None = None
    """For an op that names its own files. If `count` has no default, each must hold a place."""


def _pattern(value: str) -> str:
    negated = value.startswith("!")
    return "!" * negated + str(PATH.clean(value.removeprefix("!")))


def _patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    if all(pattern.startswith("!") for pattern in patterns):
        raise BadValue("only leaves files out", 'start with what to select, such as "**"')
    try:
        if "[" in "".join(patterns):
            select(patterns, [])
    except (ValueError, re.error) as error:
        hint = "in brackets, write a range from low to high, as in [a-z]"
        raise BadValue(f"has a pattern that cannot be read: {error}", hint) from None
    return patterns


def _count(value: object) -> int | str:
    if value == "+":
        return "+"
    if type(value) is not int or value < 1:
        raise BadValue(f"cannot be {value!r}", 'write a number from 1 up, unquoted, or "+"')
    return value


FILES = Key(
    "files",
    one_or_more(WORD.then(_pattern)).then(_patterns),
    "gitignore-style patterns, each anchored at the site-packages folder.",
    required=True,
)
COUNT = Key(
    "count",
    Kind({"anyOf": [{"type": "integer", "minimum": 1}, {"const": "+"}]}, _count),
    'How many places must match over all the files; "+" for one or more.',
    default=1,
)
WITHIN = Key("within", DOTTED, "Only inside this function or class, such as `Class.method`.")
SOURCE = Key("source", PATH, "A file beside the patch file.")
"""The loader reads the file that this key names into `Edit.attachment`."""


def exactly_one(edit: Edit, *names: str) -> None:
    """For an op's `validate`: one of these keys must be given, and no more."""
    given = [name for name in names if name in edit.values]
    if len(given) != 1:
        listed = ", ".join(f"`{name}`" for name in given or names)
        problem = f"has {listed} together" if given else f"needs one of {listed}"
        raise BadValue(problem, "give exactly one of them")
