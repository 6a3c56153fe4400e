"""Reasons, beyond the code itself, not to write a file or not to trust what is in it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hatch_patches.engine.ledgers import open_installed
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.targets.distribution import Distribution, version_in
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


def _refused(path: str, message: str, hint: str) -> Problem:
    return Problem(State.REFUSED, message, hint, path)


def modified(distribution: Distribution, path: str) -> Problem:
    happened = "deleted" if distribution.read(path) is None else "changed"
    hint = (
        f"{distribution.how_to_reset}, then apply again; "
        "or pass --force to `apply` or `revert`, which discards that change"
    )
    return Problem(State.MODIFIED, f"the file has been {happened} since it was patched", hint, path)


def not_loaded(installed: Installed, path: str, deleted: set[str]) -> Iterator[Problem]:
    """Patching a file that Python does not load would change nothing."""
    distribution = installed.distribution
    other = distribution.shadow(installed.interpreter, path)
    if other is None or other in map(distribution.locate, deleted):
        return
    if other.name.endswith(installed.interpreter.extension_suffixes):
        message = f"Python would load the compiled extension {other} instead"
        hint = f"install {distribution.name} without it (pip's --no-binary), then apply"
    else:
        message = f"Python would load {other} instead, which comes first on its path"
        hint = "remove that copy, or point --python or --path at the environment that holds it"
    yield _refused(path, message, hint)


def hidden(installed: Installed, paths: Sequence[str]) -> Iterator[Problem]:
    """That upstream has fixed these files is no help if another copy of the package is imported."""
    for path in {path.partition("/")[0]: path for path in paths}.values():
        other = installed.distribution.shadow(installed.interpreter, path)
        if other and other.parent != installed.distribution.locate(path).parent:
            yield from not_loaded(installed, path, set())


def unwritable(installed: Installed, path: str, allow_editable: bool) -> Iterator[Problem]:
    distribution = installed.distribution
    name, file = distribution.name, distribution.locate(path)
    is_new = path not in installed.ledger.files and installed.original(path) is None
    if not distribution.may_write(path):
        hint = "patch the source: bytecode, RECORD and the ledger are kept up to date for you"
        yield _refused(path, "a patch cannot write this file", hint)
    elif link := distribution.linked_folder(path) or _linked_cache(distribution, path):
        message = f"{link} is a link to {link.resolve()}, so the write would leave {name}"
        yield _refused(path, message, "replace the link by a copy of the folder")
    elif is_new and os.path.lexists(file):
        hint = "name the distribution that owns it as `package`, or choose another path"
        yield _refused(path, f"something is there already, and it is not a file of {name}", hint)
    elif is_new and (blocker := next((p for p in file.parents if p.is_file()), None)):
        yield _refused(path, f"{blocker} is a file, not a folder", "choose another path")
    elif is_new and _in_others_metadata(distribution, path):
        yield _refused(path, f"that is not the metadata folder of {name}", "choose another path")
    if distribution.editable and path != distribution.metadata_path and not allow_editable:
        message = f"{name} is an editable install, so this would change its sources at {file}"
        yield _refused(path, message, "pass --allow-editable if that is what you want")


def _linked_cache(distribution: Distribution, path: str) -> Path | None:
    cache = distribution.locate(path).parent / "__pycache__"
    return cache if path.endswith(".py") and cache.is_symlink() else None


def _in_others_metadata(distribution: Distribution, path: str) -> bool:
    top = path.partition("/")[0]
    return top.endswith((".dist-info", ".egg-info")) and top != distribution.info.name


def renumbering(
    distribution: Distribution, contents: Mapping[str, bytes | None]
) -> Iterator[Problem]:
    path = distribution.metadata_path
    if path in contents and version_in(contents[path] or b"") != distribution.version:
        message = "a patch cannot change the version, which gates and the ledger go by"
        yield _refused(path, message, "relax what depends on it with `change-requirement`")


def intruding(
    environment: Environment, installed: Installed, contents: Mapping[str, bytes | None]
) -> Iterator[Problem]:
    """A new file may not go into a package that is wholly another distribution's."""
    distribution = installed.distribution
    for path in contents:
        if contents[path] is None or path in installed.ledger.files or path in distribution.files:
            continue
        folders = path.split("/")[:-1]
        inits = [
            "/".join([*folders[:depth], "__init__.py"]) for depth in range(len(folders), 0, -1)
        ]
        init = next((one for one in inits if distribution.locate(one).exists()), None)
        if init and init not in distribution.files:
            owners = [other.name for other in environment.neighbours(distribution, [init])]
            owner = next(iter(owners), "another distribution")
            message = f"{init.removesuffix('/__init__.py')} is a package of {owner}"
            yield _refused(path, message, f"a patch writes only inside {distribution.name}")


def contested(
    installed: Installed, neighbours: list[Distribution], paths: set[str]
) -> Iterator[Problem]:
    """Two ledgers cannot both know a file's original."""
    for neighbour in neighbours:
        with suppress(Refusal):  # A damaged ledger is reported for its own distribution.
            theirs = open_installed(neighbour, installed.interpreter)
            live = set(theirs.ledger.files) - theirs.modified - theirs.restored
            for path in sorted(live & paths - set(installed.ledger.files)):
                yield shared_with(neighbour, path)


def shared_with(neighbour: Distribution, path: str) -> Problem:
    hint = f'give every patch of this file the same `package`: "{neighbour.name}"'
    return _refused(path, f"{neighbour.name} owns this file too, and has a patch for it", hint)
