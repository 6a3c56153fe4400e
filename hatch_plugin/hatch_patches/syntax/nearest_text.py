"""Finds the lines of a file that are most like some text, for drift messages."""

from collections import Counter, defaultdict
from typing import NamedTuple

from hatch_patches.syntax.source import NEWLINE

_WIDTH = 200


class Nearest(NamedTuple):
    score: float
    line: int
    text: str
    """The lines there, with each one that differs shown beside what was expected."""


def nearest_text(wanted: str, text: str) -> Nearest | None:
    from difflib import SequenceMatcher  # Slow to import, and only drift needs it.

    expected, lines = NEWLINE.split(wanted.strip("\r\n")), NEWLINE.split(text)
    start = _aligned(expected, lines) if len(expected) > 1 else None
    if start is None:
        longest = max(range(len(expected)), key=lambda index: len(expected[index].strip()))
        if (similar := _similar_line(expected[longest].strip()[:_WIDTH], lines)) is None:
            return None
        start = max(similar - longest, 0)
    found = lines[start : start + len(expected)]
    score = SequenceMatcher(None, "".join(expected)[:2000], "".join(found)[:2000]).ratio()
    if len(expected) == 1:
        return Nearest(score, start + 1, found[0][:_WIDTH])

    shown: list[str] = []
    for kind, low, high, first, last in SequenceMatcher(None, expected, found).get_opcodes():
        if kind == "equal":
            shown += [f"          {line}" for line in found[first:last]]
        else:
            shown += [f"expected: {_visible(line)}" for line in expected[low:high]]
            shown += [f"found:    {_visible(line)}" for line in found[first:last]]
    differs = next((index for index, line in enumerate(shown) if line[0] != " "), 0)
    excerpt = shown[max(differs - 3, 0) :][:20]
    return Nearest(score, start + 1, "\n".join(line[:_WIDTH] for line in excerpt))


def _visible(line: str) -> str:
    return repr(line) if "\t" in line or line != line.rstrip() else line


def _aligned(expected: list[str], lines: list[str]) -> int | None:
    """The start at which most of the expected lines stand in their places."""
    positions = defaultdict(list)
    for index, line in enumerate(lines):
        positions[line.strip()].append(index)
    votes = Counter(
        index - offset
        for offset, line in enumerate(expected)
        if line.strip()
        for index in positions[line.strip()][:100]
    )
    return max(votes.most_common(1)[0][0], 0) if votes else None


def _similar_line(wanted: str, lines: list[str]) -> int | None:
    """The index of the shortest line that shares most trigrams with `wanted`, if it has a third."""
    pieces = {wanted[index : index + 3] for index in range(max(len(wanted) - 2, 1))}
    shared, _, index = max(
        (sum(piece in line for piece in pieces), -len(line), -index)
        for index, line in enumerate(lines)
    )
    return -index if wanted and shared * 3 >= len(pieces) else None
