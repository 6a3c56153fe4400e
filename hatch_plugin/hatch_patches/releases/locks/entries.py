"""What the readers of uv's, Poetry's and PDM's locks share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.version import Version

from hatch_patches.model.patch import normalized
from hatch_patches.releases.documents import Table
from hatch_patches.releases.files import ReleaseFile, parse_hashes, release_file
from hatch_patches.releases.pins import Pin, direct_pin
from hatch_patches.releases.urls import as_url


def package_pin(
    package: Table, files: Sequence[Table], folder: Path, place: str = "", *, is_git: bool = False
) -> Pin:
    """A `[[package]]` that comes from `place`, or else from an index. Paths start at `folder`."""
    hashes = parse_hashes(file.get("hash", "") for file in files)
    if not place:
        name, version = normalized(package["name"]), str(Version(package["version"]))
        located = tuple(filter(None, (_located(file, folder) for file in files)))
        return Pin(name, version, hashes=hashes, files=located)
    pin = direct_pin(package["name"], place, folder, hashes, is_git=is_git)
    # PDM leaves out a local part that the file's name has.
    if "version" in package and not pin.version:
        return pin._replace(version=str(Version(package["version"])))
    return pin


def _located(file: Table, folder: Path) -> ReleaseFile | None:
    if not (place := file.get("url") or file.get("path")):
        return None
    hashes = parse_hashes([file.get("hash", "")])
    return release_file(as_url(place, folder), hashes, file.get("filename", ""))


def any_of(markers: Iterable[str]) -> str:
    return " or ".join(f"({marker})" for marker in markers)
