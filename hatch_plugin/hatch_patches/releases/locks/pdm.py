"""Reads `pdm.lock`, which names no index: the project's sources and the hashes tell."""

from __future__ import annotations

import re
from pathlib import Path

from hatch_patches.releases.documents import Table
from hatch_patches.releases.locks.entries import package_pin
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.releases.urls import with_variables

_VERSION_CONTROL = ("git", "hg", "svn", "bzr")


def read_pdm(file: Path, document: Table) -> Lock:
    metadata = document.get("metadata", {})
    # A package is listed again for each set of its extras.
    pins = [
        _pin(package, metadata, file.parent)
        for package in document.get("package", ())
        if "extras" not in package or _place(package)
    ]
    pythons = [target.get("requires_python", "") for target in metadata.get("targets", ())]
    return Lock(file, tuple(pins), tuple(pythons) if all(pythons) else ())


def _pin(package: Table, metadata: Table, folder: Path) -> Pin:
    # Before format 4.3, the files were listed at the end.
    listed = metadata.get("files", {}).get(f"{package['name']} {package.get('version')}", ())
    place = re.sub(r"^(file:///)?\$\{PROJECT_ROOT\}/", "", _place(package))
    is_git = any(key in package for key in _VERSION_CONTROL)
    pin = package_pin(
        package, package.get("files", listed), folder, with_variables(place), is_git=is_git
    )
    return pin._replace(marker=package.get("marker", ""), takes_local=True)


def _place(package: Table) -> str:
    return next((package[key] for key in (*_VERSION_CONTROL, "path", "url") if key in package), "")
