"""Reads from an sdist the files that building and installing it would lay down. It runs nothing."""

from __future__ import annotations

import importlib.metadata
import re
import tarfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from hatch_patches.model.patch import normalized

Members = Mapping[str, tuple[int, Callable[[], bytes]]]
"""The size of each regular file and a way to read it, by its path below the top folder."""

_MAX_BYTES = 1 << 30
_PACKAGE_IN_SRC = r"(src/)([^/]+)/__init__\.py"
_PACKAGE_AT_TOP = r"()([^/]+)/__init__\.py"


def read_sdist(path: Path, name: str, version: str, installed: Collection[str]) -> dict[str, bytes]:
    """The files by installed path, METADATA first. `installed` are RECORD's paths, if known.

    Raises what a damaged archive does, and ValueError if there is no telling what it installs.
    """
    with _members(path) as members:
        info = _egg_info(members, name)
        tops = {path.partition("/")[0].removesuffix(".py") for path in installed}
        if not tops and f"{info}/top_level.txt" in members:
            tops = {*members[f"{info}/top_level.txt"][1]().decode(errors="replace").split()}
        places = _places(members, tops, name, str(PurePosixPath(info).parent))
        wanted = {
            member: member.removeprefix(root)
            for member in members  # In the archive's order, as going back means inflating again.
            for top, root in places.items()
            if member == f"{root}{top}.py" or member.startswith(f"{root}{top}/")
        }
        if not wanted:
            raise ValueError("there is no telling which of its files it installs")
        if sum(members[member][0] for member in wanted) > _MAX_BYTES:
            raise ValueError("it holds more than 1 GiB")
        metadata = f"{name.replace('-', '_')}-{version}.dist-info/METADATA"
        return {
            metadata: _metadata(members, info, name, version),
            **{target: members[member][1]() for member, target in wanted.items()},
        }


@contextmanager
def _members(path: Path) -> Iterator[Members]:
    def below_top(name: str) -> str:
        return "/".join(PurePosixPath(name).parts[1:])

    if path.suffix == ".zip":
        with ZipFile(path) as archive:
            yield {
                below_top(entry.filename): (entry.file_size, partial(archive.read, entry))
                for entry in archive.infolist()
                if not entry.is_dir()
            }
        return
    with tarfile.open(path) as tar:

        def read(entry: tarfile.TarInfo) -> bytes:
            return stream.read() if (stream := tar.extractfile(entry)) else b""

        yield {below_top(e.name): (e.size, partial(read, e)) for e in tar if e.isfile()}


def _egg_info(members: Members, name: str) -> str:
    """setuptools leaves this folder beside the packages."""
    folders = {member.rpartition("/")[0] for member in members}
    own = (f for f in folders if normalized(f.rpartition("/")[2]) == f"{name}-egg-info")
    return min(own, key=len, default="")


def _places(members: Members, tops: Collection[str], name: str, beside: str) -> dict[str, str]:
    """For each top-level package or module, the folder that holds it, as a prefix."""
    roots: dict[str, set[str]] = {}
    for member in members:
        parts = member.removesuffix(".py").split("/") if member.endswith(".py") else []
        for depth, top in enumerate(parts):
            roots.setdefault(top, set()).add("".join(f"{part}/" for part in parts[:depth]))

    def distance(root: str) -> tuple[bool, int, str]:
        return root not in (f"{beside}/", "src/"), root.count("/"), root

    if listed := roots.keys() & tops:
        return {top: min(roots[top], key=distance) for top in listed}
    # Where nothing lists them, build backends take the one with the distribution's name.
    words = name.split("-")
    named = rf"(?i)([^/]+/)??({'_'.join(words)}|{words[0]}(?=/{'/'.join(words[1:])}/))"
    for pattern in (rf"{named}(?:\.py|(?:/.*)?/__init__\.py)", _PACKAGE_IN_SRC, _PACKAGE_AT_TOP):
        matches = filter(None, (re.fullmatch(pattern, member) for member in members))
        if found := sorted(matches, key=lambda match: distance(match[1] or "")):
            return {match[2]: match[1] or "" for match in found if match[1] == found[0][1]}
    return {}


def _metadata(members: Members, info: str, name: str, version: str) -> bytes:
    """PKG-INFO, with the requirements that older setuptools kept in a file of their own."""
    plain = f"Metadata-Version: 1.0\nName: {name}\nVersion: {version}\n".encode()
    metadata = members["PKG-INFO"][1]() if "PKG-INFO" in members else plain

    class EggInfo(importlib.metadata.Distribution):
        def read_text(self, filename: str) -> str | None:
            if filename == "requires.txt" and f"{info}/{filename}" in members:
                return members[f"{info}/{filename}"][1]().decode(errors="replace")
            return metadata.decode(errors="replace") if filename == "PKG-INFO" else None

        def locate_file(self, path: object) -> Path:
            raise NotImplementedError

    if "Requires-Dist" in EggInfo().metadata:
        return metadata
    first, end, rest = metadata.partition(b"\n")
    lines = "".join(f"Requires-Dist: {text}\n" for text in EggInfo().requires or ())
    return first + end + lines.encode() + rest
