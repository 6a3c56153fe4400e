"""Which lock and environment `update`, `edit` and `wheel` go by."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hatch_patches.cli import options
from hatch_patches.model.errors import PatchesError
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.locks import read_lock
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.project import find_project


def for_patches(arguments: Namespace, packages: Sequence[str], *, needs_one: bool) -> Destination:
    """What the options name.

    If that is nothing, and it `needs_one`: the environment, or the project's lock if there is no
    environment or the project's own has not yet followed the lock.
    """
    if arguments.pythons or arguments.path:
        return _of(arguments.lock, options.chosen_environment(arguments, packages))
    if arguments.lock or not needs_one:
        return _of(arguments.lock, None)
    project, environment = find_project(), options.environment_with(arguments, packages)
    if project.lock and not environment:
        return _of(project.lock, None)
    environment = environment or options.chosen_environment(arguments, packages)
    if project.lock and project.venv and project.venv.samefile(environment.interpreter.prefix):
        with suppress(PatchesError):  # No one has asked for the lock to be read.
            if (both := _of(project.lock, environment)).is_lock_ahead(packages):
                return both
    return _of(None, environment)


def for_wheels(arguments: Namespace, packages: Sequence[str]) -> Destination:
    """What the options name. With none, the project's lock, unless its environment is ahead."""
    named = _of(arguments.lock, options.environment_with(arguments, packages))
    if arguments.pythons:
        return named
    both = named._replace(lock=named.releases.origins.lock)
    if arguments.lock or arguments.wanted:
        return both._replace(environment=None)
    if not (both.lock or both.environment):
        hint = "name a release or a wheel, or pass --lock or --python"
        raise PatchesError("there is nothing to make a wheel of", hint)
    return named if both.is_lock_behind(packages) else both


def _of(file: Path | None, environment: Environment | None) -> Destination:
    lock = read_lock(file.expanduser()) if file else None
    return Destination(Releases(environment, lock), lock, environment)
