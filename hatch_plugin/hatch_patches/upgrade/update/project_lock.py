"""Tells when a project's lock has moved on, and its environment has not yet followed."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from packaging.version import InvalidVersion, Version

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.locks import read_lock
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.project import find_project
from hatch_patches.upgrade.update.target_releases import in_lock


def lock_ahead_of(environment: Environment, patches: Sequence[Patch]) -> Path | None:
    """The project's lock, if this is its environment, and the lock pins a newer patched package."""
    project = find_project()
    venv, lock = project.venv, project.lock
    if not (venv and lock and venv.samefile(environment.interpreter.prefix)):
        return None
    with suppress(PatchesError, InvalidVersion):  # No one has asked for the lock to be read.
        targets_of = in_lock(Releases(environment, read_lock(lock)))
        for target in (target for patch in patches for target in targets_of(patch)):
            installed = environment.version_of(target.pin.name)
            if installed and target.version and Version(installed) < Version(target.version):
                return lock
    return None
