"""The few decoded and parsed files that planning keeps at hand."""

from __future__ import annotations

from weakref import WeakValueDictionary

from hatch_patches.syntax.source import Source

_KEPT_BYTES = 256 * 1024  # A tree takes from 30 to some hundred times the memory of its text.
_KEPT_FILES = 64


class RecentSources:
    """Keeps the last version of the last files that were asked for, and lets the others go."""

    def __init__(self) -> None:
        self._alive: WeakValueDictionary[tuple[str, bool], Source] = WeakValueDictionary()
        self._kept: dict[tuple[str, bool], Source] = {}
        self._size = 0

    def get(self, path: str, data: bytes, *, is_outline: bool = False) -> Source:
        """The source with these bytes: the same object as last time, while anything holds that."""
        key = path, is_outline
        source = self._alive.get(key)
        if source is None or source.data != data:
            source = self._alive[key] = Source(path, data)
        if earlier := self._kept.pop(key, None):
            self._size -= len(earlier.data)
        self._kept[key] = source
        self._size += len(data)
        # One file and its outline stay, whatever their size.
        while self._is_full() and (oldest := next(iter(self._kept)))[0] != path:
            self._size -= len(self._kept.pop(oldest).data)
        return source

    def _is_full(self) -> bool:
        return self._size > _KEPT_BYTES or len(self._kept) > _KEPT_FILES
