"""Which function or class each line of a Python file is in.

It goes by indentation, and not by `ast`: a diff may mend a file that does not parse, and must land
in the same place whichever Python runs it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

PYTHON_FILES = (".py", ".pyi", ".pyx")
DEFINITION = re.compile(r"[ \t]*(?:async +|cp?def +(?=class))?(def|class) +(\w+)")
_TOKEN = re.compile(
    r"""#.*|\\\r?\n|[][(){}\n]"""
    r"""|("{3}|'{3})(?:\\[\s\S]|[^\\])*?\1"""
    r"""|(["'])(?:\\[\s\S]|[^\\\n])*?\2"""
)


class Region:
    """A function, a class, or another statement at the top level. Lines count from 0."""

    def __init__(self, lines: Sequence[str], start: int, parent: Region | None) -> None:
        self.start, self.end, self.parent = start, len(lines), parent
        self.indent = indent_of(lines[start])
        self.text = lines[start].strip()
        """Its first line."""
        self.kind, self.name = kind_and_name(lines[start])


def kind_and_name(line: str) -> tuple[str, str]:
    """`def` or `class`, and the name; both are empty for a line that is no definition."""
    definition = DEFINITION.match(line)
    return (definition[1], definition[2]) if definition else ("", "")


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs())


def _statement_lines(lines: Sequence[str]) -> Iterator[int]:
    """The indexes of the lines that start outside every string and bracket."""
    index = depth = 0
    yield 0
    for token in _TOKEN.finditer("".join(lines)):
        text = token.group()
        index += text.count("\n")
        if text in "([{":
            depth += 1
        elif text in ")]}":
            depth = max(depth - 1, 0)
        elif text == "\n" and index < len(lines) and (not depth or DEFINITION.match(lines[index])):
            depth = 0
            yield index


class Regions:
    """The blocks of one file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.all: list[Region] = []
        self.quoted: list[int] = []
        """The lines in strings that read as definitions."""
        self._innermost: list[Region | None] = []
        starts, block = set(_statement_lines(lines)), None
        for index, line in enumerate(lines):
            if index in starts and line.strip()[:1] not in ("", "#"):
                indent = indent_of(line)
                while block and block.indent >= indent:
                    block.end, block = index, block.parent
                if not indent or DEFINITION.match(line):
                    block = Region(lines, index, block)
                    self.all.append(block)
            elif DEFINITION.match(line):
                self.quoted.append(index)
            self._innermost.append(block)

    def around(self, start: int, first_change: int, changed: Sequence[str]) -> list[Region]:
        """The blocks that hold a hunk's first change and start above the hunk, innermost first."""
        indent = next((indent_of(line) for line in changed if line.strip()), 0)
        block = self._innermost[first_change - 1] if first_change else None
        found = []
        while block:
            if block.start < start and block.indent < indent:
                found.append(block)
            block = block.parent
        return found
