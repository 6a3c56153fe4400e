"""Moves code to another indentation without changing what it means."""

from __future__ import annotations

import io
import tokenize

from hatch_patches.syntax.encoding import without_stray_bytes
from hatch_patches.syntax.source import NEWLINE, parse


def _string_lines(code: str) -> set[int]:
    """The lines, from 0, that start inside a string literal: their white space is data."""
    inside: set[int] = set()
    opened: list[int] = []
    # In brackets, the tokenizer minds no indentation, so any fragment of code will do.
    bracketed = io.StringIO(f"({without_stray_bytes(code)}\n)")
    for token in tokenize.generate_tokens(bracketed.readline):
        kind = tokenize.tok_name[token.type]
        if kind == "STRING":
            inside.update(range(token.start[0], token.end[0]))
        elif kind.endswith("STRING_START"):
            opened.append(token.start[0])
        elif kind.endswith("STRING_END"):
            inside.update(range(opened.pop(), token.end[0]))
    return inside


def reindent(code: str, new: str, newline: str = "\n", *, old: str = "") -> str:
    """Swaps the indentation `old` for `new` on every line but the first, and sets line ends.

    The first line is left alone because it goes where indentation already stands.
    """
    lines = NEWLINE.split(code)
    if len(lines) > 1:
        inside = _string_lines("\n".join(lines))
        for number, line in enumerate(lines):
            if number and number not in inside and line.strip():
                lines[number] = new + line.removeprefix(old)
    return newline.join(lines)


def dedent(code: str) -> str:
    """Code as a user typed it, moved to column 0, with LF and no blank lines around it.

    Raises SyntaxError if its brackets or quotes do not close.
    """
    lines = NEWLINE.split(code.rstrip())
    while len(lines) > 1 and not lines[0].strip():
        del lines[0]
    first = next((line for line in lines if line.strip()[:1] not in ("", "#")), lines[0])
    margin = first[: len(first) - len(first.lstrip())]
    try:
        return reindent("\n".join(lines).lstrip(), "", old=margin)
    except tokenize.TokenError:
        raise SyntaxError("a bracket or a quote is not closed") from None


def fits_on_a_line(code: str) -> bool:
    """Whether code can stand after a colon or between semicolons."""
    if "\n" in code or "#" in code:
        return False
    is_compound = any(hasattr(statement, "body") for statement in parse(code).body)
    return not is_compound and not code.endswith(";")
