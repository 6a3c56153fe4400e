"""Decides what `init` changes in a project, and brings its lock along."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from hatch_patches.engine.receipts import guard_files
from hatch_patches.in_target.guard.state import MARKER, PACKAGE
from hatch_patches.model.errors import PatchesError
from hatch_patches.patchfiles import has_patches
from hatch_patches.ship.init import edits
from hatch_patches.ship.init.staging import Staging
from hatch_patches.ship.init.tool import NAME, Dependency, tool_as_installed
from hatch_patches.targets.project import Project

_MARKER_NAME = "patches-guard"
_MARKER_PROJECT = f"""\
# From `patches init`. While this folder is here, the guard of hatch-patches keeps the project's
# environment as ../patches says. Installing it leads the guard here from any environment.
[project]
name = "{_MARKER_NAME}"
version = "0"

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.hatch.build.targets.wheel]
"""
_INSTALL = {"uv": "uv sync", "poetry": "poetry install", "pdm": "pdm install"}
INSTALLERS = (*_INSTALL, "pip")
_LOCK = {
    "uv": ["lock"],
    "poetry": ["update", "--lock", NAME, _MARKER_NAME],
    "pdm": ["update", "--no-sync", "--dev", "--group", "dev", NAME, _MARKER_NAME],
}
_DEV_FILES = ("requirements-dev.txt", "dev-requirements.txt", "requirements/dev.txt")
_ADDED = "added the tool to the development dependencies"


class SetUp(NamedTuple):
    installer: str
    changes: dict[Path, str]
    """For each file that has changed, a few words on how."""
    next_steps: list[str]
    """The commands that give this checkout its guard."""
    warnings: list[str]


def set_up(project: Project, tool: Dependency | None, installer: str | None) -> SetUp:
    """With no `tool`, the project's own entry for it stays, or else it is as installed."""
    project, staging = project.workspace, Staging()
    installer = installer or _installer_of(project)
    if installer != "pip" and not (project.root / "pyproject.toml").is_file():
        raise PatchesError("there is no pyproject.toml here", f"run `{installer} init` first")
    marker = Dependency(_MARKER_NAME, path=(project.root / MARKER).resolve())
    python = ">=3.10" if _allows_older_pythons(project) else ""
    _stage_marker(staging, project.root, with_guard=bool(python))

    if installer == "pip":
        file = _requirements_file(staging, project.root)
        is_listed = bool(edits.line_for(staging.read(file), NAME))
    else:
        is_listed = edits.lists(project, NAME)
    tools = [(tool or tool_as_installed())._replace(python=python)] if tool or not is_listed else []
    if installer == "pip":
        steps = _stage_for_pip(staging, project.root, file, [*tools, marker])
    elif installer == "uv":
        # uv's recipe for images mounts no folder of the project, and its .venv needs no marker.
        _stage_for_uv(
            staging,
            project,
            [*tools, *([marker._replace(python="<3.10")] if python else [])],
            python,
        )
        steps = [_INSTALL[installer]]
    else:
        add = edits.add_for_poetry if installer == "poetry" else edits.add_for_pdm
        with staging.toml(project.root / "pyproject.toml", _ADDED) as document:
            for dependency in (*tools, marker):
                add(document, dependency, project.root)
        steps = [_INSTALL[installer]]

    lock = project.root / f"{installer}.lock"
    with staging.written():
        if lock.is_file() and project.root / "pyproject.toml" in staging.changes:
            steps = [*_lock_again(staging, lock, installer), *steps]
    warnings = [
        f"every clone will need {each.path}; to share the tool, pass --tool a git URL"
        for each in tools
        if each.path and each.relative_to(project.root) is None
    ]
    return SetUp(installer, staging.changes, steps, warnings)


def _installer_of(project: Project) -> str:
    """By its lock; else by its settings; else uv, whose dependency groups pip reads too."""
    signs = [name for name in _INSTALL if (project.root / f"{name}.lock").is_file()]
    if len(signs) > 1:
        raise PatchesError(f"there are locks of {' and '.join(signs)}", "choose with --installer")
    signs += [name for name in _INSTALL if project.setting("tool", name) is not None]
    has_requirements = any((project.root / f).is_file() for f in ("requirements.txt", *_DEV_FILES))
    return signs[0] if signs else "pip" if has_requirements or not project.settings else "uv"


def _allows_older_pythons(project: Project) -> bool:
    """Whether it says that it runs on a Python that the tool does not."""
    if isinstance(versions := project.setting("project", "requires-python"), str):
        older = (f"3.{minor}.{micro}" for minor in (8, 9) for micro in (0, 99))
        try:
            return any(SpecifierSet(versions).filter(older))
        except InvalidSpecifier:
            raise PatchesError(f"`requires-python` cannot be {versions!r}", "correct it") from None
    poetry = str(project.setting("tool", "poetry", "dependencies", "python"))
    return poetry.lstrip("^~>= ").startswith(("*", "2.", *(f"3.{minor}" for minor in range(4, 10))))


def _stage_marker(staging: Staging, root: Path, *, with_guard: bool) -> None:
    content = 'exclude = ["pyproject.toml"]' if with_guard else "bypass-selection = true"
    how = "marks the project for the guard"
    staging.put(root / MARKER / "pyproject.toml", f"{_MARKER_PROJECT}{content}\n", how)
    for name, data in guard_files(f"{PACKAGE}_").items() if with_guard else ():
        how = "the guard for Python 3.8 and 3.9, where the tool cannot be installed"
        staging.put(root / MARKER / name, data.decode(), how)
    ignored = ["git", "check-ignore", "--quiet", f"{MARKER}/pyproject.toml"]
    if (
        shutil.which("git")
        and not subprocess.run(ignored, cwd=root, capture_output=True).returncode
    ):
        text = edits.with_line(staging.read(root / ".gitignore"), f"!/{MARKER}/")
        staging.put(root / ".gitignore", text, f"no longer ignores {MARKER}")


def _stage_for_uv(
    staging: Staging, project: Project, wanted: list[Dependency], python: str
) -> None:
    root = project.root
    with staging.toml(root / "pyproject.toml", _ADDED) as document:
        for dependency in wanted:
            edits.add_for_uv(document, dependency, root)
            edits.add_uv_source(document, dependency, root)
        if python:
            edits.describe_to_uv(document, _MARKER_NAME, "0")
    # In a member's folder, `uv sync` removes whatever that member does not ask for.
    for member in (member for member in project.members if member.root.name != MARKER):
        hook = member.setting("tool", "hatch", "build", "hooks", "patches")
        if hook is None and has_patches(str(member.patches_folder)):
            raise PatchesError(
                f"the guard would not see {member.patches_folder}: a workspace has one environment",
                f"move those patches into {project.patches_folder}",
            )
        names = [Dependency(NAME, python=python), Dependency(_MARKER_NAME, python="<3.10")]
        with staging.toml(member.root / "pyproject.toml", _ADDED) as document:
            for dependency in names if python else names[:1]:
                if not edits.lists(member, dependency.name):
                    edits.add_for_uv(document, dependency, root)


def _requirements_file(staging: Staging, root: Path) -> Path:
    """The file that developers install. One with hashes takes no folder, and an image's no tool."""
    dockerfiles = "".join(staging.read(file) for file in root.glob("*ockerfile*") if file.is_file())
    for name in (*_DEV_FILES, "requirements.txt"):
        file, source = root / name, (root / name).with_suffix(".in")
        is_for_images = name == "requirements.txt" and name in dockerfiles
        if file.is_file() and not is_for_images and "--hash" not in staging.read(file):
            return source if source.is_file() else file
    free = (root / name for name in (*_DEV_FILES, "requirements-patches.txt"))
    return next(file for file in free if "--hash" not in staging.read(file))


def _stage_for_pip(staging: Staging, root: Path, file: Path, wanted: list[Dependency]) -> list[str]:
    main, compiled = root / "requirements.txt", file.with_suffix(".txt")
    for target in dict.fromkeys([file, compiled]):  # Whatever compiles the first writes the same.
        text = staging.read(target)
        if not target.exists() and main.exists() and "--hash" not in staging.read(main):
            text = f"-r {main.name}\n"
        for dependency in wanted:
            text = edits.with_requirement(text, dependency, root)
        staging.put(target, text, "added the tool and the marker")
    return [f"pip install -r {compiled.relative_to(root)}"]


def _lock_again(staging: Staging, lock: Path, installer: str) -> list[str]:
    """Returns the command to run, if the installer is not here to run it."""
    command = [installer, *_LOCK[installer]]
    if not (program := shutil.which(os.environ.get(installer.upper(), installer))):
        return [shlex.join(command)]
    staging.read(lock)
    done = subprocess.run(
        [program, *command[1:]], cwd=lock.parent, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace").strip()
        message = f"`{shlex.join(command)}` failed, so nothing was changed:\n{said}"
        raise PatchesError(message, "settle that, or pass another --tool", exit_code=1)
    staging.changes[lock] = "locked the tool"
    return []
