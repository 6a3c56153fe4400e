"""What planning starts from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cached_property

from hatch_patches.targets.files import Files


class Originals:
    """A distribution's files before any patch, each listed and read at most once."""

    def __init__(
        self,
        list_paths: Callable[[], Iterable[str]],
        read: Callable[[str], bytes | None],
        python: tuple[int, int],
        metadata_path: str,
        neighbour: Callable[[str], bytes | None] = lambda _: None,
    ) -> None:
        self._list_paths, self.python, self.metadata_path = list_paths, python, metadata_path
        self.neighbour = neighbour
        self.read = read
        """None for a file that the distribution does not own."""
        self.read_once = cache(read)
        """`read`, for edits: each of them may search every file for who uses a name."""

    @classmethod
    def of(cls, files: Files) -> Originals:
        return cls(
            files.original_paths, files.original, files.python, files.metadata_path, files.neighbour
        )

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self._list_paths())
