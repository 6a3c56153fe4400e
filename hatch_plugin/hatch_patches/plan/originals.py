"""What planning starts from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cached_property


class Originals:
    """A distribution's files before any patch, from a disk, a wheel or a test."""

    def __init__(
        self,
        list_paths: Callable[[], Iterable[str]],
        read: Callable[[str], bytes | None],
        python: tuple[int, int],
        metadata_path: str,
    ) -> None:
        self._list_paths, self.python, self.metadata_path = list_paths, python, metadata_path
        self.read = read
        """None for a file that the distribution does not own."""
        self.read_once = cache(read)
        """`read`, for edits: each of them may search every file for who uses a name."""

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self._list_paths())
