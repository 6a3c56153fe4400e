"""The one view of a distribution's files, whether they are installed or in an archive."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

Contents = Mapping[str, bytes | None]
"""What files are to hold, by path. None deletes a file."""

OURS = "hatch-patches"
"""How the name of each file starts that we keep in a distribution's metadata folder."""


class Compiled(NamedTuple):
    python: tuple[int, int]
    """The version of the interpreter that was asked."""
    errors: Mapping[str, tuple[str, int | None]]
    """For each source that does not compile, the compiler's message and the line."""
    bytecode: Mapping[Path, bytes | None]
    """The bytecode files to rewrite or, for None, to remove."""


class Files(Protocol):
    """Paths are strings from the site-packages folder, as RECORD has them."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def python(self) -> tuple[int, int]:
        """The version of the interpreter that will run them."""

    @property
    def oldest_python(self) -> tuple[int, int]:
        """The oldest that may run them: `python`, unless they go into a wheel."""

    @property
    def metadata_path(self) -> str: ...

    def original_paths(self) -> Iterable[str]: ...

    def original(self, path: str) -> bytes | None:
        """A file before any patch; None if the distribution has no such file."""

    def neighbour(self, path: str) -> bytes | None:
        """A file that another distribution has installed in the same folder, if any has."""

    def loaded_instead(self, path: str, deleted: Collection[str]) -> str | None:
        """The file that Python would import in place of `path`, once `deleted` are gone."""

    def compile(self, contents: Contents) -> Compiled: ...


def is_patchable(path: str, metadata_path: str) -> bool:
    """False for bytecode, the installer's and our own records, and anything outside the folder."""
    info = metadata_path.partition("/")[0]
    return not (
        path.startswith(("../", "/", f"{info}/{OURS}", f"{info}.{OURS}"))
        or path.endswith((".pyc", ".pyo"))
        or path == f"{info}/RECORD"
        or "/../" in path
        or "__pycache__/" in path
    )
