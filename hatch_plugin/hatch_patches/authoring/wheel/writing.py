"""Writes a wheel. Members that stay are copied compressed, while other threads check them."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast
from zipfile import ZipFile, ZipInfo

from hatch_patches.authoring.wheel.members import Member, Wheel
from hatch_patches.authoring.wheel.reading import Source

_UNIX = 3
_COMPRESSION_FLAGS = 0b110
_MAX_THREADS = 4


class _HashedFile:
    """As much of a file as ZipFile needs for writing from start to end."""

    def __init__(self, file: IO[bytes]) -> None:
        self.sha256 = hashlib.sha256()
        self.tell, self.flush, self._write = file.tell, file.flush, file.write

    def write(self, data: bytes) -> int:
        self.sha256.update(data)
        return self._write(data)


def write_wheel(wheel: Wheel, source: Source, path: Path) -> str:
    """Returns the file's SHA-256. Raises BadZipFile if any member of the source is corrupt."""
    with _checking(source), path.open("wb") as file:
        hashed = _HashedFile(file)
        with ZipFile(cast("IO[bytes]", hashed), "w") as archive:
            # ZipFile cannot copy a member without inflating it, so it writes only the directory.
            for name, member in wheel.in_order():
                entry = _entry(name, member)
                entry.header_offset = file.tell()
                hashed.write(entry.FileHeader())
                content = member.content
                for block in (
                    [content] if isinstance(content, bytes) else source.compressed(content)
                ):
                    hashed.write(block)
                archive.filelist.append(entry)
            archive.start_dir = file.tell()
    return hashed.sha256.hexdigest()


def _entry(name: str, member: Member) -> ZipInfo:
    """An entry with no time in it. New bytes are stored, as zlib's output differs among builds."""
    entry, content = ZipInfo(name), member.content
    entry.create_system, entry.external_attr = _UNIX, member.mode << 16
    entry.file_size = member.size
    if isinstance(content, bytes):
        entry.CRC, entry.compress_size = zlib.crc32(content), len(content)
    else:
        entry.CRC, entry.compress_size = content.CRC, content.compress_size
        entry.compress_type = content.compress_type
        entry.flag_bits = content.flag_bits & _COMPRESSION_FLAGS
    return entry


@contextmanager
def _checking(source: Source) -> Iterator[None]:
    """Checks every member while the block runs. zlib and hashlib let other threads work."""
    largest_first = iter(sorted(source.wheel.members.values(), key=lambda member: -member.size))

    def check_the_next() -> None:
        for member in largest_first:
            source.check(member)

    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        try:
            workers = [pool.submit(check_the_next) for _ in range(threads)]
            yield
            for worker in workers:
                worker.result()
        except BaseException:
            source.stop.set()
            raise
