"""Places hunks in a file: at any offset, with every line as written, and never by a guess."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.model.change import Splice
from hatch_patches.ops.apply_diff.parsing import Hunk


class Line(NamedTuple):
    text: str
    offset: int | None = None
    """Where it starts in the file before the diff; None for a line that the diff adds."""


class Misfit(NamedTuple):
    hunk: Hunk
    lines: tuple[int, ...]
    """Where it would fit: nowhere, or in several places."""


class Placed(NamedTuple):
    lines: list[Line]
    applied: list[Hunk]
    present: list[Hunk]
    """The hunks whose result was there already."""
    misfits: list[Misfit]


def _with_lf(text: str) -> str:
    return text[:-2] + "\n" if text.endswith("\r\n") else text


def _starts(hunk: Hunk, texts: list[str], floor: int) -> list[int]:
    """Where the lines that a hunk expects stand in the file."""
    wanted = [_with_lf(text) for text in hunk.side("-")]
    last = len(texts) - len(wanted)
    starts = [
        start
        for start in range(floor, last + 1)
        if texts[start] == wanted[0] and texts[start : start + len(wanted)] == wanted
    ]
    edges = {"start": 0, "end": last}
    return [start for start in starts if all(start == edges[edge] for edge in hunk.edges)]


def _candidates(hunk: Hunk, texts: list[str], floor: int, expected: int) -> dict[int, bool]:
    """Each start at which a hunk fits, and whether it is still to be applied there."""
    old, new = len(hunk.side("-")), len(hunk.side("+"))
    if old:
        before = _starts(hunk, texts, floor)
    else:
        before = [expected] if floor <= expected <= len(texts) else []
    after = _starts(hunk.reversed(), texts, floor) if new else []
    if " " not in hunk.signs:  # With no context, the same text elsewhere proves nothing.
        after = [start for start in after if start == expected]
    if new > old:  # The longer side can hold the shorter one, and is then what stands there.
        before = _not_inside(before, after, new - old)
    else:
        after = _not_inside(after, before, old - new)
    return dict.fromkeys(after, False) | dict.fromkeys(before, True)


def _not_inside(shorter: list[int], longer: list[int], slack: int) -> list[int]:
    """The starts of a hunk's shorter side that lie outside its other side, `slack` lines longer."""
    return [start for start in shorter if not any(0 <= start - outer <= slack for outer in longer)]


def _rewritten(hunk: Hunk, lines: Sequence[Line], start: int) -> list[Line]:
    """The hunk's new side, with the line ends of its place. Context lines stay themselves."""
    result, position = [], start
    for sign, text in hunk.lines:
        if sign == "+":
            near = [*lines[max(position - 2, 0) : position][::-1], *lines[position : position + 1]]
            model = next((line.text for line in near if line.text.endswith("\n")), text)
            newline = "\r\n" if model.endswith("\r\n") else "\n"
            result.append(Line(_with_lf(text).replace("\n", newline)))
            continue
        if sign == " ":
            result.append(lines[position])
        position += 1
    return result


def place(hunks: Sequence[Hunk], before: Sequence[Line]) -> Placed:
    placed = Placed(list(before), [], [], [])
    texts = [_with_lf(line.text) for line in before]
    floor = shift = 0
    for hunk in hunks:
        fits = _candidates(hunk, texts, floor, hunk.old_start + shift)
        start = next(iter(fits)) if len(fits) == 1 else hunk.old_start + shift
        if start not in fits:
            placed.misfits.append(Misfit(hunk, tuple(sorted(index + 1 for index in fits))))
            continue
        old, new = len(hunk.side("-")), len(hunk.side("+"))
        (placed.applied if fits[start] else placed.present).append(hunk)
        if fits[start]:
            lines = _rewritten(hunk, placed.lines, start)
            placed.lines[start : start + old] = lines
            texts[start : start + old] = [_with_lf(line.text) for line in lines]
        # The next hunk may share context with this one.
        floor = start + new - (len(hunk.signs) - len(hunk.signs.rstrip(" ")))
        shift = start + new - hunk.old_start - old
    return placed


def splices_of(lines: Sequence[Line], original: str) -> tuple[Splice, ...]:
    """The splices that turn the original text into these lines."""
    splices, offset, added = [], 0, []
    for line in [*lines, Line("", len(original))]:
        if line.offset is None:
            added.append(line.text)
            continue
        if original[offset : line.offset] != "".join(added):
            splices.append(Splice(offset, line.offset, "".join(added)))
        offset, added = line.offset + len(line.text), []
    return tuple(splices)
