"""Decides what `init` changes in a project, and brings its lock along."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from hatch_patches.engine.receipts import guard_files
from hatch_patches.in_target.guard.state import MARKER, PACKAGE
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.versions import is_above
from hatch_patches.patchfiles import has_patches
from hatch_patches.releases.documents import read_toml
from hatch_patches.releases.locks.declared import declared_pythons
from hatch_patches.releases.urls import public
from hatch_patches.ship.init import pyproject, requirements
from hatch_patches.ship.init.staging import Staging, with_line
from hatch_patches.ship.init.tool import MARKER_NAME, NAME, Dependency, tool_as_installed
from hatch_patches.targets.project import Project

_MARKER_PROJECT = f"""\
# From `patches init`. While this folder is here, the guard of hatch-patches keeps the project's
# environment as ../patches says. Installing it leads the guard here from any environment.
[project]
name = "{MARKER_NAME}"
version = "0"

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.hatch.build.targets.wheel]
"""
_OLDEST_PYTHON = "3.10"
_INSTALL = {"uv": "uv sync", "poetry": "poetry install", "pdm": "pdm install"}
INSTALLERS = (*_INSTALL, "pip")
_LOCK = {
    "uv": ["lock"],
    "poetry": ["update", "--lock", NAME, MARKER_NAME],
    "pdm": ["lock", "--update-reuse", "--group=dev"],
}
_ADD = {
    "uv": pyproject.add_for_uv,
    "poetry": pyproject.add_for_poetry,
    "pdm": pyproject.add_for_pdm,
}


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
    installer, root = installer or _installer_of(project), project.root
    _refuse_what_cannot_work(project, installer)
    has_old_pythons = is_above(declared_pythons(project), _OLDEST_PYTHON)
    _stage_marker(staging, root, with_guard=has_old_pythons)

    file = requirements.file_for_developers(staging, root)
    is_pip = installer == "pip"
    is_listed = (
        requirements.lists(staging, file, NAME) if is_pip else pyproject.lists(project, NAME)
    )
    tools = [tool or tool_as_installed()] if tool or not is_listed else []
    wanted = [
        each._replace(python=f">={_OLDEST_PYTHON}" if has_old_pythons else "") for each in tools
    ]
    marker = Dependency(MARKER_NAME, path=(root / MARKER).resolve())
    # uv's recipe for images mounts no folder, and the guard finds a project from its .venv.
    if installer != "uv" or _is_out_of_sight(project):
        wanted.append(marker)
    elif has_old_pythons and not pyproject.lists(project, MARKER_NAME):
        wanted.append(marker._replace(python=f"<{_OLDEST_PYTHON}"))
    if is_pip:
        requirements.add(staging, project, file, wanted)
    else:
        _ADD[installer](staging, project, wanted)

    steps = [_INSTALL.get(installer, f"pip install -r {file.relative_to(root)}")]
    with staging.written():
        is_due = any(changed.name == "pyproject.toml" for changed in staging.changes)
        if is_due and (lock := root / f"{installer}.lock").is_file():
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
    has_requirements = any((project.root / name).is_file() for name in requirements.FILES)
    if has_requirements or project.settings.keys().isdisjoint(["project", "dependency-groups"]):
        signs.append("pip")
    return signs[0] if signs else "uv"


def _refuse_what_cannot_work(project: Project, installer: str) -> None:
    if installer != "pip" and not (project.root / "pyproject.toml").is_file():
        raise PatchesError("there is no pyproject.toml here", f"run `{installer} init` first")
    for member in project.members:
        has_hook = member.setting("tool", "hatch", "build", "hooks", "patches") is not None
        if not has_hook and has_patches(str(member.patches_folder)):
            raise PatchesError(
                f"the guard would not see {member.patches_folder}: a workspace has one environment",
                f"move those patches into {project.patches_folder}",
            )


def _is_out_of_sight(project: Project) -> bool:
    """Whether uv neither installs the project nor keeps the environment in its folder."""
    environment = (project.root / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv")).absolute()
    is_beside = os.path.normpath(environment.parent) == os.path.abspath(project.root)
    return not (is_beside or project.setting("build-system"))


def _stage_marker(staging: Staging, root: Path, *, with_guard: bool) -> None:
    content = f'include = ["{PACKAGE}*"]' if with_guard else "bypass-selection = true"
    how = "marks the project for the guard"
    staging.put(root / MARKER / "pyproject.toml", f"{_MARKER_PROJECT}{content}\n", how)
    for name, data in guard_files(f"{PACKAGE}_").items() if with_guard else ():
        staging.put(root / MARKER / name, data.decode(), "the guard for Python 3.8 and 3.9")
    ignored = ["git", "check-ignore", "--quiet", f"{MARKER}/pyproject.toml"]
    if shutil.which("git") and subprocess.call(ignored, cwd=root, stderr=subprocess.DEVNULL) == 0:
        text = with_line(staging.read(root / ".gitignore"), f"!/{MARKER}/")
        staging.put(root / ".gitignore", text, f"no longer ignores {MARKER}")


def _lock_again(staging: Staging, lock: Path, installer: str) -> list[str]:
    """Returns the command to run, if the installer is not here to run it."""
    command = [installer, *_LOCK[installer]]
    if installer == "pdm":  # It would forget the groups that are not named.
        groups = read_toml(lock).get("metadata", {}).get("groups", ())
        command += [f"--group={name}" for name in groups]
    if not (program := shutil.which(os.environ.get(installer.upper(), installer))):
        return [shlex.join(command)]
    staging.read(lock)  # So that it is put back if the installer fails.
    done = subprocess.run(
        [program, *command[1:]], cwd=lock.parent, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        said = public((done.stdout + done.stderr).decode(errors="replace").strip())
        message = f"`{shlex.join(command)}` failed, so nothing was changed:\n{said}"
        raise PatchesError(message, "settle that, or pass another --tool", exit_code=1)
    staging.changes[lock] = "locked the tool"
    return []
