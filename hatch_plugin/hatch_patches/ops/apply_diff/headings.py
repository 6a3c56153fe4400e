"""Holds a hunk to the function or class that its @@ line names.

That heading is the nearest line above the hunk that its tool took for a definition: one at the
margin for `diff -p` and git, or any `def` or `class` for git's Python driver. So it may name the
class or the function before, and it may be cut short, or out of date.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from hatch_patches.ops.apply_diff.blocks import DEFINITION, Region, Regions, kind_and_name
from hatch_patches.ops.apply_diff.sections import Hunk

_OF_CLASS = re.compile(r"class (\w+): (?=(async )?def )")
_ALIKE = 0.7
"""The share of a line's words that another must have to count as a version of it."""


class Fit(Enum):
    OWN = auto()
    """The place is in what the heading names."""
    UNKNOWN = auto()
    """The heading says nothing about the place."""
    DOUBTFUL = auto()
    ELSEWHERE = auto()


class HeadingFit(NamedTuple):
    fit: Fit
    inside: str = ""
    """The function or class that the place is in, where that is not the heading's."""
    rival: str = ""
    """Where no heading names a function: the one at the hunk's stated line, if it looks alike."""


class Headings:
    """The headings that the hunks of one Python file can have."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._homes: dict[str, list[Region]] = {}
        self._words: dict[Region, list[set[str]]] = {}

    @cached_property
    def _blocks(self) -> Regions:
        return Regions(self._lines)

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[Region]]:
        named = defaultdict(list)
        for block in self._blocks.all:
            named[block.kind, block.name].append(block)
        return dict(named)

    @cached_property
    def _by_text(self) -> list[Region]:
        return sorted(self._blocks.all, key=lambda block: block.text)

    @cached_property
    def _definitions(self) -> list[int]:
        return [block.start for block in self._blocks.all if block.kind]

    def heading(self, start: int, first_change: int, changed: Sequence[str]) -> str:
        """The heading to write for a hunk. A method that shares its name comes after its class."""
        around = self._blocks.around(start, first_change, changed)
        block = next((block for block in around if block.kind), None)
        if block is None:
            return ""
        parent = block.parent
        is_method = block.kind == "def" and parent is not None and parent.kind == "class"
        if parent and is_method and len(self._by_name["def", block.name]) > 1:
            return f"class {parent.name}: {block.text}"
        return block.text

    def homes(self, heading: str) -> list[Region]:
        """The blocks that a heading may name, in the file's order."""
        if heading not in self._homes:
            self._homes[heading] = sorted(self._named(heading), key=lambda block: block.start)
        return self._homes[heading]

    def _named(self, heading: str) -> list[Region]:
        if of_class := _OF_CLASS.match(heading):
            return self._methods.get((of_class[1], _kind_and_name(heading)[1]), [])
        low, high = (
            bisect_left(self._by_text, text, key=lambda block: block.text)
            for text in (heading, heading + "\U0010ffff")
        )
        kind, name = _kind_and_name(heading)
        same_name = self._by_name.get((kind, name), []) if kind else []
        return self._by_text[low:high] or same_name  # The signature may have changed.

    @cached_property
    def _methods(self) -> dict[tuple[str, str], list[Region]]:
        methods = defaultdict(list)
        for block in self._blocks.all:
            if block.parent:
                methods[block.parent.name, block.name].append(block)
        return dict(methods)

    def judge(self, hunk: Hunk, start: int) -> HeadingFit:
        """Whether a place at which the hunk's lines stand is the one that it was made for."""
        if not hunk.heading:
            return HeadingFit(Fit.UNKNOWN)
        changed = [text for sign, text in hunk.lines if sign != " "]
        around = self._blocks.around(start, start + hunk.leading, changed)
        if not around:  # The hunk's own lines show where it is.
            return HeadingFit(Fit.UNKNOWN)
        homes = self.homes(hunk.heading)
        if self._is_at_home(homes, around, start):
            return HeadingFit(Fit.OWN)
        if self._is_quoted(hunk.heading, around[-1].start if homes else 0, start):
            return HeadingFit(Fit.UNKNOWN)

        kind, name = _kind_and_name(hunk.heading)
        inside = ".".join(block.name for block in reversed(around) if block.kind)
        # Outside every function, a `def` can only be the one before, and that may have moved.
        names_the_place = any(block.kind in (kind, "def") for block in around if kind)
        has_its_name = not _OF_CLASS.match(hunk.heading) and any(
            (block.kind, block.name) == (kind, name) for block in around
        )
        if homes and names_the_place and not has_its_name:
            return HeadingFit(Fit.ELSEWHERE, inside)
        regions = homes if names_the_place else [home.parent or home for home in homes]
        if any(self._has_traces(hunk, region) for region in set(regions) - set(around)):
            return HeadingFit(Fit.ELSEWHERE, inside)
        # A class that starts below a function is itself the heading of the lines in it.
        is_in_a_later_class = inside and homes and all(h.kind and not h.parent for h in homes)
        is_doubtful = names_the_place or is_in_a_later_class
        return HeadingFit(Fit.DOUBTFUL if is_doubtful else Fit.UNKNOWN, inside)

    def rivalry(self, hunk: Hunk, start: int, stated: int) -> HeadingFit | None:
        """A doubt about a hunk that has moved to another function, and does not say its own."""
        if _kind_and_name(hunk.heading)[0] == "def" or not 0 <= stated < len(self._lines):
            return None
        changed = [text for sign, text in hunk.lines if sign != " "]
        here = self._blocks.around(start, start + hunk.leading, changed)
        if not here or here[0].kind != "def" or any(map(DEFINITION.match, hunk.side("-"))):
            return None
        for line in (stated, min(stated + hunk.leading, len(self._lines) - 1)):
            for other in self._blocks.around(line + 1, line + 1, changed)[:1]:
                is_apart = other.end <= here[0].start or here[0].end <= other.start
                if other.kind == "def" and is_apart and self._has_version(hunk.marked("-"), other):
                    return HeadingFit(Fit.DOUBTFUL, here[0].name, other.name)
        return None

    def _is_quoted(self, heading: str, low: int, high: int) -> bool:
        """Whether the heading is a line of a string in this range, as in a docstring."""
        lines = (self._lines[index] for index in self._blocks.quoted if low <= index < high)
        return any(line.strip().startswith(heading) for line in lines)

    def _is_at_home(self, homes: list[Region], around: list[Region], start: int) -> bool:
        def has_home(low: int, high: int) -> bool:
            index = bisect_left(homes, low, key=lambda block: block.start)
            return index < len(homes) and homes[index].start < high

        if any(has_home(block.start, block.start + 1) for block in around):
            return True
        if around[0].kind:  # An earlier method, or an inner function.
            return has_home(around[0].start, around[0].end)
        above = bisect_left(self._definitions, start)
        return above > 0 and has_home(self._definitions[above - 1], start)

    def _has_traces(self, hunk: Hunk, block: Region) -> bool:
        """Whether a block holds what looks like another version of the hunk's lines."""
        lines = {line.strip() for line in self._lines[block.start + 1 : block.end]}
        context = [text.strip() for text in hunk.marked(" ") if text.strip()]
        if 2 * sum(text in lines for text in context) > len(context):
            return True
        telling = [
            text for sign, text in hunk.lines if sign != " " or DEFINITION.match(text) is not None
        ]
        return any(self._has_version([text], block) for text in telling[:20])

    def _has_version(self, texts: Sequence[str], block: Region) -> bool:
        """Whether a block has a line much like each of these, but for those of one word."""
        if block not in self._words:
            self._words[block] = list(map(_words, self._lines[block.start + 1 : block.end]))
        wanted = [words for words in map(_words, texts[:20]) if len(words) > 1]
        return bool(wanted) and all(
            any(len(words & other) >= _ALIKE * len(words) for other in self._words[block])
            for words in wanted
        )


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line))


def _kind_and_name(heading: str) -> tuple[str, str]:
    return kind_and_name(_OF_CLASS.sub("", heading))
