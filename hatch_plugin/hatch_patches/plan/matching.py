"""Finds the lines that two versions of a file share, in time that follows their length."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_SMALL = 60 * 60
"""The most pairs of lines to leave to difflib, whose time grows faster than their number."""


class LineMatcher(SequenceMatcher[bytes]):
    """A `SequenceMatcher` that first pairs the lines which each side has once (patience diff)."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, old, new, autojunk=False)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        anchors = _anchors(old, new) if len(old) * len(new) > _SMALL else []
        blocks = [Match(0, 0, 0)]
        left = right = 0
        for x, y in [*anchors, (len(old), len(new))]:
            shared = _shared(old[left:x], new[right:y])
            found = [Match(left + a, right + b, size) for a, b, size in shared if size]
            for block in [*found, Match(x, y, 1)] if x < len(old) else found:
                last = blocks[-1]
                if (last.a + last.size, last.b + last.size) == (block.a, block.b):
                    blocks[-1] = Match(last.a, last.b, last.size + block.size)
                else:
                    blocks.append(block)
            left, right = x + 1, y + 1
        return [*blocks, Match(len(old), len(new), 0)]


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The indexes of as many lines as possible that are in each side once, and in one order."""
    in_old, in_new = Counter(old), Counter(new)
    once = {line: y for y, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    pairs = [(x, once[line]) for x, line in enumerate(old) if line in once]
    ends: list[int] = []  # For each length, the lowest index in `new` at which a run can end.
    lengths = []
    for _, y in pairs:
        length = bisect_left(ends, y)
        ends[length : length + 1] = [y]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _shared(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[Match]:
    """The runs of lines that two stretches between anchors share."""
    if not old or not new:
        return
    if old == new:
        yield Match(0, 0, len(old))
    elif len(old) * len(new) <= _SMALL:
        yield from SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    else:
        x = y = 0
        while pair := _next_shared(old, new, x, y):
            yield Match(*pair, 1)
            x, y = pair[0] + 1, pair[1] + 1


def _next_shared(
    old: Sequence[bytes], new: Sequence[bytes], x: int, y: int
) -> tuple[int, int] | None:
    """The indexes of the nearest equal lines, from `x` in `old` and `y` in `new`."""
    seen_old: dict[bytes, int] = {}
    seen_new: dict[bytes, int] = {}
    if x == len(old) or y == len(new):
        return None
    for step in range(max(len(old) - x, len(new) - y)):
        left, right = min(x + step, len(old) - 1), min(y + step, len(new) - 1)
        seen_old.setdefault(old[left], left)
        seen_new.setdefault(new[right], right)
        if old[left] in seen_new:
            return left, seen_new[old[left]]
        if new[right] in seen_old:
            return seen_old[new[right]], right
    return None
