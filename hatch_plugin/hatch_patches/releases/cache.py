"""Keeps downloaded wheels, and which files each release has, so that a pin needs no index."""

from __future__ import annotations

import atexit
import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from hatch_patches.releases.links import Link

_VARIABLES = ("INDEX_URL", "EXTRA_INDEX_URL", "FIND_LINKS", "NO_INDEX", "CONFIG_FILE")


def wheel_path(link: Link) -> Path:
    """Where a link's file is, or will be. A local one is read in place, so it is never stale."""
    # Two indexes can give different files one name. A query often holds a token that expires.
    identity = link.sha256 or urlsplit(link.url)._replace(query="").geturl()
    return link.local_path or _home() / "wheels" / _key(identity) / link.filename


def forget(wheel: Path) -> None:
    """Has the next run fetch a damaged wheel again."""
    if wheel.is_relative_to(_home()):
        wheel.unlink(missing_ok=True)


def remembered_links(question: object) -> list[Link]:
    """What the index last answered to `question`, under the present settings."""
    with suppress(OSError, ValueError, TypeError):
        return [Link(*fields) for fields in json.loads(_answer_path(question).read_bytes())]
    return []


def remember_links(question: object, links: tuple[Link, ...]) -> None:
    with suppress(OSError), writing(_answer_path(question)) as file:
        file.write(json.dumps(links).encode())


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears at `path` whole, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        with Path(scratch, "partial").open("w+b") as file:
            yield file
        Path(scratch, "partial").replace(path)


def sha256_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest()


def _answer_path(question: object) -> Path:
    words = [os.environ.get(f"PIP_{name}", "").split() for name in _VARIABLES]
    settings = [[os.path.abspath(w) if os.path.exists(w) else w for w in value] for value in words]
    with suppress(KeyError, OSError):
        settings.append([Path(os.environ["PIP_CONFIG_FILE"]).read_text(errors="replace")])
    return _home() / "releases" / f"{_key(repr([question, settings]))}.json"


def _home() -> Path:
    """A temporary folder if the usual one cannot be made, as for a container's unnamed user."""
    with suppress(OSError, RuntimeError):
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hatch-patches"
        nearest = next(filter(Path.exists, [home, *home.absolute().parents]))
        if nearest == home or (nearest.is_dir() and os.access(nearest, os.W_OK)):
            return home
    return Path(_temporary().name)


@cache
def _temporary() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="hatch-patches-")
    atexit.register(folder.cleanup)
    return folder


def _key(identity: str) -> str:
    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]
