"""A file's text with LF for every line end, and the way from a change in that to a splice."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property

from hatch_patches.model.change import Splice
from hatch_patches.syntax.source import NEWLINE, Source


class LfText:
    """Offsets count characters of `text`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = NEWLINE.sub("\n", source.text) if "\r" in source.text else source.text

    @cached_property
    def _crlfs(self) -> list[int]:
        """The offset of each LF that stands for two characters."""
        matches = re.finditer("\r\n", self.source.text)
        return [match.start() - earlier for earlier, match in enumerate(matches)]

    def _in_source(self, offset: int) -> int:
        return offset + bisect_left(self._crlfs, offset)

    def line_of(self, offset: int) -> int:
        return self.source.line_of(self._in_source(offset))

    def splice(self, start: int, end: int, new: str) -> Splice:
        """The splice that puts `new` there. The first and last lines that stay keep their bytes."""
        old_lines, new_lines = lines_of(self.text[start:end]), lines_of(new)
        first, last = shared_ends(old_lines, new_lines)
        start = self._in_source(start + sum(map(len, old_lines[:first])))
        end = self._in_source(end - sum(map(len, old_lines[len(old_lines) - last :])))
        text = "".join(new_lines[first : len(new_lines) - last])
        return Splice(start, end, NEWLINE.sub(self.source.newline(start), text))


def lines_of(text: str) -> list[str]:
    """The lines of text, with their LFs. `str.splitlines` would also cut at a form feed."""
    return re.findall(r".*\n|.+", text)


def shared_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many items two lists share at their start, and how many more at their end."""
    most = min(len(old), len(new))
    first = next((index for index in range(most) if old[index] != new[index]), most)
    rest = most - first
    return first, next((index for index in range(rest) if old[~index] != new[~index]), rest)
