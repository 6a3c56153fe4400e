"""What has been applied to one distribution, and what its files were before."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hatch_patches.model.change import Change
from hatch_patches.model.large_files import pieces
from hatch_patches.model.patch import Patch


def fingerprint(content: bytes | Path | None) -> str | None:
    """The hash of these bytes, or of this file's. None stands for a file that is not there."""
    digest = hashed("sha256", content)
    return digest.hex() if digest else None


def hashed(algorithm: str, content: bytes | Path | None) -> bytes | None:
    if content is None or (isinstance(content, Path) and not content.is_file()):
        return None
    digest = hashlib.new(algorithm)
    for piece in pieces(content) if isinstance(content, Path) else [content]:
        digest.update(piece)
    return digest.digest()


class Applied(NamedTuple):
    patch: Patch
    changes: tuple[Change, ...]
    """What its edits came to. They are replayed as long as the patches before it are the same."""
    outdated: bool = False
    """Whether an update has replaced one of the files that those changes were for."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({change.path for change in self.changes}))


class PatchedFile(NamedTuple):
    original: bytes | None
    """None if a patch has added the file."""
    patched: str | None
    """The fingerprint after patching; None if a patch has deleted the file."""
    mode: int | None = None
    """The permissions of a deleted file."""


class Ledger(NamedTuple):
    version: str
    applied: Mapping[str, Applied] = {}
    files: Mapping[str, PatchedFile] = {}
    rows: Mapping[str, tuple[int, str]] = {}
    """The original rows of RECORD that have been changed or removed, with their positions."""
