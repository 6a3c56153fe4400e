"""Adds development dependencies to the requirements file of a project that uses pip."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from hatch_patches.ship.init.staging import Staging, with_line
from hatch_patches.ship.init.tool import Dependency
from hatch_patches.targets.project import Project

_MAIN = "requirements.txt"
_FOR_DEVELOPERS = ("requirements-dev.txt", "dev-requirements.txt", "requirements/dev.txt")
FILES = (*_FOR_DEVELOPERS, _MAIN)


def file_for_developers(staging: Staging, root: Path) -> Path:
    """It may be new: a file with hashes takes no folder, and one for an image needs no tool."""
    dockerfiles = "".join(staging.read(file) for file in root.glob("*ockerfile*") if file.is_file())
    names = (*(_FOR_DEVELOPERS if _MAIN in dockerfiles else FILES), "requirements-patches.txt")
    usable = [root / name for name in names if "--hash" not in staging.read(root / name)]
    return next(filter(Path.is_file, usable), usable[0])


def lists(staging: Staging, file: Path, name: str) -> bool:
    return _line_for(staging.read(file), name) is not None


def add(staging: Staging, project: Project, file: Path, wanted: Sequence[Dependency]) -> None:
    """Also to the `.in` file that it is compiled from, if there is one."""
    for target in (file, *filter(Path.is_file, [file.with_suffix(".in")])):
        text = staging.read(target) if target.exists() else _first_line(staging, project)
        for dependency in wanted:
            text = _with_requirement(text, dependency, project.root)
        staging.put(target, text, "added the tool and the marker")


def _first_line(staging: Staging, project: Project) -> str:
    """What makes a new file install the project too, where pip allows that."""
    if (main := project.root / _MAIN).exists():
        return "" if "--hash" in staging.read(main) else f"-r {_MAIN}\n"
    return "-e .\n" if project.setting("project") or (project.root / "setup.py").exists() else ""


def _with_requirement(text: str, dependency: Dependency, root: Path) -> str:
    path = dependency.relative_to(root)
    line = dependency.as_requirement(path and f"./{path}")
    if any(old.partition(" #")[0].strip() == line for old in text.splitlines()):
        return text
    line += f"  # {dependency.name}" if path else ""  # So that it can be found again.
    if old := _line_for(text, dependency.name):
        return text[: old.start()] + line + text[old.end() :]
    return with_line(text, line)


def _line_for(text: str, name: str) -> re.Match[str] | None:
    spelled = name.replace("-", "[-_.]")
    return re.search(rf"(?im)^{spelled}(?![\w.-]).*|^[^#\n].*# {name}$", text)
