"""What planning starts from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from hatch_patches.model.large_files import MAX_BYTES, pieces
from hatch_patches.plan.words import Words
from hatch_patches.targets import scripts
from hatch_patches.targets.files import Files
from hatch_patches.targets.imports import locate
from hatch_patches.targets.installed import Installed

_KEPT_BYTES = 8 * 1024 * 1024


class Originals:
    """A distribution's files before any patch."""

    def __init__(
        self,
        list_paths: Callable[[], Iterable[str]],
        read: Callable[[str], bytes | None],
        python: tuple[int, int],
        metadata_path: str,
        neighbour: Callable[[str], bytes | None] = lambda _: None,
        oldest_python: tuple[int, int] | None = None,
        installed: Installed | None = None,
    ) -> None:
        self.oldest_python = oldest_python or python
        self._list_paths, self.python, self.metadata_path = list_paths, python, metadata_path
        self.neighbour = neighbour
        self._read = read
        self._installed = installed
        self._peek = installed.peek if installed else read
        self._kept: dict[str, bytes | None] = {}
        self._asked: dict[tuple[str, str], list[str] | None] = {}
        self._room = _KEPT_BYTES
        self._last: tuple[str, bytes | None] | None = None

    @classmethod
    def of(cls, files: Files) -> Originals:
        return cls(
            files.original_paths,
            files.original,
            files.python,
            files.metadata_path,
            files.neighbour,
            files.oldest_python,
            files if isinstance(files, Installed) else None,
        )

    def read(self, path: str) -> bytes | None:
        """None for a file that the distribution does not own."""
        kept = self._kept.get(path)
        return kept if kept and len(kept) <= MAX_BYTES else self._read(path)

    def peek(self, path: str) -> bytes | None:
        """`read`, for edits: of a file over the size limit it may give only the start.

        Each edit may search every file for who uses a name, so the first few megabytes are kept.
        """
        if path in self._kept:
            return self._kept[path]
        if self._last and self._last[0] == path:
            return self._last[1]
        data = self._peek(path)
        if (size := len(data or b"")) <= self._room:
            self._kept[path], self._room = data, self._room - size
        else:
            self._last = path, data
        return data

    def pieces(self, path: str) -> Iterable[bytes]:
        """All of a file, in pieces that fit in memory."""
        if self._installed and path not in self._installed.ledger.files:
            return pieces(self._installed.distribution.locate(path))
        return [self.read(path) or b""]

    def finds(self, module: str) -> bool | None:
        return bool(locate(self._installed.interpreter, module)) if self._installed else None

    def standard_lacks(self, module: str, name: str) -> bool:
        # Asking for a name that no module has gives all the others, and so spares most questions.
        listed = self._names_instead(module, "no such name")
        return bool(listed and name not in listed and self._names_instead(module, name))

    def _names_instead(self, module: str, name: str) -> list[str] | None:
        if self._installed and (module, name) not in self._asked:
            target = self._installed.interpreter
            answers = scripts.call(target, "names_instead", [(module, name)], "stdlib_names")
            self._asked[module, name] = answers[0]
        return self._asked.get((module, name))

    def keep_whole(self, path: str) -> None:
        """Makes `peek` give all of a file, whatever its size."""
        self._kept[path] = self.read(path)

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self._list_paths())

    @cached_property
    def words(self) -> Words:
        """The words of its `.py` files."""
        return Words([path for path in self.paths if path.endswith(".py")], self.peek)
