"""What a project declares outside its lock: its Pythons, packages from no index, and indexes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet

from hatch_patches.model.patch import normalized
from hatch_patches.releases.documents import Table, expecting_its_format, read_toml
from hatch_patches.releases.locks.poetry import specifiers_of
from hatch_patches.releases.locks.requirements import line_pin, read_requirements
from hatch_patches.releases.pins import Lock, Pin, direct_pin
from hatch_patches.releases.settings.model import Index, IndexSettings
from hatch_patches.releases.urls import as_url, with_variables
from hatch_patches.targets.project import Project

_REQUIREMENTS = (
    "*requirements*.txt",
    "*requirements*.in",
    "requirements/*.txt",
    "requirements/*.in",
)
_PLACES = ("git", "hg", "svn", "bzr", "path", "file", "url")
_LISTS = (
    ("project", "dependencies"),
    ("project", "optional-dependencies"),
    ("dependency-groups",),
    ("tool", "pdm", "dev-dependencies"),
    ("tool", "uv", "dev-dependencies"),
    ("tool", "uv", "override-dependencies"),
)


def declared(project: Project) -> Lock:
    """Its pins are those that come from git, a path or a URL. Raises PatchesError."""
    root = project.workspace.root
    with expecting_its_format(root / "Pipfile"):
        pipfile = read_toml(root / "Pipfile")
        groups = [
            pipfile[key] for key in pipfile.keys() - {"source", "requires", "scripts", "pipenv"}
        ]
        pins = [pin for group in groups for pin in _in_table(group, root)]
        settings = _pipenv_settings(pipfile, groups, root)
    for one in dict.fromkeys([project, project.workspace]):
        with expecting_its_format(one.root / "pyproject.toml"):
            pins += _in_pyproject(one)
    for file in (file for pattern in _REQUIREMENTS for file in sorted(root.glob(pattern))):
        listed = read_requirements(file)
        pins += (pin for pin in listed.pins if pin.origin not in ("index", "unpinned"))
        settings = settings.then(listed.settings)
    return Lock(root, tuple(pins), settings=settings)


def declared_pythons(project: Project) -> tuple[str, ...]:
    """Specifiers, of which one must hold; none if it does not say. Raises PatchesError."""
    with expecting_its_format(f"`requires-python` of {project.root / 'pyproject.toml'}"):
        if versions := project.setting("project", "requires-python"):
            return (str(SpecifierSet(versions)),)
        if versions := project.setting("tool", "poetry", "dependencies", "python"):
            return specifiers_of(versions) or ("*",)
    return ()


def _in_pyproject(project: Project) -> Iterator[Pin]:
    poetry = project.setting("tool", "poetry") or {}
    tables = [
        group.get("dependencies", {}) for group in (poetry, *poetry.get("group", {}).values())
    ]
    tables += [poetry.get("dev-dependencies", {}), project.setting("tool", "uv", "sources") or {}]
    for table in tables:
        yield from _in_table(table, project.root)
    for keys in _LISTS:
        given = project.setting(*keys) or []
        for lines in given.values() if isinstance(given, dict) else [given]:
            for line in (
                line for line in lines if isinstance(line, str) and re.search("[@/]", line)
            ):
                # PDM and Hatch have their own words for the project's folder.
                text = re.sub(r"(file:///)?\$\{PROJECT_ROOT\}|\{root:uri\}", ".", line)
                yield line_pin(text.removeprefix("-e "), project.root)


def _in_table(packages: Table, folder: Path) -> Iterator[Pin]:
    """uv, Poetry and Pipenv all write `name = { git = "..." }`."""
    for name, given in packages.items():
        for source in given if isinstance(given, list) else [given]:
            if not isinstance(source, dict):
                continue
            if source.get("workspace"):
                yield Pin(normalized(name), "", "path", "the workspace")
            elif key := next((key for key in _PLACES if key in source), None):
                yield direct_pin(name, source[key], folder, is_git=key == "git")


def _pipenv_settings(pipfile: Table, groups: list[Table], root: Path) -> IndexSettings:
    """A package comes from the source that it names, else from the first."""
    tied = [
        (normalized(name), given.get("index"))
        for group in groups
        for name, given in group.items()
        if isinstance(given, dict)
    ]
    indexes = tuple(
        Index(
            as_url(with_variables(source["url"]), root),
            claims=tuple(name for name, index in tied if index and index == source.get("name")),
            excludes=("*",) if position else (),
        )
        for position, source in enumerate(pipfile.get("source", ()))
    )
    return IndexSettings(indexes, is_complete=bool(indexes))
