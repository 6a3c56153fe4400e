"""A wheel as a list of members, and the places in it where its version stands."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from zipfile import ZipInfo

from packaging.version import Version

from hatch_patches.targets.archived import installed_path
from hatch_patches.targets.files import OURS

PLAIN_FILE = 0o100644


class Member(NamedTuple):
    content: bytes | ZipInfo
    """New bytes, or an entry of the source archive, which is copied as it is compressed."""
    hash: str
    """As RECORD writes it."""
    mode: int = PLAIN_FILE

    @classmethod
    def of(cls, data: bytes, mode: int = PLAIN_FILE) -> Member:
        return cls(data, record_hash("sha256", hashlib.sha256(data).digest()), mode)

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.file_size


class Wheel(NamedTuple):
    filename: str
    version: str
    """As METADATA spells it."""
    info: str
    """The name of the .dist-info folder."""
    metadata: bytes
    members: Mapping[str, Member]
    """By name, without folders, RECORD and its signatures."""

    @property
    def metadata_path(self) -> str:
        return f"{self.info}/METADATA"

    @property
    def ledger_path(self) -> str:
        return f"{self.info}/{OURS}.json"

    def names_by_path(self) -> dict[str, str]:
        """Each member's name, by the path that it has once it is installed."""
        return {installed_path(name): name for name in self.members}

    def holding(self, contents: Mapping[str, bytes | None]) -> Wheel:
        """The wheel with these contents, by installed path, and without their old bytecode."""
        names = self.names_by_path()
        members = {
            name: member
            for name, member in self.members.items()
            if _source_of(installed_path(name)) not in contents
        }
        # A new file goes where the rest of its package is.
        places = {path.split("/")[0]: name.removesuffix(path) for path, name in names.items()}
        for path, data in contents.items():
            name = names.get(path, places.get(path.split("/")[0], "") + path)
            old = members.pop(name, None)
            if data is not None:
                members[name] = Member.of(data, old.mode if old else PLAIN_FILE)
        metadata = contents.get(self.metadata_path) or self.metadata
        return self._replace(members=members, metadata=metadata)

    def with_version(self, version: str) -> Wheel:
        """The wheel with that version in its file name, .dist-info, .data and METADATA."""
        package, _, rest = self.filename.split("-", 2)
        stem = f"{package}-{Version(version)}"
        members = {
            re.sub(r"^[^/]+(?=\.(data|dist-info)/)", stem, name): member
            for name, member in self.members.items()
        }
        renamed = Wheel(f"{stem}-{rest}", version, f"{stem}.dist-info", self.metadata, members)
        return renamed.holding({renamed.metadata_path: metadata_with(self.metadata, version)})

    def in_order(self) -> list[tuple[str, Member]]:
        """Every member as it is to be written: .dist-info comes last, and ends with RECORD."""
        names = sorted(self.members, key=lambda name: (name.startswith(f"{self.info}/"), name))
        members = [(name, self.members[name]) for name in names]
        rows = [(name, member.hash, member.size) for name, member in members]
        record = f"{self.info}/RECORD"
        return [*members, (record, Member.of(_as_csv([*rows, (record, "", "")])))]


def metadata_with(metadata: bytes, version: str) -> bytes:
    return re.sub(rb"(?im)^(version:[ \t]*)\S+", rb"\g<1>" + version.encode(), metadata, count=1)


def record_hash(algorithm: str, digest: bytes) -> str:
    return f"{algorithm}={base64.urlsafe_b64encode(digest).decode().rstrip('=')}"


def _source_of(path: str) -> str | None:
    """The source file that `path` is the bytecode of, if it is bytecode."""
    if not path.endswith((".pyc", ".pyo")):
        return None
    folder, filename = posixpath.split(path)
    return posixpath.join(folder.removesuffix("__pycache__"), f"{filename.partition('.')[0]}.py")


def _as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
