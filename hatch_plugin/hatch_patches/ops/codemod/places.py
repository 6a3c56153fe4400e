"""Cuts the difference between two texts of a module into places, statement by statement."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from hatch_patches.ops.shared.line_ends import lines_of, shared_ends
from hatch_patches.syntax.encoding import without_stray_bytes

_IMPORT = re.compile(r"\s*(lazy\s+)?(import|from)\b[^;]*$")
_CLAUSE = re.compile(r"(elif|else|except|finally)\b")
_LAYOUT = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


class Piece(NamedTuple):
    """Puts `text` in the place of the lines from `start` to before `end`, counted from 0."""

    start: int
    end: int
    text: str
    is_incidental: bool
    """Whether it changes only imports or blank lines."""


def pieces(before: str, after: str) -> list[Piece]:
    """The changes from one text to the other, in order. Both must parse, and have LF line ends."""
    old, new = _logical_lines(before), _logical_lines(after)
    starts = [0, *accumulate(len(lines_of(line)) for line in old)]
    first, last = shared_ends(old, new)
    matcher = SequenceMatcher(None, old[first : len(old) - last], new[first : len(new) - last])
    found = []
    for kind, low, high, new_low, new_high in matcher.get_opcodes():
        if kind == "equal":
            continue
        index = first + low
        hunk = old[index : first + high], new[first + new_low : first + new_high]
        for removed, added in _pairs(*hunk):
            end = index + len(removed)
            if removed != added:
                incidental = all(map(_is_incidental, [*removed, *added]))
                found.append(Piece(starts[index], starts[end], "".join(added), incidental))
            index = end
    return found


def _logical_lines(text: str) -> list[str]:
    """The text in parts: a simple statement, a header, a decorator, a comment or a blank line."""
    lines, ends, is_inside = lines_of(text), [0], False
    for token in tokenize.generate_tokens(io.StringIO(without_stray_bytes(text)).readline):
        if token.type == tokenize.NEWLINE or (token.type == tokenize.NL and not is_inside):
            ends.append(token.start[0])
            is_inside = False
        elif token.type not in _LAYOUT:
            is_inside = True
    parts = (lines[start:end] for start, end in zip(ends, [*ends[1:], len(lines)], strict=True))
    return ["".join(part) for part in parts if part]


def _is_incidental(line: str) -> bool:
    return not line.strip() or bool(_IMPORT.match(line))


def _pairs(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Splits a run of changed lines: its leading imports, then each statement with its new form.

    What the new side has over goes with the last pair.
    """
    old_count, new_count = _leading_incidentals(old), _leading_incidentals(new)
    for removed, added in ((old[:old_count], new[:new_count]), (old[old_count:], new[new_count:])):
        ends = list(zip(_statement_ends(removed), _statement_ends(added), strict=False))[:-1]
        last_start = ends[-1][0] if ends else 0
        ends += [(last_start + start, len(added)) for start in _later_starts(removed[last_start:])]
        old_start = new_start = 0
        for old_end, new_end in [*ends, (len(removed), len(added))]:
            yield removed[old_start:old_end], added[new_start:new_end]
            old_start, new_start = old_end, new_end


def _later_starts(lines: list[str]) -> Iterator[int]:
    """Where each statement after the first starts, with its decorators, blocks and clauses."""
    depth, is_decorated = None, False
    for end in _statement_ends(lines):
        code = lines[end - 1].lstrip()
        indent = len(lines[end - 1]) - len(code)
        if depth is None or indent <= depth:
            if depth is not None and not is_decorated and not _CLAUSE.match(code):
                yield end - 1
            depth, is_decorated = indent, code.startswith("@")


def _leading_incidentals(lines: list[str]) -> int:
    return next((i for i, line in enumerate(lines) if not _is_incidental(line)), len(lines))


def _statement_ends(lines: list[str]) -> list[int]:
    return [end for end, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")]
