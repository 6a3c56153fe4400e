"""What an edit does to one file."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    """Replaces the characters from `start` to `end` of a file's decoded text."""

    start: int
    end: int
    text: str
    marked: bool = True
    """False for a splice that only serves another one, and needs no marker of its own."""


def spliced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """The text from `start` to `end`, with these splices, which are in order, made."""
    parts = []
    for splice in splices:
        parts += [text[start : splice.start], splice.text]
        start = splice.end
    return "".join([*parts, text[start:end]])


class Change(NamedTuple):
    """Either `splices` into a file, or its whole new `content`. With neither, it is deleted."""

    path: str
    splices: tuple[Splice, ...] = ()
    content: bytes | None = None
