"""Adds development dependencies to the files of each installer, keeping comments and layout."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit import TOMLDocument

from hatch_patches.model.patch import normalized
from hatch_patches.ship.init.tool import Dependency
from hatch_patches.targets.project import Project

_OWN_GROUP = "patches"


def add_for_uv(document: TOMLDocument, dependency: Dependency, root: Path) -> None:
    """`root` is the workspace's, whose sources every member inherits."""
    group, defaults = "dev", document.get("tool", {}).get("uv", {}).get("default-groups", "all")
    if defaults != "all" and group not in defaults:
        group = _OWN_GROUP
        defaults += [] if group in defaults else [group]
    is_inside = dependency.relative_to(root) is not None
    requirement = dependency.as_requirement(dependency.name if is_inside else None)
    _put(_table(document, "dependency-groups"), group, dependency.name, requirement)


def add_uv_source(document: TOMLDocument, dependency: Dependency, root: Path) -> None:
    if path := dependency.relative_to(root):
        _set(_table(document, "tool", "uv", "sources"), dependency.name, {"path": path})
    else:
        document.get("tool", {}).get("uv", {}).get("sources", {}).pop(dependency.name, None)


def describe_to_uv(document: TOMLDocument, name: str, version: str) -> None:
    """Spares `uv sync --locked` a look into the folder, which an image may not have yet."""
    entries = _table(document, "tool", "uv").setdefault("dependency-metadata", tomlkit.aot())
    if not any(entry.get("name") == name for entry in entries):
        entries.append({"name": name, "version": version})


def add_for_pdm(document: TOMLDocument, dependency: Dependency, root: Path) -> None:
    path = dependency.relative_to(root)
    place = path and f"{dependency.name} @ file:///${{PROJECT_ROOT}}/{path}"
    groups = _table(document, "dependency-groups")
    _put(groups, "dev", dependency.name, dependency.as_requirement(place))


def add_for_poetry(document: TOMLDocument, dependency: Dependency, root: Path) -> None:
    # Poetry takes the members of a group from [dependency-groups] alone, if it is there.
    group = _OWN_GROUP if "dev" in document.get("dependency-groups", {}) else "dev"
    keys = {"version": dependency.versions or "*"}
    if dependency.path:
        keys = {"path": dependency.relative_to(root) or str(dependency.path)}
    elif git := re.fullmatch(
        r"git\+(\w+://[^/]*[^@#]+)@?([^#]*)(?:#subdirectory=)?(.*)", dependency.url
    ):
        keys = dict(zip(("git", "rev", "subdirectory"), git.groups(), strict=True))
    elif dependency.url:
        keys = {"url": dependency.url}
    keys = {key: value for key, value in (*keys.items(), ("python", dependency.python)) if value}
    _set(_table(document, "tool", "poetry", "group", group, "dependencies"), dependency.name, keys)


def with_requirement(text: str, dependency: Dependency, root: Path) -> str:
    """The text of a requirements file, with a line for the dependency."""
    path = dependency.relative_to(root)
    line = dependency.as_requirement(path and f"./{path}")
    if any(old.partition(" #")[0].strip() == line for old in text.splitlines()):
        return text
    line += f"  # {dependency.name}" if path else ""  # So that it can be found again.
    if old := line_for(text, dependency.name):
        return text[: old.start()] + line + text[old.end() :]
    return with_line(text, line)


def with_line(text: str, line: str) -> str:
    return text + ("\n" if text and not text.endswith("\n") else "") + line + "\n"


def line_for(text: str, name: str) -> re.Match[str] | None:
    spelled = name.replace("-", "[-_.]")
    return re.search(rf"(?im)^{spelled}(?![\w.-]).*|^[^#\n].*# {name}$", text)


def lists(project: Project, name: str) -> bool:
    """Whether a plain install of the project, by its pyproject.toml, brings this distribution."""
    places = [("project", "dependencies"), ("tool", "poetry", "dependencies")]
    for group in ("dev", _OWN_GROUP):
        places += [("dependency-groups", group), ("tool", "poetry", "group", group, "dependencies")]
    found = (project.setting(*keys) for keys in places)
    return any(
        _is_about(each, name) for group in found if isinstance(group, list | dict) for each in group
    )


def _is_about(requirement: object, name: str) -> bool:
    match = re.match(r"\s*([\w.-]+)", requirement) if isinstance(requirement, str) else None
    return match is not None and normalized(match[1]) == name


def _put(groups: Any, group: str, name: str, requirement: str) -> None:
    requirements = groups.setdefault(group, tomlkit.array().multiline(True))
    places = [at for at, old in enumerate(requirements) if _is_about(old, name)]
    if not places:
        requirements.append(requirement)
    elif requirements[places[0]] != requirement:
        requirements[places[0]] = requirement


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
