"""Finds the project that a folder is in: its patches, its environment and its lock."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hatch_patches.model.errors import PatchesError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PATCHES_FOLDER = "patches"
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements.txt", *_LOCKS)

_parsed = cache(tomllib.loads)


class Project(NamedTuple):
    root: Path
    """Relative to the working folder, as every path here is: `.`, `..` and so on."""

    @property
    def settings(self) -> dict[str, Any]:
        """The content of pyproject.toml; empty if there is none."""
        file = self.root / "pyproject.toml"
        try:
            return _parsed(file.read_text("utf-8-sig")) if file.is_file() else {}
        except ValueError as error:
            raise PatchesError(f"{file} is not valid TOML: {error}", "correct it") from None

    def setting(self, *keys: str) -> Any:
        """The value under these keys of pyproject.toml, or None."""
        value: Any = self.settings
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @property
    def patches(self) -> list[Path]:
        """The folders and files that the build hook lists, or else `patches`. None need exist."""
        listed = self.setting("tool", "hatch", "build", "hooks", "patches", "patches")
        names = listed if isinstance(listed, list) else [listed]
        places = [self.root / name.replace("\\", "/") for name in names if isinstance(name, str)]
        return places or [self.root / PATCHES_FOLDER]

    @property
    def patches_folder(self) -> Path:
        """Where a new patch goes."""
        folders = (place for place in self.patches if place.suffix != ".toml")
        return next(folders, self.root / PATCHES_FOLDER)

    @property
    def workspace(self) -> Project:
        """The project that has this one's lock and environment: itself, or its uv workspace."""
        for folder in () if _has_lock_or_venv(self.root) else _upwards(self.root):
            if self.root.resolve() in (member.root.resolve() for member in Project(folder).members):
                return Project(folder)
        return self

    @property
    def members(self) -> list[Project]:
        """The other projects of the uv workspace whose root this is."""

        def matching(key: str) -> set[Path]:
            patterns = self.setting("tool", "uv", "workspace", key) or ()
            files = (self.root.glob(f"{pattern}/pyproject.toml") for pattern in patterns)
            return {file.parent for found in files for file in found}

        return list(map(Project, sorted(matching("members") - matching("exclude") - {self.root})))

    @property
    def venv(self) -> Path | None:
        """Its virtual environment, if that has a Python that runs here."""
        folder = self.workspace.root / (os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv")
        return folder if os.access(folder / "bin" / "python", os.X_OK) else None

    @property
    def lock(self) -> Path | None:
        """Its lock file, or else its requirements.txt."""
        root = self.workspace.root
        files = (root / name for name in (*_LOCKS, "requirements.txt"))
        return next(filter(os.path.isfile, files), None)


def find_project(start: Path = Path()) -> Project:
    """The nearest project that has patches, a lock or an environment; else the nearest at all.

    `start` is the project if it has patches, or if nothing above it in its repository is one.
    """
    if _has_patches(start):
        return Project(start)
    projects = [
        folder
        for folder in _upwards(start)
        if any(os.path.isfile(folder / name) for name in _PROJECT_FILES)
    ]
    whole = (folder for folder in projects if _has_patches(folder) or _has_lock_or_venv(folder))
    return Project(next(whole, projects[0] if projects else start))


def _upwards(folder: Path) -> Iterator[Path]:
    """The folder and those above it, as far as the top of its repository."""
    for _ in Path(os.path.abspath(folder)).parts:
        yield folder
        if os.path.lexists(folder / ".git"):
            return
        folder = Path(os.path.normpath(folder / os.pardir))


def _has_patches(folder: Path) -> bool:
    """npm's `patches` folder, or a Python package of that name, holds no TOML."""
    walk = os.walk(folder / PATCHES_FOLDER, followlinks=True)
    return any(".toml" in name.lower() for _, _, names in walk for name in names)


def _has_lock_or_venv(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in (*_LOCKS, ".venv"))
