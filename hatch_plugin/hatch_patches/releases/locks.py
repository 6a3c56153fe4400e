"""Reads `uv.lock`, `pylock.toml`, `poetry.lock` and pinned requirements files."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hatch_patches.model.patch import normalized
from hatch_patches.releases.lock_text import bad_lock, direct_pin, read_text
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.releases.pip_settings import Sources
from hatch_patches.releases.requirements import read_requirements

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Table = Mapping[str, Any]


def read_lock(file: Path) -> Lock:
    """The format is told from the content, so the file may have any name. Raises PatchesError."""
    text = read_text(file)
    is_toml = re.search(r"""(?m)^(\[\[packages?\]\]|(lock-)?version *= *[\d"'])""", text)
    if not is_toml and file.suffix != ".toml" and file.name not in ("uv.lock", "poetry.lock"):
        if text.lstrip().startswith("{"):
            raise bad_lock(file, "is JSON, which none of the known formats is", _FORMATS)
        lock = read_requirements(file)
    else:
        lock = _read_toml(file, text)
    if not lock.pins:
        raise bad_lock(file, "pins no package", _FORMATS)
    return lock._replace(pins=tuple(dict.fromkeys(lock.pins)))


_FORMATS = "name a uv.lock, pylock.toml, poetry.lock or pinned requirements file"


def _read_toml(file: Path, text: str) -> Lock:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise bad_lock(file, f"is not valid TOML: {error}") from None
    try:
        if "lock-version" in document or "packages" in document:
            lock = _pylock(file, document)
        elif "version" in document:
            lock = _uv(file, document)
        elif "metadata" in document or "package" in document:
            lock = _poetry(file, document)
        else:
            raise bad_lock(file, "is not a lock file", _FORMATS)
        for specifier in lock.requires_python:
            SpecifierSet(specifier)
        for marker in filter(None, {*lock.environments, *(pin.marker for pin in lock.pins)}):
            Marker(marker)
    except KeyError as error:
        raise bad_lock(file, f"has an entry without {error}") from None
    except (TypeError, AttributeError, ValueError) as error:
        raise bad_lock(file, f"has a value that its format does not allow: {error}") from None
    return lock


def _uv(file: Path, document: Table) -> Lock:
    _require_major(file, document["version"], 1)
    pins = []
    for package in document.get("package", ()):
        source = package.get("source", {})
        places = [source[key] for key in ("git", "url", "path") if key in source]
        places += [source[key] for key in ("directory", "editable", "virtual") if key in source]
        if places:
            pin = direct_pin(package["name"], places[0], file.parent, is_git="git" in source)
            pin = pin._replace(version=_version(package, pin.version))
        else:
            pin = _released(package, source.get("registry"), file)
        files = [*package.get("wheels", ()), package.get("sdist", {})]
        marker = _any_of(package.get("resolution-markers", ()))
        pins.append(pin._replace(marker=marker, hashes=_hashes(files)))
    pythons = tuple(filter(None, [document.get("requires-python")]))
    return Lock(file, tuple(pins), pythons, tuple(document.get("supported-markers", ())))


def _pylock(file: Path, document: Table) -> Lock:
    _require_major(file, document.get("lock-version", 1), 1)
    pins = []
    for package in document.get("packages", ()):
        files = [*package.get("wheels", ()), package.get("sdist", {}), package.get("archive", {})]
        source = package.get("vcs") or package.get("directory") or package.get("archive")
        wheels = package.get("wheels", ())
        if not source and len(wheels) == 1 and ("path" in wheels[0] or "version" not in package):
            source = wheels[0]
        if source:
            place = source.get("path") or source["url"]
            pin = direct_pin(package["name"], place, file.parent, is_git="vcs" in package)
            pin = pin._replace(version=_version(package, pin.version))
        else:
            pin = _released(package, package.get("index"), file)
            places = (wheel.get("url") or str(file.parent / wheel["path"]) for wheel in wheels)
            if not pin.sources.indexes:
                pin = pin._replace(sources=Sources(find_links=tuple(places)))
        hashes = frozenset(filter(None, (entry.get("hashes", {}).get("sha256") for entry in files)))
        pins.append(pin._replace(marker=package.get("marker", ""), hashes=hashes))
    pythons = tuple(filter(None, [document.get("requires-python")]))
    return Lock(file, tuple(pins), pythons, tuple(document.get("environments", ())))


def _poetry(file: Path, document: Table) -> Lock:
    pins = []
    for package in document.get("package", ()):
        source = package.get("source", {})
        if source.get("type") in ("git", "directory", "file", "url"):
            is_git = source["type"] == "git"
            pin = direct_pin(package["name"], source["url"], file.parent, is_git=is_git)
            pin = pin._replace(version=_version(package, pin.version))
        else:
            pin = _released(package, source.get("url"), file)
        marker = package.get("markers", "")
        if isinstance(marker, dict):  # By group. A group that is not named has no condition.
            marker = _any_of(marker.values()) if {*package.get("groups", ())} <= {*marker} else ""
        pins.append(pin._replace(marker=marker, hashes=_hashes(package.get("files", ()))))
    alternatives = document.get("metadata", {}).get("python-versions", "*").split("|")
    pythons = [_poetry_specifier(text) for text in alternatives if text.strip()]
    return Lock(file, tuple(pins), tuple(pythons) if all(pythons) else ())


def _poetry_specifier(constraint: str) -> str:
    """A constraint in Poetry's own syntax, such as `^3.9`, as a specifier."""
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


def _released(package: Table, index: str | None, file: Path) -> Pin:
    urls = tuple(wheel["url"] for wheel in package.get("wheels", ()) if "url" in wheel)
    pin = Pin(normalized(package["name"]), str(Version(package["version"])), urls=urls)
    if index is None:
        return pin
    if "://" in index:
        return pin._replace(sources=Sources(indexes=(index,)))
    folder = str((file.parent / index).absolute())  # Flat, or laid out as an index.
    return pin._replace(sources=Sources(find_links=(folder, f"{folder}/{pin.name}")))


def _version(package: Table, otherwise: str) -> str:
    return str(Version(package["version"])) if "version" in package else otherwise


def _hashes(files: Iterable[Table]) -> frozenset[str]:
    digests = (file.get("hash", "") for file in files)
    return frozenset(text.removeprefix("sha256:") for text in digests if text.startswith("sha256:"))


def _any_of(markers: Iterable[str]) -> str:
    return " or ".join(f"({marker})" for marker in markers)


def _require_major(file: Path, version: object, known: int) -> None:
    if str(version).partition(".")[0] != str(known):
        hint = "upgrade hatch-patches, or export the lock as a requirements file"
        raise bad_lock(file, f"has format version {version}, and only {known} is known", hint)
