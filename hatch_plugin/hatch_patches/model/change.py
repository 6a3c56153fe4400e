"""What an edit does to one file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Splice(NamedTuple):
    """Replaces the characters from `start` to `end` of a file's decoded text."""

    start: int
    end: int
    text: str
    marked: bool = True
    """False for a splice that only serves another one, and needs no marker of its own."""


@dataclass(frozen=True)
class Change:
    """Splices into a file; or, without any, its whole new content (None deletes it)."""

    path: str
    splices: tuple[Splice, ...] = ()
    content: bytes | None = None
