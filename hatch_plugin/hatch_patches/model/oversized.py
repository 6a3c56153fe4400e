"""What stands for a file that is too large to hold in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

MAX_BYTES = 16 * 1024 * 1024
_PIECE = 1024 * 1024


class Oversized(bytes):
    """The start of a file over the size limit. `len`, `in` and `pieces` go by the whole file.

    It is for looking at, and must never be stored or written.
    """

    file: str | Path

    def __len__(self) -> int:
        return os.path.getsize(self.file)

    def __contains__(self, wanted: object) -> bool:
        assert isinstance(wanted, bytes)
        tail = b""
        for piece in pieces(self):
            if wanted in (window := tail + piece):
                return True
            tail = window[-len(wanted) :]
        return False


def peek(file: str | Path) -> bytes | None:
    """A file's bytes, or an `Oversized`; None if there is no such file."""
    try:
        with open(file, "rb") as stream:
            if os.fstat(stream.fileno()).st_size <= MAX_BYTES:
                return stream.read()
            start = Oversized(stream.read(_PIECE))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    start.file = file
    return start


def pieces(data: bytes) -> Iterable[bytes]:
    """All of a file's bytes, in pieces that fit in memory."""
    return _pieces_of(data.file) if isinstance(data, Oversized) else [data]


def whole(data: bytes) -> bytes:
    """All of a file's bytes at once, for the few uses that cannot do with less."""
    return Path(data.file).read_bytes() if isinstance(data, Oversized) else data


def _pieces_of(file: str | Path) -> Iterator[bytes]:
    with open(file, "rb") as stream:
        yield from iter(partial(stream.read, _PIECE), b"")
