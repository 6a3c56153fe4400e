"""A distribution's files in memory, while patches are planned on them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from hatch_patches.model.change import Change, Splice, spliced
from hatch_patches.model.problems import Refusal
from hatch_patches.plan.markers import Mark, with_markers
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.outline import outline
from hatch_patches.syntax.source import Source


class Workspace:
    """The `Package` that ops see. It remembers where each patch has edited, for the markers."""

    def __init__(self, originals: Originals) -> None:
        self.originals = originals
        self.python = originals.python
        self.metadata_path = originals.metadata_path
        self._changed: dict[str, bytes | None] = {}
        self._marks: dict[str, tuple[Mark, ...]] = {}
        self._sources: dict[str, Source] = {}
        self._outlines: dict[str, Source] = {}

    def copy(self) -> Workspace:
        other = Workspace(self.originals)
        other._changed = dict(self._changed)
        other._marks = dict(self._marks)
        other._sources = dict(self._sources)
        other._outlines = dict(self._outlines)
        return other

    def paths(self) -> Sequence[str]:
        if not self._changed:
            return self.originals.paths
        deleted = {path for path, data in self._changed.items() if data is None}
        return sorted({*self.originals.paths, *self._changed} - deleted)

    def read(self, path: str) -> bytes | None:
        return self._changed[path] if path in self._changed else self.originals.read_once(path)

    def neighbour(self, path: str) -> bytes | None:
        return self.originals.neighbour(path)

    def source(self, path: str) -> Source:
        if path not in self._sources:
            data = self.read(path)
            if data is None:
                raise Refusal(
                    "the file is not there", "reinstall the package", path, code="missing-file"
                )
            self._sources[path] = Source(path, data)
        return self._sources[path]

    def make(self, change: Change, marker: str, *, by_syntax: bool = False) -> None:
        """Makes a change, and notes where its marker will go.

        `by_syntax` promises that no splice opens a string or a bracket for another to close, so
        that only an outline of the result needs parsing.
        """
        path, marks = change.path, self._marks.get(change.path, ())
        self._outlines.pop(path, None)
        if change.splices:
            before = self.source(path)
            self._changed[path] = _spliced(before, change.splices)
            if by_syntax:
                self._outlines[path] = outline(
                    before, change.splices, [mark.offset for mark in marks]
                )
            moved = [Mark(_moved(mark.offset, change.splices), mark.marker) for mark in marks]
            self._marks[path] = (*moved, *_marks_of(change.splices, marker))
        else:
            self._changed[path] = change.content
            self._marks[path] = (*(Mark(0, mark.marker) for mark in marks), Mark(0, marker))
        self._sources.pop(path, None)

    def parsed(self, path: str) -> Source:
        """A changed Python file, parsed at least around its marks. May raise Refusal."""
        with suppress(KeyError, Refusal):
            _ = self._outlines[path].tree
            return self._outlines[path]
        source = self.source(path)
        _ = source.tree
        return source

    def result(self, path: str) -> bytes | None:
        """A changed file as it is to be written, markers included; None if it is deleted."""
        data = self._changed[path]
        if data is None or not path.endswith(".py"):
            return data
        source = self.source(path)
        return _spliced(source, with_markers(source, self.parsed(path), self._marks[path]))


def _spliced(source: Source, splices: Sequence[Splice]) -> bytes:
    """The file's bytes with the splices made. Raises Refusal if anything else would change."""
    for earlier, later in pairwise(splices):
        if later.start < earlier.end:
            raise Refusal(
                "two places of one edit overlap",
                "narrow the edit, so that no match lies inside another",
                source.path,
                source.line_of(later.start),
                code="overlapping-matches",
            )
    text = spliced(source.text, splices)
    try:
        if source.encoding.encode(source.text) == source.data:
            return _encoded(source, text)
        problem = "bytes outside the edit would change"
    except UnicodeEncodeError as error:
        problem = f"it cannot hold {error.object[error.start : error.end]!r}"
    raise Refusal(
        f"the file is encoded as {source.encoding.name}, and {problem}",
        "write such characters as escapes, or replace the file with `write-file`",
        source.path,
        code="encoding",
    )


def _encoded(source: Source, text: str) -> bytes:
    """Encodes text, provided that Python will read the same text back."""
    data = source.encoding.encode(text)
    if not data.isascii() and Source(source.path, data).text != text:
        raise Refusal(
            "the edit changes which coding comment Python sees, and so the file's other text",
            "leave the coding comment on the first two lines, or use `write-file`",
            source.path,
            code="encoding",
        )
    return data


def _moved(offset: int, splices: Sequence[Splice]) -> int:
    """Where an offset ends up. One inside replaced text moves to the replacement's start."""
    shift = 0
    for splice in splices:
        if splice.end > offset:
            return min(offset, splice.start) + shift
        shift += len(splice.text) - (splice.end - splice.start)
    return offset + shift


def _marks_of(splices: Sequence[Splice], marker: str) -> list[Mark]:
    """A mark at the first character of each splice's text, by its offset in the result."""
    marks, shift = [], 0
    for splice in splices:
        if splice.marked:
            blank = len(splice.text) - len(splice.text.lstrip()) if splice.text.strip() else 0
            marks.append(Mark(splice.start + shift + blank, marker))
        shift += len(splice.text) - (splice.end - splice.start)
    return marks
