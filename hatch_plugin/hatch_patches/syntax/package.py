"""The files of a distribution, as the ops and the analysis see them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # Every op imports this file, and not all need the parser to load a patch.
    from hatch_patches.syntax.source import Source


class Package(Protocol):
    """A distribution's files as the edits so far have left them, without markers."""

    flags_trusted: int
    """How often an analysis has relied on the value of a version flag, such as `PY2`."""

    @property
    def python(self) -> tuple[int, int]:
        """The version of the interpreter that will run them."""

    @property
    def oldest_python(self) -> tuple[int, int]:
        """The oldest that may run them: `python`, unless they go into a wheel."""

    @property
    def metadata_path(self) -> str:
        """The path of the file that holds its `Requires-Dist` lines."""

    def paths(self) -> Sequence[str]:
        """The files that it owns, sorted, from the site-packages folder, without bytecode."""

    def modules_with(self, words: Iterable[str]) -> Sequence[str]:
        """The paths, sorted, of the `.py` files that may have one of these as a whole word."""

    def read(self, path: str) -> bytes | None:
        """A file's bytes, or the start of one over the size limit; None if it has no such file."""

    def pieces(self, path: str) -> Iterable[bytes]:
        """All of an existing file, whatever its size."""

    def neighbour(self, path: str) -> bytes | None:
        """A file of another distribution in the same folder. Only a doubt may rest on it."""

    def finds(self, module: str) -> bool | None:
        """Whether the target's path has a module, import hooks aside; None with no target."""

    def standard_lacks(self, module: str, name: str) -> bool:
        """Whether a module of the target's standard library is seen to lack a name."""

    def source(self, path: str) -> Source:
        """An existing file, decoded. The same object and tree while it is held and unchanged."""


def paths_starting(package: Package, prefix: str) -> Sequence[str]:
    """In time that does not grow with the package, as this may be asked for each of its files."""
    paths = package.paths()
    return paths[bisect_left(paths, prefix) : bisect_left(paths, f"{prefix}\U0010ffff")]
