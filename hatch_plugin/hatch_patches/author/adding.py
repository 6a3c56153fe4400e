"""A new patch from a diff, or from what was edited in place."""

from __future__ import annotations

import shlex
from pathlib import Path

from hatch_patches.author.backport import backport
from hatch_patches.author.capture import capture
from hatch_patches.author.neighbours import NewPatch, find_neighbours
from hatch_patches.author.reading import Diff
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.stacking import Stacked
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.releases import cache
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.finder import Releases
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.project import find_project


def add_diff(
    blank: Draft, diff: Diff, installed: Installed, environment: Environment, folder: Path
) -> NewPatch:
    """The patch that a diff makes, to go into `folder`. Raises PatchesError."""
    if diff.link:
        blank = blank._replace(keys={"upstream": diff.link, **blank.keys})
    release = Stacked(installed, installed)
    neighbours = find_neighbours(blank, release, _applied(installed), folder, environment)
    return backport(blank, release, diff, neighbours)


def add_edits(
    blank: Draft, installed: Installed, environment: Environment, folder: Path
) -> tuple[NewPatch, list[str]]:
    """The patch for what was edited in place, and commands to undo that. Raises PatchesError."""
    if installed.distribution.editable:
        name = installed.name
        hint = f'in its checkout, run `git diff | patches add {name} - --reason "..."` '
        hint += "with the --python of an environment that has the release"
        raise PatchesError(f"{name} is an editable install", hint, exit_code=1, code="editable")
    releases = Releases(environment)
    try:
        with releases.open_published(installed) as files:
            wheel = Stacked(files, installed)
            neighbours = find_neighbours(blank, wheel, _applied(installed), folder, environment)
            new = capture(blank._replace(files=files), wheel, installed, neighbours)
            added = [path for path in new.result.files if files.original(path) is None]
        file = releases.fetch(releases.pin(installed.name, installed.version))
    except Unavailable as error:
        message = f"the edits cannot be found without the published release: {error.message}"
        hint = error.hint or "pass the edits as a diff, or use `patches edit` on a fresh install"
        raise PatchesError(message, hint, exit_code=1, code=error.code) from None
    # No installer removes an added file.
    removals = [["rm", *(str(installed.distribution.locate(p)) for p in added)]] if added else []
    return new, list(map(shlex.join, [*removals, *_reinstalling(installed, environment, file)]))


def _applied(installed: Installed) -> list[Patch]:
    return [entry.patch for entry in installed.ledger.applied.values()]


def _reinstalling(installed: Installed, environment: Environment, file: Path) -> list[list[str]]:
    """Through the project's lock, or from the release's `file`: an index may have a namesake."""
    distribution, name = installed.distribution, installed.name
    python, project = str(installed.interpreter.executable), find_project()
    installer = (distribution.read(f"{distribution.info.name}/INSTALLER") or b"").lower()
    lock = project.lock.name if project.lock else ""
    if installer.startswith(b"poetry") and lock == "poetry.lock":
        return [["poetry", "run", "pip", "uninstall", "--yes", name], ["poetry", "install"]]
    if installer.startswith(b"pdm") and lock == "pdm.lock":
        return [["pdm", "sync", "--reinstall"]]

    commands = []
    if installer.strip() == b"uv":
        # An edit through a hard link has changed uv's cache too.
        commands.append(["uv", "cache", "clean", name])
        if (
            lock == "uv.lock"
            and project.venv
            and project.venv.samefile(installed.interpreter.prefix)
        ):
            return [*commands, ["uv", "sync", "--inexact", "--reinstall-package", name]]
        build = ["uv", "build", "--wheel", "--python", python, "--out-dir"]
        install = ["uv", "pip", "install", "--python", python, "--reinstall"]
    else:
        has_pip = distribution.root.joinpath("pip").is_dir()
        pip = [python, "-m", "pip"] if has_pip else ["pip", "--python", python]
        build = [*pip, "wheel", "--no-deps", "--wheel-dir"]
        install = [*pip, "install", "--force-reinstall"]
    wheels = file.parent
    if file.suffix != ".whl":  # A build needs an index, which must not be asked for the package.
        wheels = cache.folder_for_wheels_of(file)
        commands.append([*build, str(wheels), str(file)])
    install += ["--no-index", "--find-links", str(wheels)]
    if environment.paths:
        install += ["--upgrade", "--target", str(distribution.root)]
    return [*commands, [*install, "--no-deps", f"{name}=={installed.version}"]]
