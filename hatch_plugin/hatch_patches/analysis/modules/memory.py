"""Keeps what an analysis has found, for as long as the modules that it has read are the same.

Each edit of a patch asks much the same questions, of files that have hardly changed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Generic, TypeVar

from hatch_patches.analysis.modules.library import Library
from hatch_patches.syntax.module_names import with_parents

T = TypeVar("T")
Note = Callable[[str], bool]
"""Notes that a result rests on a dotted name, and tells whether that is a module with source."""


class Memory(Generic[T]):
    """A result must hold no tree, and must not depend on whether an import is lazy."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[T, dict[str, int]]] = {}

    def get(self, key: Hashable, library: Library, work: Callable[[Note], T]) -> T:
        if key in self._kept:
            result, digests = self._kept[key]
            if all(_digest(library.file(module)) == old for module, old in digests.items()):
                return result
        digests = {}

        def note(module: str) -> bool:
            for name in with_parents(module):
                file = library.file(name)
                # Most names are not modules but in one, and need not be looked for.
                if name == module or (file and not file[0].endswith("/__init__.py")):
                    digests[name] = _digest(file)
                    break
            return name == module and file is not None

        self._kept[key] = (result := work(note)), digests
        return result


@lru_cache(maxsize=256)
def _digest(file: tuple[str, bytes] | None) -> int:
    path, data = file or ("", b"")
    return hash((path, data.replace(b"lazy import", b"import").replace(b"lazy from", b"from")))
