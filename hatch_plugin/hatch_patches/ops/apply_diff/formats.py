"""Reads one hunk, in the unified, context or normal format of `diff`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.apply_diff.sections import Hunk, HunkLine, with_lf

REMAKE = "make it again with `git diff` or `diff -u`"

_UNIFIED = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? ?\+(\d{1,9})(?:,(\d{1,9}))? ?@@?(.*)")
_CONTEXT = re.compile(r"\*{15}(.*)")
_CONTEXT_RANGE = re.compile(r"(?:\*\*\*|---) (\d{1,9})(?:,(\d{1,9}))? (?:\*{4}|-{4})")
_NORMAL = re.compile(r"(\d{1,9})(?:,(\d{1,9}))?([acd])(\d{1,9})(?:,(\d{1,9}))?\s*$")
# What may follow a hunk, though it starts as a changed line does: the next file's header, a
# mail's signature, a rule, or the boundary of an attachment.
_NO_CHANGE = re.compile(r"--- .*\n(\+\+\+|@@) |\+\+\+ .*\n@@ |--+\s*\n|-- ?\d+\.\d|----|--\S{12}")
_LIST_ITEM = re.compile(r"[-+] \S")
_MOST_CHOPPED = 3


class Lines:
    """A diff's lines, and how far they have been read."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self.number = 0
        """The number, from 1, of the last line taken."""

    def peek(self, ahead: int = 0) -> str:
        """A line that is still to be taken; empty at the end."""
        index = self.number + ahead
        return self._lines[index] if index < len(self._lines) else ""

    def take(self) -> str:
        line = self.peek()
        self.number += 1
        return line


def read_hunk(lines: Lines) -> Hunk | None:
    """The hunk that starts at the next line, if one does. Raises BadValue."""
    line = lines.peek()
    if header := _UNIFIED.match(line):
        return _unified(header, lines)
    if (header := _CONTEXT.match(line)) and _CONTEXT_RANGE.match(lines.peek(1)):
        return _context(header, lines)
    if (header := _NORMAL.match(line)) and lines.peek(1).startswith(("<", ">")):
        return _normal(header, lines)
    if line.startswith("@@ -"):
        raise _damaged(f"the @@ line at line {lines.number + 1} cannot be read")
    return None


def _damaged(problem: str) -> BadValue:
    hint = f"{REMAKE}: each @@ line must count its hunk's lines"
    return BadValue(f"`source` is a damaged diff: {problem}", hint)


def _text(lines: Lines, header: re.Match[str], width: int) -> str:
    """Takes a hunk's line, and returns what follows its sign, which is `width` characters wide."""
    line = lines.take()
    if header.string.endswith("\r\n"):  # The diff itself was saved with CRLF.
        line = with_lf(line)
    # Editors and mailers drop a space that stands before a tab or at the end of a line.
    text = line if line[0] in "\t\r\n" else line[1:]
    if width == 2 and text.startswith(" "):
        text = text[1:]
    text = text.removesuffix("\n")
    if not lines.peek().startswith("\\"):  # "No newline at end of file", in any language.
        return text + "\n"
    lines.take()
    return text


def _unified(header: re.Match[str], lines: Lines) -> Hunk:
    lines.take()
    number = lines.number
    old, new = int(header[2] or 1), int(header[4] or 1)
    # A side with no lines is numbered by the line before it.
    old_start = max(int(header[1]) - 1, 0) if old else int(header[1])
    new_start = max(int(header[3]) - 1, 0) if new else int(header[3])
    body: list[HunkLine] = []
    while old or new:
        line = lines.peek()
        if not line and old == new <= _MOST_CHOPPED and lines.peek(-1).endswith("\n"):
            body += [(" ", "\n")] * old  # An editor has trimmed blank lines off the end.
            break
        if not line:
            raise _damaged(f"it is cut off in the hunk at line {number}")
        sign = " " if line[0] == "\t" or not line.strip("\r\n") else line[0]
        old -= sign in " -"
        new -= sign in " +"
        if sign not in " -+" or old < 0 or new < 0:
            raise _damaged(f"line {lines.number + 1} does not belong in the hunk at line {number}")
        body.append((sign, _text(lines, header, 1)))
    _check_ended(lines)
    return Hunk(old_start, new_start, tuple(body), number, header[5].strip())


def _check_ended(lines: Lines) -> None:
    """Raises BadValue if changes follow the counted lines. `patch` would drop them in silence."""
    ahead = 0
    while lines.peek(ahead).startswith((" ", "\n", "\r\n")):
        ahead += 1
    rest = lines.peek(ahead) + lines.peek(ahead + 1)
    is_prose = lines.peek(ahead - 1) in ("\n", "\r\n") and _LIST_ITEM.match(rest)
    if rest.startswith(("-", "+")) and not _NO_CHANGE.match(rest + "\n") and not is_prose:
        raise BadValue(
            f"`source` has more lines at line {lines.number + 1} than the @@ line above counts",
            REMAKE,
        )


def _context(header: re.Match[str], lines: Lines) -> Hunk:
    lines.take()
    number = lines.number
    old_first, old = _context_side(header, lines, "-")
    new_first, new = _context_side(header, lines, "+")
    # A side with no changes of its own is left out.
    old, new = (
        side or [line for line in other if line[0] == " "]
        for side, other in ((old, new), (new, old))
    )
    if [text for sign, text in old if sign == " "] != [text for sign, text in new if sign == " "]:
        raise _damaged(f"the two halves of the hunk at line {number} do not agree")
    body: list[HunkLine] = []
    added = iter(new)
    for line in [*old, (" ", "")]:
        if line[0] == " ":
            while (other := next(added, line))[0] != " ":
                body.append(other)
        body.append(line)
    old_start = old_first - 1 if old else old_first
    new_start = new_first - 1 if new else new_first
    return Hunk(old_start, new_start, tuple(body[:-1]), number, header[1].strip())


def _context_side(header: re.Match[str], lines: Lines, sign: str) -> tuple[int, list[HunkLine]]:
    """The number of the first line of one half of a context hunk, and its lines."""
    span = _CONTEXT_RANGE.match(lines.take())
    if not span:
        raise _damaged(f"line {lines.number} should give a range of lines")
    count = int(span[2] or span[1]) - int(span[1]) + 1
    starts = ("  ", " \n", "\n", "\r\n", "! ", "!\n", f"{sign} ", f"{sign}\n")
    side: list[HunkLine] = []
    while len(side) < count and lines.peek().startswith(starts):
        side.append((sign if lines.peek()[0] in ("!", sign) else " ", _text(lines, header, 2)))
    if len(side) < count and any(text.strip() for _, text in side):
        raise _damaged(f"the hunk that ends at line {lines.number} is cut off")
    return int(span[1]), side if len(side) == count else []


def _normal(header: re.Match[str], lines: Lines) -> Hunk:
    lines.take()
    number = lines.number
    old = 0 if header[3] == "a" else int(header[2] or header[1]) - int(header[1]) + 1
    new = 0 if header[3] == "d" else int(header[5] or header[4]) - int(header[4]) + 1
    body: list[HunkLine] = []
    for sign, mark, count in (("-", "<", old), ("+", ">", new)):
        if body and count and lines.peek().rstrip() == "---":
            lines.take()
        for _ in range(count):
            if not lines.peek().startswith(mark):
                raise _damaged(f"the hunk at line {number} is cut off")
            body.append((sign, _text(lines, header, 2)))
    old_start = int(header[1]) - 1 if old else int(header[1])
    new_start = int(header[4]) - 1 if new else int(header[4])
    return Hunk(old_start, new_start, tuple(body), number)
