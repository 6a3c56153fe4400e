"""Keeps downloaded files, and answers that seldom change. Of a URL it keeps only a hash."""

from __future__ import annotations

import atexit
import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

from hatch_patches.releases.files import ReleaseFile, digests
from hatch_patches.releases.urls import public


def find(file: ReleaseFile) -> Path | None:
    """The kept copy of a file, if it is still what was downloaded."""
    return next(filter(is_intact, _folder_of(file).glob("*/*")), None)


def is_intact(path: Path) -> bool:
    """A kept file's folder is named after its digest, so a swap shows whatever an index lists."""
    with suppress(OSError):
        return digests(path, ["sha256"]) == {"sha256": path.parent.name}
    return False


def keep(
    file: ReleaseFile, download: Callable[[IO[bytes]], None], check: Callable[[Path], None]
) -> Path:
    """The file appears whole and checked, or not at all."""
    (folder := _folder_of(file)).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        with (partial := Path(scratch, file.filename)).open("wb") as stream:
            download(stream)
        check(partial)
        path = folder / digests(partial, ["sha256"])["sha256"] / file.filename
        path.parent.mkdir(exist_ok=True)
        return partial.replace(path)


def folder_for_wheels_of(sdist: Path) -> Path:
    return _home() / "built" / digests(sdist, ["sha256"])["sha256"]


def holds(path: Path) -> bool:
    return path.is_relative_to(_home())


def forget(path: Path) -> None:
    """Has a kept file be fetched again."""
    if holds(path):
        path.unlink(missing_ok=True)


def recall(question: object) -> list[str]:
    with suppress(OSError, ValueError, TypeError):
        return list(map(str, json.loads(_answer_path(question).read_bytes())))
    return []


def remember(question: object, answer: list[str]) -> None:
    """An answer that is cut short does not parse, so it need not be written atomically."""
    with suppress(OSError):
        (path := _answer_path(question)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(answer))


def _folder_of(file: ReleaseFile) -> Path:
    # Two indexes can give different files one name. A query often holds a token that expires.
    return _home() / "files" / _key((public(file.url), file.filename, sorted(file.hashes)))


def _answer_path(question: object) -> Path:
    return _home() / "answers" / f"{_key(question)}.json"


def _home() -> Path:
    """A temporary folder if the usual one cannot be made, as for a container's unnamed user."""
    with suppress(OSError, RuntimeError):
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hatch-patches"
        nearest = next(filter(Path.exists, [home, *home.absolute().parents]))
        if nearest == home or (nearest.is_dir() and os.access(nearest, os.W_OK)):
            return home.absolute()
    return Path(_temporary().name)


@cache
def _temporary() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="hatch-patches-")
    atexit.register(folder.cleanup)
    return folder


def _key(identity: object) -> str:
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
