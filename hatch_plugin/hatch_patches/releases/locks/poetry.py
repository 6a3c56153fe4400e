"""Reads `poetry.lock`."""

from __future__ import annotations

import re
from pathlib import Path

from packaging.version import Version

from hatch_patches.releases.documents import Table
from hatch_patches.releases.locks.entries import any_of, package_pin
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.releases.settings.model import IndexSettings, locked_index
from hatch_patches.releases.urls import as_url


def read_poetry(file: Path, document: Table) -> Lock:
    metadata = document.get("metadata", {})
    pins = (_pin(package, metadata, file.parent) for package in document.get("package", ()))
    pythons = specifiers_of(metadata.get("python-versions", "*"))
    # It names the index of every package but a public one, so the rest need no guarding.
    return Lock(file, tuple(pins), pythons, settings=IndexSettings(shares_names=True))


def _pin(package: Table, metadata: Table, folder: Path) -> Pin:
    source = package.get("source", {})
    # Before format 2, the files were listed at the end.
    files = package.get("files") or metadata.get("files", {}).get(package["name"], ())
    if source.get("type") in ("git", "directory", "file", "url"):
        pin = package_pin(package, files, folder, source["url"], is_git=source["type"] == "git")
    else:
        pin = package_pin(package, files, folder)
        if "url" in source:
            pin = pin._replace(indexes=locked_index(as_url(source["url"], folder)))
    marker = package.get("markers", "")
    if isinstance(marker, dict):  # By group. A group that is not named has no condition.
        marker = any_of(marker.values()) if {*package.get("groups", ())} <= {*marker} else ""
    return pin._replace(marker=marker)


def specifiers_of(constraint: str) -> tuple[str, ...]:
    """A constraint in Poetry's syntax, such as `~3.8 || ^3.10`, as specifiers; none for any."""
    specifiers = tuple(_specifier(text) for text in constraint.split("|") if text.strip())
    return specifiers if all(specifiers) else ()


def _specifier(constraint: str) -> str:
    clauses = []
    for operator, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*]*)", constraint):
        if operator in ("^", "~"):
            kept = Version(version).release[: 1 if operator == "^" else 2]
            clauses += [f">={version}", f"=={'.'.join(map(str, kept))}.*"]
        elif operator in ("", "=", "==") and re.fullmatch(r"\d+\.\d+", version):
            clauses.append(f"=={version}.*")
        else:
            clauses.append(f"{'==' if operator in ('', '=') else operator}{version}")
    return ",".join(clauses)
