"""Reads a lock file. Each format has a module here, whose reader returns a `Lock`."""

from __future__ import annotations

import re
from pathlib import Path

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet

from hatch_patches.releases.documents import (
    Table,
    bad_file,
    expecting_its_format,
    read_text,
    read_toml,
)
from hatch_patches.releases.locks.pdm import read_pdm
from hatch_patches.releases.locks.poetry import read_poetry
from hatch_patches.releases.locks.pylock import read_pylock
from hatch_patches.releases.locks.requirements import read_requirements
from hatch_patches.releases.locks.uv import read_uv
from hatch_patches.releases.pins import Lock

_TOML_NAMES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_FORMATS = f"name a {', '.join(_TOML_NAMES)} or pinned requirements file"
_TOML_LINE = re.compile(r"""(?m)^(\[\[packages?\]\]|(lock-)?version *= *[\d"'])""")


def read_lock(file: Path) -> Lock:
    """The format is told from the content, so the file may have any name. Raises PatchesError."""
    if not (lock := read_any_lock(file)).pins:
        raise bad_file(file, "pins no package", _FORMATS)
    return lock


def read_any_lock(file: Path) -> Lock:
    """Also one that pins nothing, as a project's may."""
    text = read_text(file)
    if not (_TOML_LINE.search(text) or file.suffix == ".toml" or file.name in _TOML_NAMES):
        if text.lstrip().startswith("{"):
            raise bad_file(file, "is JSON, which none of the known formats is", _FORMATS)
        return read_requirements(file)
    with expecting_its_format(file):
        lock = _by_format(file, read_toml(file))
        for specifier in lock.requires_python:
            SpecifierSet(specifier)
        markers = {*lock.environments, *(pin.marker for pin in lock.pins)}
        markers.update(marker for edges in lock.edges.values() for _, marker in edges)
        for marker in filter(None, markers):
            Marker(marker)
    return lock


def _by_format(file: Path, document: Table) -> Lock:
    if "lock-version" in document or "packages" in document:
        _require_major(file, document.get("lock-version", 1), 1)
        return read_pylock(file, document)
    if "version" in document:
        _require_major(file, document["version"], 1)
        return read_uv(file, document)
    if file.name == "pdm.lock" or {"lock_version", "content_hash"} & {
        *document.get("metadata", ())
    }:
        return read_pdm(file, document)
    if "metadata" in document or "package" in document:
        return read_poetry(file, document)
    raise bad_file(file, "is not a lock file", _FORMATS)


def _require_major(file: Path, version: object, known: int) -> None:
    if str(version).partition(".")[0] != str(known):
        hint = "upgrade hatch-patches, or export the lock as a requirements file"
        raise bad_file(file, f"has format version {version}, and only {known} is known", hint)
