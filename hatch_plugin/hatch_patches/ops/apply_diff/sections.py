"""What a diff says, whichever format it is written in."""

from __future__ import annotations

import re
from typing import NamedTuple

HunkLine = tuple[str, str]
"""A line's sign (space, `-` or `+`) and its text, line end included."""


def split_lines(text: str) -> list[str]:
    """Lines with their ends. To a diff, only LF ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def with_lf(line: str) -> str:
    return line[:-2] + "\n" if line.endswith("\r\n") else line


class Hunk(NamedTuple):
    old_start: int
    """The index, from 0, of its first line in the file before the diff."""
    new_start: int
    lines: tuple[HunkLine, ...]
    number: int
    """Its line in the diff."""
    heading: str = ""
    """What follows the second `@@`: usually the `def` or `class` line above the hunk."""

    def side(self, sign: str) -> list[str]:
        """The lines before the hunk, for `-`, or after it, for `+`."""
        return [text for mark, text in self.lines if mark in (" ", sign)]

    def marked(self, sign: str) -> list[str]:
        """The lines that have this sign."""
        return [text for mark, text in self.lines if mark == sign]

    @property
    def signs(self) -> str:
        return "".join(mark for mark, _ in self.lines)

    @property
    def leading(self) -> int:
        """How many lines of context stand before its first change."""
        return len(self.lines) - len(self.signs.lstrip(" "))

    @property
    def trailing(self) -> int:
        """How many lines of context stand after its last change."""
        return len(self.lines) - len(self.signs.rstrip(" "))

    @property
    def edges(self) -> list[str]:
        """The ends of the file that it is tied to, as it adds lines there with no context."""
        changes, result = self.signs.split(" "), self.side("+")
        at_start = self.old_start == 0 and set(changes[0]) == {"+"}
        at_end = set(changes[-1]) == {"+"} or bool(result and not result[-1].endswith("\n"))
        return [edge for edge, is_tied in (("start", at_start), ("end", at_end)) if is_tied]

    @property
    def changes_line_ends(self) -> bool:
        """Whether it puts a line back with CRLF for LF, or LF for CRLF."""
        removed = set(self.marked("-"))
        plain = set(map(with_lf, removed))
        return any(text not in removed and with_lf(text) in plain for text in self.marked("+"))

    def reversed(self) -> Hunk:
        lines = tuple(({"+": "-", "-": "+"}.get(mark, mark), text) for mark, text in self.lines)
        return self._replace(old_start=self.new_start, new_start=self.old_start, lines=lines)


class Section(NamedTuple):
    """What a diff does to one file. A series of commits can hold several for a file."""

    old: str | None
    """None for a new file. A name that starts with `/` was written from some other folder."""
    new: str | None
    """None for a deleted file."""
    hunks: tuple[Hunk, ...]
    moves: str = ""
    """`rename` or `copy`. Otherwise two names are two spellings of one file."""
    unsupported: str = ""
    """What the file is, if it is not text."""
    makes_executable: bool = False

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.old, self.new) if path]

    @property
    def starts_empty(self) -> bool:
        """Whether its one hunk is `@@ -0,0`, which is all that some tools say of a new file."""
        return [(hunk.old_start, hunk.side("-")) for hunk in self.hunks] == [(0, [])]

    def reversed(self) -> Section:
        hunks = tuple(hunk.reversed() for hunk in self.hunks)
        return Section(self.new, self.old, hunks, self.moves)
