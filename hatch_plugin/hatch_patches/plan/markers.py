"""Marker comments: their text, and the lines that they can safely go on."""

import ast
import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.model.change import Splice
from hatch_patches.model.patch import Patch
from hatch_patches.syntax.source import Definition, Source, blocks

_MARKER = re.compile(rb"(?:^|(?<=[\r\xbf]))[ \t]*# patches: (\S+) ([0-9a-f]{12})(?![^\r\n])", re.M)
_Placed = ast.stmt | ast.ExceptHandler | ast.pattern


class Mark(NamedTuple):
    """Where in a file's text a patch has edited, and the comment that is to say so."""

    offset: int
    marker: str


def quoted(patch_id: str) -> str:
    """An id as one ASCII word that can neither end the comment nor name a source encoding."""
    return re.sub(
        r"[^\w./+@-]",
        lambda match: "%" + match.group().encode("utf-8", "surrogateescape").hex("%").upper(),
        patch_id,
        flags=re.ASCII,
    )


def marker_of(patch: Patch) -> str:
    return f"# patches: {quoted(patch.id)} {patch.digest}"


def digests_in(data: bytes, patch_id: str) -> set[str]:
    """The digests with which a file says that this patch has been applied to it."""
    if b"# patches: " not in data:
        return set()
    wanted = quoted(patch_id).encode()
    return {digest.decode() for name, digest in _MARKER.findall(data) if name == wanted}


def with_markers(source: Source, outline: Source, marks: Sequence[Mark]) -> list[Splice]:
    """The splices that put each marker on a line of its own, between statements.

    `outline` is the source, or text with the same lines around the marks.
    """
    places = _Places(outline)
    lines = dict.fromkeys(
        (places.line_for(source.line_of(mark.offset)), mark.marker) for mark in marks
    )
    splices = []
    for line, marker in sorted(lines, key=lambda pair: pair[0]):
        offset = source.line_start(line)
        newline = source.newline(offset)
        text = places.indent_for(line) + marker
        unended = offset > 0 and source.text[offset - 1] not in "\r\n"
        splices.append(Splice(offset, offset, newline + text if unended else text + newline))
    return splices


class _Places:
    """Finds the line above which the marker for a line goes."""

    def __init__(self, source: Source) -> None:
        self._source = source
        nodes: list[_Placed] = []
        for owner, body in blocks(source.tree):
            nodes += body
            if isinstance(owner, ast.ExceptHandler):
                nodes.append(owner)
            elif isinstance(owner, ast.match_case):
                nodes.append(owner.pattern)
        self._nodes = sorted(nodes, key=self._position)

    def _position(self, node: _Placed) -> tuple[int, int]:
        first = (
            node.decorator_list[0] if isinstance(node, Definition) and node.decorator_list else node
        )
        return first.lineno, first.col_offset

    def _first_line(self, node: ast.AST) -> int:
        return self._source.line_of(self._source.span(node)[0])

    def _count_up_to(self, line: int) -> int:
        """How many statements start on or above a line."""
        return bisect_right(self._nodes, line, key=self._first_line)

    def line_for(self, line: int) -> int:
        source, nodes = self._source, self._nodes
        count = self._count_up_to(line)
        if not count:  # Stay below the shebang and the coding comment.
            return self._first_line(nodes[0]) if nodes else source.line_of(len(source.text)) + 1
        last = nodes[count - 1]
        if isinstance(last, ast.stmt) and line > (last.end_lineno or 0):
            if not source.continues(line):
                return line
        elif count < len(nodes) and self._only_comments(line, self._first_line(nodes[count])):
            count += 1
        for node in reversed(nodes[:count]):
            if not isinstance(node, ast.pattern) and source.starts_line(node):
                return self._first_line(node)
        return 1

    def _only_comments(self, start: int, stop: int) -> bool:
        lines = map(self._source.line, range(start, stop))
        return start < stop and all(text.strip()[:1] in ("", "#") for text in lines)

    def indent_for(self, line: int) -> str:
        if not self._source.line(line).strip() and (count := self._count_up_to(line)):
            before = self._nodes[count - 1]
            return self._source.indent(self._first_line(before))
        return self._source.indent(line)
