"""The files of a release, as an index or a lock lists them, and their hashes."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from packaging.tags import Tag
from packaging.utils import BuildTag, parse_wheel_filename
from packaging.version import Version

from hatch_patches.model.patch import normalized
from hatch_patches.model.versions import published
from hatch_patches.releases.errors import Unreachable

_SDIST = re.compile(r"(.+)\.(?:tar\.gz|tgz|tar\.bz2|tar\.xz|tar|zip)")

Hashes = frozenset[tuple[str, str]]
"""Pairs of an algorithm and a digest in hex."""


class ReleaseFile(NamedTuple):
    """A wheel or an sdist."""

    url: str
    filename: str
    package: str
    version: Version
    tags: frozenset[Tag]
    """Empty for an sdist."""
    build: BuildTag
    hashes: Hashes
    """It must have all of them."""
    yanked: bool = False
    requires_python: str = ""

    @property
    def is_patched(self) -> bool:
        """Whether `patches wheel` made it."""
        return published(str(self.version)) != str(self.version)

    def may_have_one_of(self, allowed: Hashes) -> bool:
        """False if its listed hashes already rule out all of those allowed."""
        listed = dict(self.hashes)
        return not allowed or any(listed.get(name, digest) == digest for name, digest in allowed)


def release_file(url: str, hashes: Hashes = frozenset(), filename: str = "") -> ReleaseFile | None:
    """None if the name is neither a wheel's nor an sdist's."""
    parts = urlsplit(url)
    filename = (filename or unquote(parts.path)).rpartition("/")[2]
    fragment = dict(parse_qsl(parts.fragment))
    hashes |= hashes_in(
        {key: fragment[key] for key in fragment.keys() & hashlib.algorithms_available}
    )
    url = url.partition("#")[0]
    if filename.endswith(".whl"):
        with suppress(ValueError):
            name, version, build, tags = parse_wheel_filename(filename)
            return ReleaseFile(url, filename, name, version, tags, build, hashes)
    elif sdist := _SDIST.fullmatch(filename):
        # Old sdists have dashes in the name, and some in the version too.
        for dash in re.finditer(r"-(?=v?\d)", sdist[1]):
            with suppress(ValueError):
                package, version = (
                    normalized(sdist[1][: dash.start()]),
                    Version(sdist[1][dash.end() :]),
                )
                return ReleaseFile(url, filename, package, version, frozenset(), (), hashes)
    return None


def hashes_in(table: Mapping[str, str] | None) -> Hashes:
    return frozenset((name.lower(), text.lower()) for name, text in (table or {}).items() if text)


def parse_hashes(texts: Iterable[str]) -> Hashes:
    """From the form `sha256:0123`. Poetry once left the algorithm out."""
    pairs = (text.lower().rpartition(":") for text in texts if text)
    return frozenset((name or "sha256", digest) for name, _, digest in pairs)


def check_hashes(path: Path, *, every: Hashes = frozenset(), one: Hashes = frozenset()) -> None:
    """Raises Unreachable unless the file has `every` listed hash, and `one` of a lock's."""
    actual = digests(path, {name for name, _ in every | one})
    for wanted in filter(None, (every, one)):
        if not (names := {name for name, _ in wanted}) & actual.keys():
            message = (
                f"{path.name} cannot be checked: this Python has no {' or '.join(sorted(names))}"
            )
            raise Unreachable(message, "lock again, with sha256")
    hint = "if the file was replaced on purpose, lock again; else tell the keepers of the index"
    for name, digest in sorted(every):
        if actual.get(name, digest) != digest:
            raise Unreachable(f"{path.name} does not have the {name} hash that is listed", hint)
    if one and one.isdisjoint(actual.items()):
        raise Unreachable(f"{path.name} has none of the hashes in the lock file", hint)


def digests(path: Path, algorithms: Collection[str]) -> dict[str, str]:
    """The file's digest by each of the algorithms that this Python has."""
    hashers = {
        name: hashlib.new(name, usedforsecurity=False)
        for name in algorithms
        if name in hashlib.algorithms_available and not name.startswith("shake")
    }
    with path.open("rb") as file:
        while hashers and (block := file.read(1 << 20)):
            for hasher in hashers.values():
                hasher.update(block)
    return {name: hasher.hexdigest() for name, hasher in hashers.items()}
