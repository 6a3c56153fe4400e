"""A distribution's files in memory, while patches are planned on them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from hatch_patches.model.change import Change, Splice, spliced
from hatch_patches.model.problems import Refusal
from hatch_patches.plan.markers import Mark, with_markers
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.outline import outline
from hatch_patches.plan.recent import RecentSources
from hatch_patches.plan.words import Words
from hatch_patches.syntax.source import Source


class _Edited(NamedTuple):
    data: bytes | None
    """None if the file is deleted."""
    marks: tuple[Mark, ...]
    outline: bytes | None = None


class Workspace:
    """The `Package` that ops see. It remembers where each patch has edited, for the markers."""

    def __init__(self, originals: Originals) -> None:
        self.originals = originals
        self.python = originals.python
        self.oldest_python = originals.oldest_python
        self.metadata_path = originals.metadata_path
        self.flags_trusted = 0
        self._history: list[tuple[Change, str]] = []
        self._paths: Sequence[str] | None = None
        self._sources = RecentSources()

    def copy(self) -> Workspace:
        other = Workspace(self.originals)
        other._edited = dict(self._edited)
        other._history = list(self._history)
        other._paths, other._sources = self._paths, self._sources
        return other

    def release(self) -> None:
        """Frees the changed files. They are made again if they are asked for."""
        vars(self).pop("_edited", None)
        vars(self).pop("_edited_words", None)
        self._paths = None

    @cached_property
    def _edited(self) -> dict[str, _Edited]:
        if not self._history:
            return {}
        again = Workspace(self.originals)
        for change, marker in self._history:
            again.make(change, marker)
        return again._edited

    def paths(self) -> Sequence[str]:
        if self._paths is None:
            deleted = {path for path, file in self._edited.items() if file.data is None}
            added = self._edited.keys() - self.originals.paths
            self._paths = [p for p in sorted([*self.originals.paths, *added]) if p not in deleted]
        return self._paths

    def modules_with(self, words: Iterable[str]) -> Sequence[str]:
        words = list(words)
        unchanged = {p for p in self.originals.words.files_with(words) if p not in self._edited}
        return sorted(unchanged | self._edited_words.files_with(words))

    @cached_property
    def _edited_words(self) -> Words:
        files = {path: file.data for path, file in self._edited.items() if file.data}
        return Words([path for path in files if path.endswith(".py")], files.get)

    def read(self, path: str) -> bytes | None:
        return self._edited[path].data if path in self._edited else self.originals.peek(path)

    def pieces(self, path: str) -> Iterable[bytes]:
        return [self.read(path) or b""] if path in self._edited else self.originals.pieces(path)

    def neighbour(self, path: str) -> bytes | None:
        return self.originals.neighbour(path)

    def finds(self, module: str) -> bool | None:
        return self.originals.finds(module)

    def standard_lacks(self, module: str, name: str) -> bool:
        return self.originals.standard_lacks(module, name)

    def source(self, path: str) -> Source:
        data = self.read(path)
        if data is None:
            raise Refusal(
                "the file is not there", "reinstall the package", path, code="missing-file"
            )
        return self._sources.get(path, data)

    def make(self, change: Change, marker: str, *, by_syntax: bool = False) -> None:
        """Makes a change, and notes where its marker will go.

        `by_syntax` promises that no splice opens a string or a bracket for another to close, so
        that only an outline of the result needs parsing.
        """
        path, splices = change.path, change.splices
        marks = self._edited[path].marks if path in self._edited else ()
        if splices:
            before = self.source(path)
            self._edited[path] = _Edited(
                _spliced(before, splices),
                (*_moved(marks, splices), *_marks_of(splices, marker)),
                outline(before, splices, [m.offset for m in marks]).data if by_syntax else None,
            )
        else:
            at_start = (*(Mark(0, mark.marker) for mark in marks), Mark(0, marker))
            self._edited[path] = _Edited(change.content, at_start)
            self._paths = None
        self._history.append((change, marker))
        vars(self).pop("_edited_words", None)

    def parsed(self, path: str) -> Source:
        """A changed Python file, parsed at least around its marks. May raise Refusal."""
        if (file := self._edited.get(path)) and file.outline is not None:
            with suppress(Refusal):
                source = self._sources.get(path, file.outline, is_outline=True)
                _ = source.tree
                return source
        source = self.source(path)
        _ = source.tree
        return source

    def result(self, path: str) -> bytes | None:
        """A changed file as it is to be written, markers included; None if it is deleted."""
        file = self._edited[path]
        if file.data is None or not path.endswith(".py"):
            return file.data
        source = self.source(path)
        return _spliced(source, with_markers(source, self.parsed(path), file.marks))


def package_of(files: Mapping[str, bytes], python: tuple[int, int]) -> Workspace:
    """Some files that are in memory, as a package."""
    return Workspace(Originals(files.keys, files.get, python, ""))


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


def _moved(marks: Sequence[Mark], splices: Sequence[Splice]) -> Iterator[Mark]:
    """Where marks end up. One inside replaced text moves to the replacement's start."""
    ends = [splice.end for splice in splices]
    shifts = [0, *accumulate(len(splice.text) - (splice.end - splice.start) for splice in splices)]
    for offset, marker in marks:
        passed = bisect_right(ends, offset)
        start = min(offset, splices[passed].start) if passed < len(splices) else offset
        yield Mark(start + shifts[passed], marker)


def _marks_of(splices: Sequence[Splice], marker: str) -> list[Mark]:
    """A mark at the first character of each splice's text, by its offset in the result."""
    marks, shift = [], 0
    for splice in splices:
        if splice.marked:
            blank = len(splice.text) - len(splice.text.lstrip()) if splice.text.strip() else 0
            marks.append(Mark(splice.start + shift + blank, marker))
        shift += len(splice.text) - (splice.end - splice.start)
    return marks
