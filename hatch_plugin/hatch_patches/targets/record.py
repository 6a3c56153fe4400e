"""A distribution's RECORD. Rows that are not changed keep their bytes and their order."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache


class Record:
    """Rows go by their paths from `root`, the site-packages folder, however they spell them."""

    def __init__(self, data: bytes, root: str = "") -> None:
        text = data.decode("utf-8", "surrogateescape")
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._ended = text.endswith("\n")
        self._rows = [(_path_of(row), row) for row in re.findall(r"[^\n]+\n?|\n", text)]
        if root and re.search(r'(?m)^"?(/|\.\./)', text):
            paths = _from_root([path for path, _ in self._rows], root)
            self._rows = [(path, row) for path, (_, row) in zip(paths, self._rows, strict=True)]
        self.ends_in_mid_row = not self._ended and _is_partial(text.rpartition("\n")[2])
        if self._rows and not self._ended:
            self._rows[-1] = self._rows[-1][0], self._rows[-1][1] + self._newline
        self._by_path = dict(self._rows)

    def __iter__(self) -> Iterator[str]:
        return filter(None, self._by_path)

    def __contains__(self, path: str) -> bool:
        return path in self._by_path

    def __bytes__(self) -> bytes:
        text = "".join(row for _, row in self._rows)
        ended = text if self._ended else text.removesuffix(self._newline)
        return ended.encode("utf-8", "surrogateescape")

    def algorithm(self, path: str) -> str | None:
        """The hash function of a file's row, if it has one that we know."""
        name = _fields(self._by_path.get(path, ""))[1].partition("=")[0]
        known = name in hashlib.algorithms_guaranteed and not name.startswith("shake")
        return name if known else None

    def vouches_for(self, path: str, data: bytes | None) -> bool | None:
        """Whether the row's hash is that of `data`; None if there is no hash to compare."""
        if not (algorithm := self.algorithm(path)):
            return None
        listed = _fields(self._by_path[path])[1].rstrip("=")
        return data is not None and listed == _hash(algorithm, data)

    def row(self, path: str) -> tuple[int, str]:
        """A row and its position, for `restore`."""
        row = self._by_path[path]
        return self._rows.index((path, row)), row

    def restore(self, path: str, position: int, row: str) -> None:
        if path in self:
            self._rows = [(name, row if name == path else old) for name, old in self._rows]
        else:
            self._rows.insert(position, (path, row))
        self._by_path[path] = row

    def update(self, path: str, data: bytes) -> None:
        """Makes the row describe `data`. A new row goes where it keeps a sorted file sorted."""
        row = io.StringIO()
        fields = path, _hash(self.algorithm(path) or "sha256", data), len(data)
        csv.writer(row, lineterminator=self._newline).writerow(fields)
        later = (number for number, (name, _) in enumerate(self._rows) if name > path)
        self.restore(path, next(later, len(self._rows)), row.getvalue())

    def remove(self, path: str) -> None:
        if self._by_path.pop(path, None):
            self._rows = [pair for pair in self._rows if pair[0] != path]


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


def _hash(algorithm: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest())
    return f"{algorithm}={digest.decode().rstrip('=')}"
