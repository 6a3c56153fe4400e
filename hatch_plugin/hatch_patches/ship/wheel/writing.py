"""Writes a wheel. Members that stay are copied as they are compressed."""

from __future__ import annotations

import hashlib
import zlib
from pathlib import Path
from typing import IO, cast
from zipfile import ZipFile, ZipInfo

from hatch_patches.releases.archives import noticing_damage
from hatch_patches.ship.wheel.members import Member, Wheel
from hatch_patches.ship.wheel.reading import SourceWheel

_UNIX = 3
_COMPRESSION_FLAGS = 0b110


class _HashedFile:
    """As much of a file as ZipFile needs for writing from start to end."""

    def __init__(self, file: IO[bytes]) -> None:
        self.sha256 = hashlib.sha256()
        self.tell, self.flush, self._write = file.tell, file.flush, file.write

    def write(self, data: bytes) -> int:
        self.sha256.update(data)
        return self._write(data)


def write_wheel(wheel: Wheel, source: SourceWheel, path: Path) -> str:
    """Returns the file's SHA-256. Raises Unavailable."""
    with noticing_damage(source.path), path.open("wb") as file:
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
