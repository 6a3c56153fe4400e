"""A distribution's RECORD. Rows that are not changed keep their bytes and their order."""

from __future__ import annotations

import csv
import hashlib
import io
import os
import posixpath
import re
from binascii import b2a_base64
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hatch_patches.model.ledger import hashed


class Record:
    """Rows go by their paths from `root`, the site-packages folder, however they spell them."""

    def __init__(self, data: bytes, root: str = "") -> None:
        text = data.decode("utf-8", "surrogateescape")
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._ended = text.endswith("\n")
        self._rows: list[str] = re.findall(r"[^\n]+\n?|\n", text)
        self._paths = list(map(_path_of, self._rows))
        if root and re.search(r'(?m)^"?(/|\.\./)', text):
            self._paths = _from_root(self._paths, root)
        self.ends_in_mid_row = not self._ended and _is_partial(text.rpartition("\n")[2])
        if self._rows and not self._ended:
            self._rows[-1] += self._newline
        self._by_path = dict(zip(self._paths, self._rows, strict=True))
        # So that a change to one of thousands of rows does not go through them all:
        self._rewritten: set[str] = set()
        """The paths whose rows are those of `_by_path`, and no longer those of `_rows`."""
        self._removed: set[str] = set()
        """The paths whose rows are still to be taken out of `_rows`."""
        self._positions: dict[tuple[str, str], int] | None = None

    def __iter__(self) -> Iterator[str]:
        return filter(None, self._by_path)

    def __contains__(self, path: str) -> bool:
        return path in self._by_path

    def __bytes__(self) -> bytes:
        self._settle()
        text = "".join(self._rows)
        ended = text if self._ended else text.removesuffix(self._newline)
        return ended.encode("utf-8", "surrogateescape")

    def algorithm(self, path: str) -> str | None:
        """The hash function of a file's row, if it has one that we know."""
        name = _fields(self._by_path.get(path, ""))[1].partition("=")[0]
        known = name in hashlib.algorithms_guaranteed and not name.startswith("shake")
        return name if known else None

    def vouches_for(self, path: str, content: bytes | Path | None) -> bool | None:
        """Whether the row's hash is that of these bytes or this file; None if it has no hash."""
        if not (algorithm := self.algorithm(path)):
            return None
        listed = _fields(self._by_path[path])[1].rstrip("=")
        return listed == _hash(algorithm, content)

    def row(self, path: str) -> tuple[int, str]:
        """A row and its position, for `restore`."""
        if self._positions is None:
            self._settle()
            pairs = list(enumerate(zip(self._paths, self._rows, strict=True)))
            self._positions = {pair: position for position, pair in reversed(pairs)}
        row = self._by_path[path]
        return self._positions[path, row], row

    def restore(self, path: str, position: int, row: str) -> None:
        if path in self:
            self._rewritten.add(path)
        else:
            if self._removed:
                self._settle()
            self._paths.insert(position, path)
            self._rows.insert(position, row)
        self._by_path[path], self._positions = row, None

    def update(self, path: str, data: bytes) -> None:
        """Makes the row describe `data`. A new row goes where it keeps a sorted file sorted."""
        row = io.StringIO()
        fields = path, _hash(self.algorithm(path) or "sha256", data), len(data)
        csv.writer(row, lineterminator=self._newline).writerow(fields)
        if path not in self and self._removed:
            self._settle()
        later = (number for number, name in enumerate(self._paths) if name > path)
        self.restore(path, 0 if path in self else next(later, len(self._paths)), row.getvalue())

    def remove(self, path: str) -> None:
        if self._by_path.pop(path, None):
            self._removed.add(path)
            self._positions = None

    def _settle(self) -> None:
        """Brings the list of rows up to date."""
        kept = [
            (path, self._by_path[path] if path in self._rewritten else row)
            for path, row in zip(self._paths, self._rows, strict=True)
            if path not in self._removed
        ]
        self._paths, self._rows = [path for path, _ in kept], [row for _, row in kept]
        self._rewritten, self._removed = set(), set()


def _fields(row: str) -> list[str]:
    row = row.rstrip("\r\n")
    try:
        fields = next(csv.reader([row])) if '"' in row else row.rsplit(",", 2)
    except csv.Error:
        fields = []
    return [*fields, "", "", ""]


def _path_of(row: str) -> str:
    path = _fields(row)[0]
    return posixpath.normpath(path) if "./" in path or "//" in path else path


def _from_root(paths: list[str], root: str) -> list[str]:
    """The paths, with those that lead into `root` from above it, as Poetry's can, made relative."""
    real_folder = cache(os.path.realpath)
    # An environment that has been moved still names its old place, also for its own metadata.
    moved = (re.fullmatch(r"(/.*/)[^/]+\.dist-info/(METADATA|RECORD)", path) for path in paths)
    old_root = min((match[1] for match in moved if match), key=len, default=None)

    def relative(path: str) -> str:
        if not path.startswith(("/", "../")):
            return path
        if old_root and path.startswith(old_root):
            return path.removeprefix(old_root)
        folder, name = os.path.split(os.path.normpath(os.path.join(root, path)))
        real, inside = os.path.join(real_folder(folder), name), real_folder(root) + os.sep
        return real.removeprefix(inside) if real.startswith(inside) else path

    return list(map(relative, paths))


def _is_partial(row: str) -> bool:
    """Whether a row stops before its last field."""
    return bool(row.strip()) and row.count(",") < 2


def _hash(algorithm: str, content: bytes | Path | None) -> str:
    digest = b2a_base64(hashed(algorithm, content) or b"").decode().rstrip("=\n")
    return f"{algorithm}={digest.replace('+', '-').replace('/', '_')}"
