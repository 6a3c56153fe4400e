"""What `in_target/postmortem.py` tells of a process in which code has just failed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple


class Frame(NamedTuple):
    file: str
    line: int
    function: str


class Raised(NamedTuple):
    """One exception."""

    kinds: Sequence[str]
    """The names of its class and of that class's bases."""
    message: str
    frames: Sequence[Frame]
    """From where it was caught to where it was raised."""
    name: str
    """The module, attribute or variable that was not found; empty for other errors."""
    classes: Sequence[str]
    """The full names of the classes of the object that lacks the attribute."""
    half_loaded: str
    """The module that lacks the name, if its import was still under way."""
    callees: Sequence[str] = ()
    """The full names of the functions that may be the one that refused its arguments."""

    def __str__(self) -> str:
        first_line = re.sub(r" \(/.*\)$", "", self.message.partition("\n")[0])  # Without the file.
        return f"{self.kinds[0]}: {first_line}" if first_line else self.kinds[0]


def read_raised(fields: dict[str, Any]) -> Raised:
    return Raised(**{**fields, "frames": [Frame(*frame) for frame in fields["frames"]]})


class Question(NamedTuple):
    """What does this dotted name mean?"""

    dotted: str
    beside: str = ""
    """A module to compare the name's own module with, for `Answer.homonyms`."""
    only_if_doubtful: bool = False
    """Whether to leave it unanswered rather than load a module whose source has the name."""


class Answer(NamedTuple):
    """With neither `kind` nor `missing`, there is no telling."""

    kind: str = ""
    """`module`, `class`, `function` or `value`, if the name exists."""
    module: str = ""
    """The longest start of the name that is a module, or the module that lacks the next part."""
    identity: int = 0
    """Equal, within one run, for two names of one object."""
    home: str = ""
    """The module in which the object says that it was defined."""
    attributes: Sequence[str] = ()
    signature: Sequence[Any] = ()
    """The fields of its `Signature`; empty if they are unknown."""
    is_async: bool = False
    sizes: Sequence[int] = ()
    """The length of each result that a function spells out, or 0 for one that is no sequence.
    Empty unless it spells out all of them."""
    only_raises: bool = False
    """Whether a function does nothing but raise, as what is left of a removed one may."""
    instance_names: Sequence[str] = ()
    """Every name that a class's instances may have; empty if there is no telling."""
    homonyms: int = 0
    """How many functions and classes of `module` have namesakes in the question's `beside`."""
    missing: str = ""
    """The shortest start of the name that does not exist."""
    message: str = ""
    """The error for a missing name, or the warnings for one that exists."""
    also_in: Sequence[str] = ()
    """The loaded packages and compiled modules of its provider that have the missing name."""
    held_by: Sequence[str] = ()
    """The classes of `module` that have the missing name as an enum member or a static method."""
