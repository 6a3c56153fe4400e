"""Places hunks in a file: at any offset, with every line as written, and never by a guess."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.model.change import Splice
from hatch_patches.ops.apply_diff.headings import Fit, HeadingFit, Headings
from hatch_patches.ops.apply_diff.sections import Hunk, with_lf

MOST_MISFITS = 10
"""How many of a file's misfits are worth a search of the whole file."""


class FileLine(NamedTuple):
    text: str
    offset: int | None = None
    """Where it starts in the file before the diff; None for a line that the diff adds."""


class HunkPlace(NamedTuple):
    """Where one side of a hunk stands in a file."""

    start: int
    is_applied: bool
    """Whether that is the new side."""
    heading_fit: HeadingFit


class Misfit(NamedTuple):
    hunk: Hunk
    lines: tuple[int, ...]
    """Where it would fit: nowhere, or in several places."""
    lookalike: HunkPlace | None = None
    """Where its lines stand in another function or class than its own."""


class Placed(NamedTuple):
    lines: list[FileLine]
    places: list[tuple[Hunk, HunkPlace]]
    misfits: list[Misfit]


class _Search:
    """Looks for hunks in a file as it is before any of them."""

    def __init__(self, texts: list[str], is_python: bool) -> None:
        self._texts = texts
        self._headings = Headings(texts) if is_python else None
        self._indexes: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(texts):
            self._indexes[text].append(index)
        self._taken: set[int] = set()
        """What earlier hunks change: `2 * n + 1` for line n, and `2 * n` for the gap above it."""

    def take(self, start: int, end: int) -> None:
        self._taken.update(range(2 * start, 2 * end + 1))

    def places(self, hunk: Hunk, expected: int, *, anywhere: bool) -> list[HunkPlace]:
        """Where the hunk fits, or has been applied: at the expected line, or anywhere."""
        old, new = len(hunk.side("-")), len(hunk.side("+"))
        slack = abs(new - old)
        window = (
            range(len(self._texts)) if anywhere else range(expected - slack, expected + slack + 1)
        )
        if old:
            before = self._starts(hunk, window)
        else:
            before = [expected] if 0 <= expected <= len(self._texts) else []
        after = self._starts(hunk.reversed(), window) if new else []
        if " " not in hunk.signs:  # With no context, the same text elsewhere proves nothing.
            after = [start for start in after if start == expected]
        if new > old:  # The longer side can hold the shorter one, and is then what stands there.
            before = _not_inside(before, after, slack)
        else:
            after = _not_inside(after, before, slack)
        return [
            HunkPlace(start, is_applied, self._judge(hunk, start))
            for is_applied, starts in ((False, before), (True, after))
            for start in starts
            if anywhere or start == expected
        ]

    def may_be_elsewhere(self, hunk: Hunk, place: HunkPlace) -> bool:
        """Whether the hunk's heading could speak for some other place than this one."""
        if self._headings is None or place.heading_fit.fit in (Fit.OWN, Fit.UNKNOWN):
            return False
        return bool(self._headings.homes(hunk.heading))

    def doubted(self, hunk: Hunk, place: HunkPlace, expected: int) -> HunkPlace:
        """The chosen place, with a doubt if the hunk may be for the function at its stated line."""
        has_moved = place.start not in (hunk.old_start, expected)
        if self._headings and has_moved and place.heading_fit.fit is not Fit.DOUBTFUL:
            rivalry = self._headings.rivalry(hunk, place.start, expected)
            return place._replace(heading_fit=rivalry or place.heading_fit)
        return place

    def _judge(self, hunk: Hunk, start: int) -> HeadingFit:
        return self._headings.judge(hunk, start) if self._headings else HeadingFit(Fit.UNKNOWN)

    def _starts(self, hunk: Hunk, window: range) -> list[int]:
        """Where in the window the lines that a hunk expects start."""
        wanted = [with_lf(text) for text in hunk.side("-")]
        rarest = min(range(len(wanted)), key=lambda line: len(self._indexes[wanted[line]]))
        indexes = self._indexes[wanted[rarest]]
        low = bisect_left(indexes, max(window.start, 0) + rarest)
        high = bisect_left(indexes, window.stop + rarest)
        edges = {"start": 0, "end": len(self._texts) - len(wanted)}
        required = [edges[edge] for edge in hunk.edges]
        return [
            start
            for start in (index - rarest for index in indexes[low:high])
            if all(start == edge for edge in required)
            and self._texts[start] == wanted[0]
            and self._texts[start : start + len(wanted)] == wanted
            and self._taken.isdisjoint(range(2 * start + 1, 2 * (start + len(wanted))))
        ]


def _not_inside(shorter: list[int], longer: list[int], slack: int) -> list[int]:
    """The starts of a hunk's shorter side that lie outside its other side, `slack` lines longer."""
    return [
        start
        for start in shorter
        if bisect_left(longer, start - slack) == bisect_right(longer, start)
    ]


def _choose(hunk: Hunk, search: _Search, expected: int, floor: int) -> HunkPlace | Misfit:
    """The hunk's one place. `floor` is where the last hunk's changes ended."""
    for place in search.places(hunk, expected, anywhere=False):
        if not search.may_be_elsewhere(hunk, place):
            return place
    found = search.places(hunk, expected, anywhere=True)
    places = [place for place in found if place.heading_fit.fit is Fit.OWN]
    places = places or [place for place in found if place.heading_fit.fit is not Fit.ELSEWHERE]
    # A hunk lands above the last one only if its code has moved there.
    places = [place for place in places if place.start >= floor] or places
    stated = [place for place in places if place.start == expected]
    if stated or len(places) == 1:
        return search.doubted(hunk, (stated or places)[0], expected)
    lookalike = found[0] if found and not places else None
    return Misfit(hunk, tuple(sorted(place.start + 1 for place in places)), lookalike)


def place(hunks: Sequence[Hunk], before: Sequence[FileLine], *, is_python: bool) -> Placed:
    search = _Search([with_lf(line.text) for line in before], is_python)
    places: list[tuple[Hunk, HunkPlace]] = []
    misfits: list[Misfit] = []
    floor = shift = undecided = 0
    for hunk in hunks:
        chosen = _choose(hunk, search, hunk.old_start + shift, floor)
        if isinstance(chosen, Misfit):
            misfits.append(chosen)
            undecided += bool(chosen.lines or chosen.lookalike)
            if undecided == MOST_MISFITS:
                break
            continue
        places.append((hunk, chosen))
        end = chosen.start + len(hunk.side("+" if chosen.is_applied else "-"))
        floor = end - hunk.trailing  # The next hunk may share context with this one.
        search.take(chosen.start + hunk.leading, floor)
        shift = end - hunk.old_start - len(hunk.side("-"))
    return Placed(_rewritten(before, places), places, misfits)


def _rewritten(
    before: Sequence[FileLine], places: Sequence[tuple[Hunk, HunkPlace]]
) -> list[FileLine]:
    """The file with the hunks applied. Context lines stay themselves."""
    removed: set[int] = set()
    added: dict[int, list[FileLine]] = defaultdict(list)
    for hunk, (position, is_applied, _) in places:
        is_literal = hunk.changes_line_ends
        for sign, text in () if is_applied else hunk.lines:
            if sign == "+":
                added[position].append(
                    FileLine(text if is_literal else _ended(text, before, position))
                )
                continue
            if sign == "-":
                removed.add(position)
            position += 1
    lines: list[FileLine] = []
    for index, line in enumerate(before):
        lines += added.get(index, ())
        if index not in removed:
            lines.append(line)
    return lines + added[len(before)]


def _ended(text: str, lines: Sequence[FileLine], position: int) -> str:
    """A new line, with the line end that is in use at its place."""
    near = [*lines[max(position - 2, 0) : position][::-1], *lines[position : position + 1]]
    model = next((line.text for line in near if line.text.endswith("\n")), text)
    return with_lf(text).replace("\n", "\r\n" if model.endswith("\r\n") else "\n")


def splices_of(lines: Sequence[FileLine], original: str) -> tuple[Splice, ...]:
    """The splices that turn the original text into these lines."""
    splices, offset, added = [], 0, []
    for line in [*lines, FileLine("", len(original))]:
        if line.offset is None:
            added.append(line.text)
            continue
        if original[offset : line.offset] != "".join(added):
            splices.append(Splice(offset, line.offset, "".join(added)))
        offset, added = line.offset + len(line.text), []
    return tuple(splices)
