"""Reads `uv.lock`, where the markers that lead to a package are on the edges of a graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from hatch_patches.releases.documents import Table
from hatch_patches.releases.locks.entries import any_of, package_pin
from hatch_patches.releases.pins import Lock, Node, Pin
from hatch_patches.releases.settings.model import locked_index
from hatch_patches.releases.urls import as_url, local_path

_DIRECT = ("git", "url", "path", "directory", "editable", "virtual")


def read_uv(file: Path, document: Table) -> Lock:
    entries = [(_pin(package, file.parent), package) for package in document.get("package", ())]
    return Lock(
        file,
        tuple(pin for pin, _ in entries),
        tuple(filter(None, [document.get("requires-python")])),
        tuple(document.get("supported-markers", ())),
        edges=_edges(entries, document.get("manifest", {})),
    )


def _pin(package: Table, folder: Path) -> Pin:
    source = package.get("source", {})
    files = [*package.get("wheels", ()), package.get("sdist", {})]
    if "registry" in source:
        url = as_url(source["registry"], folder)
        pin = package_pin(package, files, local_path(url) or folder)
        pin = pin._replace(indexes=locked_index(url))
    else:
        place = next((source[key] for key in _DIRECT if key in source), "")
        pin = package_pin(package, files, folder, place, is_git="git" in source)
    return pin._replace(marker=any_of(package.get("resolution-markers", ())))


def _edges(
    entries: Sequence[tuple[Pin, Table]], manifest: Table
) -> dict[Node | None, list[tuple[Node, str]]]:
    by_name: dict[str, list[tuple[Pin, Table]]] = {}
    for pin, package in entries:
        by_name.setdefault(package["name"], []).append((pin, package))

    def leading_to(dependency: Table) -> Iterator[tuple[Node, str]]:
        """An edge names a version and a source only where the name alone would not tell."""
        for pin, package in by_name.get(dependency["name"], ()):
            if all(
                dependency[key] == package.get(key) for key in {"version", "source"} & {*dependency}
            ):
                for extra in ("", *dependency.get("extra", dependency.get("extras", ()))):
                    yield (pin, extra), dependency.get("marker", "")

    edges: dict[Node | None, list[tuple[Node, str]]] = {}
    for pin, package in entries:
        for part, dependencies in _parts(package):
            found = (edge for dependency in dependencies for edge in leading_to(dependency))
            edges.setdefault((pin, part), []).extend(found)

    # Any extra or group of the workspace's own packages may be chosen.
    needed = {pin for found in edges.values() for (pin, _), _ in found}
    roots = [
        ((pin, part), "")
        for pin, package in entries
        if pin not in needed or pin.location == "." or pin.name in manifest.get("members", ())
        for part, _ in _parts(package)
    ]
    # A script, or a workspace whose root is no package, keeps its requirements in the manifest.
    for group in (
        manifest.get("requirements", ()),
        *manifest.get("dependency-groups", {}).values(),
    ):
        roots += (edge for dependency in group for edge in leading_to(dependency))
    return {**edges, None: roots}


def _parts(package: Table) -> Iterator[tuple[str, Sequence[Table]]]:
    yield "", package.get("dependencies", ())
    yield from package.get("optional-dependencies", {}).items()
    for group, dependencies in package.get("dev-dependencies", {}).items():
        yield f"group {group}", dependencies
