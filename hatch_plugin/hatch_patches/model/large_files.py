"""Reads files that may be too large to hold in memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

MAX_BYTES = 16 * 1024 * 1024
_PIECE = 1024 * 1024
_BUFFER = 4096  # To give a size spares asking whether the file is a terminal.


def peek(file: str | Path) -> bytes | None:
    """A file's bytes, up to just over the size limit; None if there is no such file."""
    try:
        with open(file, "rb", buffering=_BUFFER) as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_BYTES + _PIECE))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def pieces(file: Path) -> Iterator[bytes]:
    with open(file, "rb") as stream:
        yield from iter(partial(stream.read, _PIECE), b"")
