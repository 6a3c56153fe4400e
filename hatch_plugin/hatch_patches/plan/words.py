"""Finds the files that have a word, without reading a large package again for each question."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from hatch_patches.model.large_files import MAX_BYTES

_SEARCHES_WORTH_AN_INDEX = 10
_SEPARATORS = re.sub(rb"\W", b" ", bytes(range(256)))


def _runs(data: bytes) -> list[bytes]:
    """The runs of ASCII letters, digits and underscores, which no common encoding changes."""
    return data.translate(_SEPARATORS).split()


class Words:
    """Some files, to be searched for whole words. The first searches read them all."""

    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes | None]) -> None:
        self._paths, self._read = paths, read
        self._searches = 0
        self._found: dict[bytes, list[str]] = {}

    def files_with(self, words: Iterable[str]) -> set[str]:
        """The files that may have one of the words. One that is over the size limit always may."""
        longest = {max(_runs(word.encode()), key=len, default=b"") for word in words}
        if b"" in longest:
            return set(self._paths)
        if new := longest - self._found.keys():
            self._searches += 1
            if self._searches > _SEARCHES_WORTH_AN_INDEX:
                return {path for run in (*longest, b"") for path in self._index.get(run, ())}
            self._found |= self._search(new)
        return {path for run in longest for path in self._found[run]}

    def _search(self, runs: set[bytes]) -> dict[bytes, list[str]]:
        """The files that may have each run, from one reading of them all."""
        patterns = {run: re.compile(rb"%s(?<!\w%s)\b" % (run, run)) for run in runs}
        found: dict[bytes, list[str]] = {run: [] for run in runs}
        for path in self._paths:
            data = self._read(path) or b""
            for run, pattern in patterns.items():
                if len(data) > MAX_BYTES or (run in data and pattern.search(data)):
                    found[run].append(path)
        return found

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        """The files that have each run. The empty run has those that are too large to read."""
        index = defaultdict(list)
        for path in self._paths:
            data = self._read(path) or b""
            for run in {b""} if len(data) > MAX_BYTES else set(_runs(data)):
                index[run].append(path)
        return index
