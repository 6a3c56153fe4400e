"""Adds development dependencies to pyproject.toml, in each installer's form."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit import TOMLDocument

from hatch_patches.in_target.guard.state import MARKER
from hatch_patches.model.patch import normalized
from hatch_patches.ship.init.staging import Staging
from hatch_patches.ship.init.tool import MARKER_NAME, NAME, Dependency
from hatch_patches.targets.project import Project

_OWN_GROUP = "patches"
"""For a project whose `dev` group the installer would pass over."""
_GROUPS = ("dev", _OWN_GROUP)
_ADDED = "added the tool to the development dependencies"
_GIT_URL = re.compile(r"git\+(\w+://[^/]*[^@#]+)@?([^#]*)(?:#subdirectory=)?(.*)")


def lists(project: Project, name: str) -> bool:
    """Whether a plain install of the project brings this distribution."""
    places: list[tuple[str, ...]] = [
        ("project", "dependencies"),
        ("tool", "poetry", "dependencies"),
    ]
    for group in _GROUPS:
        places += [("dependency-groups", group), ("tool", "poetry", "group", group, "dependencies")]
    found = (project.setting(*keys) for keys in places)
    return any(_name(each) == name for one in found if isinstance(one, list | dict) for each in one)


def add_for_uv(staging: Staging, project: Project, wanted: Sequence[Dependency]) -> None:
    with staging.toml(project.root / "pyproject.toml", _ADDED) as document:
        for dependency in wanted:
            path = dependency.relative_to(project.root)
            _put(document, _uv_group(document), dependency.as_requirement(path and dependency.name))
            if path:
                _set(_table(document, "tool", "uv", "sources"), dependency.name, {"path": path})
            else:
                document.get("tool", {}).get("uv", {}).get("sources", {}).pop(dependency.name, None)
            if dependency.name == MARKER_NAME:
                _describe_marker(document)
        groups = document.get("dependency-groups", {})
        listed = [item for group in _GROUPS for item in groups.get(group, ())]
    # In a member's folder, `uv sync` removes whatever that member does not ask for.
    for member in (member for member in project.members if member.root.name != MARKER):
        with staging.toml(member.root / "pyproject.toml", _ADDED) as document:
            for requirement in (item for item in listed if _name(item) in (NAME, MARKER_NAME)):
                _put(document, _uv_group(document), str(requirement))


def _uv_group(document: TOMLDocument) -> str:
    defaults = document.get("tool", {}).get("uv", {}).get("default-groups", "all")
    if defaults == "all" or "dev" in defaults:
        return "dev"
    if _OWN_GROUP not in defaults:
        defaults.append(_OWN_GROUP)
    return _OWN_GROUP


def _describe_marker(document: TOMLDocument) -> None:
    """Spares `uv sync --locked` a look into the folder, which an image may not have yet."""
    entries = _table(document, "tool", "uv").setdefault("dependency-metadata", tomlkit.aot())
    if not any(entry.get("name") == MARKER_NAME for entry in entries):
        entries.append({"name": MARKER_NAME, "version": "0"})


def add_for_pdm(staging: Staging, project: Project, wanted: Sequence[Dependency]) -> None:
    with staging.toml(project.root / "pyproject.toml", _ADDED) as document:
        for dependency in wanted:
            path = dependency.relative_to(project.root)
            place = path and f"{dependency.name} @ file:///${{PROJECT_ROOT}}/{path}"
            _put(document, "dev", dependency.as_requirement(place))


def add_for_poetry(staging: Staging, project: Project, wanted: Sequence[Dependency]) -> None:
    # Poetry takes the members of a group from [dependency-groups] alone, if it is there.
    group = "dev" if project.setting("dependency-groups", "dev") is None else _OWN_GROUP
    with staging.toml(project.root / "pyproject.toml", _ADDED) as document:
        table = _table(document, "tool", "poetry", "group", group, "dependencies")
        for dependency in wanted:
            keys = {"version": dependency.versions or "*"}
            if dependency.path:
                keys = {"path": dependency.relative_to(project.root) or str(dependency.path)}
            elif git := _GIT_URL.fullmatch(dependency.url):
                keys = dict(zip(("git", "rev", "subdirectory"), git.groups(), strict=True))
            elif dependency.url:
                keys = {"url": dependency.url}
            keys["python"] = dependency.python
            _set(table, dependency.name, {key: value for key, value in keys.items() if value})


def _name(requirement: object) -> str | None:
    match = re.match(r"\s*([\w.-]+)", requirement) if isinstance(requirement, str) else None
    return normalized(match[1]) if match else None


def _put(document: TOMLDocument, group: str, requirement: str) -> None:
    items = _table(document, "dependency-groups").setdefault(group, tomlkit.array().multiline(True))
    places = [at for at, old in enumerate(items) if _name(old) == _name(requirement)]
    if not places:
        items.append(requirement)
    elif items[places[0]] != requirement:
        items[places[0]] = requirement


def _set(table: Any, name: str, keys: dict[str, str]) -> None:
    if table.get(name) != keys:
        table[name] = tomlkit.value("{ " + tomlkit.dumps(keys).strip().replace("\n", ", ") + " }")


def _table(document: TOMLDocument, *keys: str) -> Any:
    table: Any = document
    for key in keys:
        if key not in table:
            table[key] = {}
        table = table[key]
    return table
