"""Opens a wheel, and refuses one that is corrupt or that would install files out of bounds."""

from __future__ import annotations

import csv
import hashlib
import io
import os
import re
import stat
import struct
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, Lock
from zipfile import BadZipFile, ZipFile, ZipInfo

from packaging.version import InvalidVersion, Version

from hatch_patches.releases.archives import noticing_damage
from hatch_patches.releases.errors import Unavailable
from hatch_patches.ship.wheel.members import PLAIN_FILE, Member, Wheel, record_hash
from hatch_patches.targets.archived import installed_path
from hatch_patches.targets.distribution import version_in

_BLOCK = 1 << 19
_STRONG_HASH = re.compile(r"sha(256=[\w-]{43}|384=[\w-]{64}|512=[\w-]{86})", re.ASCII)
_RECORD_FILES = ("RECORD", "RECORD.jws", "RECORD.p7s")
_LOCAL_HEADER = struct.Struct("<26xHH")
_ENCRYPTED = 1
_MAX_THREADS = 4
_SWITCH_SECONDS = 0.0002


class SourceWheel:
    """An open wheel. Any thread may call its methods."""

    def __init__(self, archive: ZipFile, path: Path) -> None:
        self.archive = archive
        self.path = path
        self.stop = Event()
        """Set it to make the threads that are reading give up."""
        self._opening = Lock()  # ZipFile counts its open members without one.
        entries = _safe_entries(archive, path)
        self._entries = {installed_path(name): entry for name, entry in entries.items()}
        info = _dist_info(entries)
        listed = _listed_hashes(archive.read(entries[f"{info}/RECORD"]))
        self.absent = sorted(listed.keys() - entries.keys())
        """The files that RECORD has a hash for, and the archive lacks."""
        members = {
            name: Member(entry, listed.get(name) or self._hash(entry, "sha256"), _mode(entry))
            for name, entry in entries.items()
            if name.removeprefix(f"{info}/") not in _RECORD_FILES or "/" not in name
        }
        metadata = archive.read(entries[f"{info}/METADATA"])
        self.wheel = Wheel(path.name, _version(metadata, path.name), info, metadata, members)

    def read(self, path: str) -> bytes:
        """A file's content, by its installed path. Raises Unavailable."""
        with noticing_damage(self.path), self._opening:
            return self.archive.read(self._entries[path])

    def check(self, member: Member) -> None:
        """Holds a member to its checksum and to its hash in RECORD."""
        assert isinstance(member.content, ZipInfo)
        if self._hash(member.content, member.hash.partition("=")[0]) != member.hash:
            raise BadZipFile(f"{member.content.filename} does not have the hash that RECORD lists")

    def compressed(self, entry: ZipInfo) -> Iterator[bytes]:
        """An entry's bytes as they are in the archive."""
        assert self.archive.fp
        file = self.archive.fp.fileno()
        lengths = _LOCAL_HEADER.unpack(os.pread(file, _LOCAL_HEADER.size, entry.header_offset))
        start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
        end = start + entry.compress_size
        while start < end:
            if not (block := os.pread(file, min(_BLOCK, end - start), start)):
                raise BadZipFile(f"{entry.filename} is cut short")
            start += len(block)
            yield block

    def _hash(self, entry: ZipInfo, algorithm: str) -> str:
        hasher, size = hashlib.new(algorithm), 0
        with self._opening:
            stream = self.archive.open(entry)
        try:
            while not self.stop.is_set() and (block := stream.read(_BLOCK)):
                hasher.update(block)
                size += len(block)
        finally:
            with self._opening:
                stream.close()
        if size != entry.file_size:
            raise BadZipFile(f"{entry.filename} is cut short")
        return record_hash(algorithm, hasher.digest())


@contextmanager
def opened_source(path: Path) -> Iterator[SourceWheel]:
    """Raises Unavailable for an unsafe or corrupt wheel, at the latest as the block ends."""
    with ExitStack() as stack:
        with noticing_damage(path):
            source = SourceWheel(stack.enter_context(ZipFile(path)), path)
        with _checking(source):
            yield source


@contextmanager
def _checking(source: SourceWheel) -> Iterator[None]:
    """Checks every member while the block runs. zlib and hashlib let other threads work."""
    largest_first = iter(sorted(source.wheel.members.values(), key=lambda member: -member.size))

    def check_the_rest() -> None:
        with noticing_damage(source.path):
            for member in largest_first:
                source.check(member)

    # Planning holds the interpreter's lock, which a thread needs back after each block.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        try:
            workers = [pool.submit(check_the_rest) for _ in range(threads)]
            yield
            for worker in workers:
                worker.result()
        finally:
            source.stop.set()
            sys.setswitchinterval(interval)


def _safe_entries(archive: ZipFile, path: Path) -> dict[str, ZipInfo]:
    """The files by name. Of two that are alike and go to one place, the first stands for both."""
    by_path: dict[str, ZipInfo] = {}
    for entry in archive.infolist():
        first = by_path.setdefault(installed_path(entry.filename), entry)
        danger = _danger(entry)
        if (first.CRC, first.file_size) != (entry.CRC, entry.file_size):
            danger = "is in it twice, with different contents"
        if danger:
            message = f"{path.name} is unsafe: {entry.orig_filename!r} {danger}"
            raise Unavailable(message, "do not install it; tell its makers", code="unsafe-wheel")
        if entry.flag_bits & _ENCRYPTED or entry.header_offset < 0:
            raise BadZipFile(f"{entry.filename} cannot be read")
    return {entry.filename: entry for entry in by_path.values() if not entry.is_dir()}


def _danger(entry: ZipInfo) -> str:
    """What is wrong with an entry's name or type; empty if nothing is."""
    name = entry.orig_filename
    parts = name.removesuffix("/").split("/")
    if ".." in parts or re.match(r"/|[A-Za-z]:", name):
        return "would be installed outside the package"
    if "" in parts or "." in parts or re.search(r"[\\\x00-\x1f]", name):
        return "is not a plain path"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a special file"
    return ""


def _mode(entry: ZipInfo) -> int:
    """An archive that was made on Windows has no modes."""
    permissions = stat.S_IMODE(entry.external_attr >> 16)
    return stat.S_IFREG | permissions if permissions else PLAIN_FILE


def _dist_info(entries: dict[str, ZipInfo]) -> str:
    folders = {name.partition("/")[0] for name in entries if "/" in name}
    infos = [folder for folder in folders if folder.endswith(".dist-info")]
    if len(infos) != 1:
        raise BadZipFile(f"it has {len(infos)} .dist-info folders, where a wheel has one")
    for name in ("METADATA", "WHEEL", "RECORD"):
        if f"{infos[0]}/{name}" not in entries:
            raise BadZipFile(f"it has no {name}")
    return infos[0]


def _listed_hashes(record: bytes) -> dict[str, str]:
    """The hashes in RECORD that the wheel format allows, by member name."""
    try:
        rows = list(csv.reader(io.StringIO(record.decode("utf-8-sig", "replace"), newline="")))
    except csv.Error as error:
        raise BadZipFile(f"its RECORD cannot be read: {error}") from None
    hashes = {row[0].replace("\\", "/"): row[1].rstrip("=") for row in rows if len(row) > 1}
    return {name: text for name, text in hashes.items() if _STRONG_HASH.fullmatch(text)}


def _version(metadata: bytes, filename: str) -> str:
    """The version in METADATA; or that in the file name, if it only adds a local part."""
    stated, named = version_in(metadata) or "", Version(filename.split("-")[1])
    try:
        version = Version(stated)
    except InvalidVersion:
        raise BadZipFile(f"its METADATA has no valid version: {stated!r}") from None
    if version == Version(named.public) and named.local:
        return str(named)
    if named not in (version, Version(version.public)):
        raise BadZipFile(f"its METADATA has another version, {stated}")
    return stated
