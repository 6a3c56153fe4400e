"""Reads `pylock.toml`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from hatch_patches.releases.documents import Table, bad_file
from hatch_patches.releases.files import hashes_in, release_file
from hatch_patches.releases.pins import Lock, Pin, direct_pin
from hatch_patches.releases.settings.model import locked_index
from hatch_patches.releases.urls import as_url

if TYPE_CHECKING:
    from packaging.pylock import Package


def read_pylock(file: Path, document: Table) -> Lock:
    try:  # The tool shares a project's environment, which may have to keep an older packaging.
        from packaging.pylock import Pylock, PylockValidationError
    except ImportError:
        raise bad_file(file, "needs packaging 26 or later to be read", "upgrade it") from None
    try:
        lock = Pylock.from_dict({"created-by": "", **document})
    except PylockValidationError as error:
        raise ValueError(error) from None
    return Lock(
        file,
        tuple(
            _pin(package, file.parent)._replace(marker=str(package.marker or ""))
            for package in lock.packages
        ),
        (str(lock.requires_python),) if lock.requires_python else (),
        tuple(map(str, lock.environments or ())),
    )


def _pin(package: Package, folder: Path) -> Pin:
    if source := package.vcs or package.directory or package.archive:
        place = source.path or getattr(source, "url", "")
        pin = direct_pin(package.name, place, folder, is_git=bool(package.vcs))
        if package.archive:
            hashes = hashes_in(package.archive.hashes)
            files = tuple(file._replace(hashes=file.hashes | hashes) for file in pin.files)
            pin = pin._replace(hashes=hashes, files=files)
        return pin._replace(version=pin.version or str(package.version or ""))

    found = (
        release_file(
            as_url(file.path or file.url or "", folder), hashes_in(file.hashes), file.filename
        )
        for file in (*(package.wheels or ()), *([package.sdist] if package.sdist else ()))
    )
    files = tuple(filter(None, found))
    pin = Pin(
        package.name,
        str(package.version or files[0].version),
        hashes=frozenset(pair for file in files for pair in file.hashes),
        files=files,
    )
    return (
        pin._replace(indexes=locked_index(as_url(package.index, folder))) if package.index else pin
    )
