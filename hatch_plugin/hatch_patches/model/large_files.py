"""Reads files that may be too large to hold in memory."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

MAX_BYTES = 16 * 1024 * 1024
_PIECE = 1024 * 1024


def peek(file: str | Path) -> bytes | None:
    """A file's bytes, up to just over the size limit; None if there is no such file."""
    try:
        with open(file, "rb") as stream:
            start = stream.read(_PIECE)
            return start + stream.read(MAX_BYTES) if len(start) == _PIECE else start
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def pieces(file: Path) -> Iterator[bytes]:
    with open(file, "rb") as stream:
        yield from iter(partial(stream.read, _PIECE), b"")
