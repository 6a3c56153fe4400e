"""Each thing that can stand in the way of writing a file, or of trusting it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from hatch_patches.engine.ledgers import open_installed
from hatch_patches.model.problems import Problem, Refusal, doubt, refused
from hatch_patches.model.state import State
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import neighbours_of
from hatch_patches.targets.files import Contents, Files, is_patchable
from hatch_patches.targets.installed import Installed

_OTHER_PATH = "choose another path"


def modified(installed: Installed, paths: Iterable[str]) -> Iterator[Problem]:
    """A problem for each of `paths` that someone has changed since it was patched."""
    for path in sorted(installed.modified.intersection(paths)):
        happened = "changed" if installed.distribution.locate(path).is_file() else "deleted"
        message = f"the file has been {happened} since it was patched"
        hint = (
            f"{installed.distribution.how_to_reset}, then apply again; "
            "or pass --force to `apply` or `revert`, which discards that change"
        )
        yield Problem(State.MODIFIED, message, hint, path, code="modified")


def edited_in_place(installed: Installed, paths: Iterable[str]) -> Iterator[Problem]:
    """A doubt for each of `paths` that was not as its installer left it before any patch."""
    for path in filter(installed.is_edited_in_place, dict.fromkeys(paths)):
        message = "the file was edited in place: it differs from its hash in RECORD"
        hint = (
            f"drop the step that edits it, such as a `sed` line, and reinstall {installed.name}; "
            f"`patches add {installed.name}` makes a patch of such an edit"
        )
        yield doubt("edited-in-place", path, path, None, message, hint)


def not_loaded(files: Files, paths: Iterable[str], deleted: Collection[str]) -> Iterator[Problem]:
    """A problem for each of `paths` that Python would not load: patching it changes nothing."""
    for path in paths:
        if path in deleted or not (other := files.loaded_instead(path, deleted)):
            continue
        if other.endswith((".so", ".pyd")):
            message = f"Python would load the compiled extension {other} instead"
            hint = f"install {files.name} without it (pip's --no-binary), then apply"
        else:
            message = f"Python would load {other} instead, which comes first on its path"
            hint = "remove that copy, or point --python or --path at the environment that holds it"
        yield refused("not-loaded", path, message, hint)


def hidden_by_another_copy(installed: Installed, paths: Sequence[str]) -> Iterator[Problem]:
    """That upstream has fixed these files is no help if another copy of the package is imported."""
    for path in {path.partition("/")[0]: path for path in paths}.values():
        other = installed.distribution.shadow(installed.interpreter, path)
        if other and other.parent != installed.distribution.locate(path).parent:
            yield from not_loaded(installed, [path], ())


def unwritable(
    installed: Installed, paths: Iterable[str], allow_editable: bool
) -> Iterator[Problem]:
    distribution, name = installed.distribution, installed.name
    for path in paths:
        if is_patchable(path, installed.metadata_path):
            yield from _blocked(installed, path)
        if distribution.editable and path != installed.metadata_path and not allow_editable:
            file = distribution.locate(path)
            message = f"{name} is an editable install, so this would change its sources at {file}"
            yield refused(
                "editable", path, message, "pass --allow-editable if that is what you want"
            )


def _blocked(installed: Installed, path: str) -> Iterator[Problem]:
    distribution, name = installed.distribution, installed.name
    file = distribution.locate(path)
    is_new = path not in installed.ledger.files and installed.peek(path) is None
    if link := distribution.linked_folder(path) or _linked_cache(file):
        message = f"{link} is a link to {link.resolve()}, so the write would leave {name}"
        yield refused("linked-folder", path, message, "replace the link by a copy of the folder")
    elif is_new and os.path.lexists(file):
        message = f"something is there already, and it is not a file of {name}"
        hint = "name the distribution that owns it as `package`, or choose another path"
        yield refused("path-taken", path, message, hint)
    elif is_new and (blocker := next(filter(Path.is_file, file.parents), None)):
        message = f"{blocker} is a file, not a folder"
        yield refused("path-taken", path, message, _OTHER_PATH)


def _linked_cache(file: Path) -> Path | None:
    cache = file.parent / "__pycache__"
    return cache if file.suffix == ".py" and cache.is_symlink() else None


def in_foreign_package(files: Files, installed: Installed, contents: Contents) -> Iterator[Problem]:
    """A problem for each new file that would go into a package of another distribution."""
    distribution = installed.distribution
    own = {*distribution.files, *installed.ledger.files}
    for path in _added(files, contents):
        if path in own:
            continue
        inits = [f"{folder}/__init__.py" for folder in PurePosixPath(path).parents[:-1]]
        taken = next((init for init in inits if distribution.locate(init).exists()), path)
        owners = [other.name for other in neighbours_of(distribution, [taken])]
        if taken not in own and (taken != path or (owners and files is not installed)):
            what = "a file" if taken == path else "a package"
            owner = next(iter(owners), "another distribution")
            message = f"{taken.removesuffix('/__init__.py')} is {what} of {owner}"
            yield refused("off-limits", path, message, f"a patch writes only inside {files.name}")


def in_unknown_folder(files: Files, contents: Contents) -> Iterator[Problem]:
    """With no environment to look at: a doubt for each folder that may be another's package."""
    added = [path for path in _added(files, contents) if "/" in path]
    own = {path.partition("/")[0] for path in files.original_paths()} if added else set()
    for top, path in {path.partition("/")[0]: path for path in added}.items():
        if top not in own and f"{top}/__init__.py" not in contents:
            message = f"{top} is no folder of {files.name}, and may be another distribution's"
            hint = f"write inside {files.name}'s own folders, or make the patch that package's"
            yield doubt("foreign-folder", top, path, None, message, hint)


def taken_in_release(files: Files, contents: Contents) -> Iterator[Problem]:
    """A problem for each new file where the release has a folder, or below one of its files."""
    if not (added := _added(files, contents)):
        return
    paths = {p for p in (*files.original_paths(), *contents) if contents.get(p, b"") is not None}
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
    for path in added:
        if blocker := next(filter(paths.__contains__, map(str, PurePosixPath(path).parents)), None):
            yield refused("path-taken", path, f"{blocker} is a file, not a folder", _OTHER_PATH)
        elif path in folders:
            yield refused("path-taken", path, "a folder is there already", _OTHER_PATH)


def _added(files: Files, contents: Contents) -> list[str]:
    written = (path for path, data in contents.items() if data is not None)
    return [path for path in written if files.original(path) is None]


def patched_by_neighbours(
    installed: Installed, neighbours: Iterable[Distribution], paths: Iterable[str]
) -> Iterator[Problem]:
    """A problem for each file that is in another ledger: two cannot both know its original."""
    new = set(paths) - set(installed.ledger.files)
    for neighbour in neighbours:
        with suppress(Refusal):  # A damaged ledger is reported for its own distribution.
            theirs = open_installed(neighbour, installed.interpreter)
            patched = set(theirs.ledger.files) - theirs.modified - theirs.restored
            for path in sorted(patched & new):
                yield shared_with(neighbour, path)


def deleted_from_neighbours(
    installed: Installed, neighbours: Iterable[Distribution], contents: Contents
) -> Iterator[Problem]:
    """A problem for each file that a patch deletes, and that another RECORD lists too."""
    deleted = [path for path, data in contents.items() if data is None]
    for neighbour in neighbours:
        for path in deleted:
            # Without an original, it is a patch's own file that is being taken back.
            if path in neighbour.record and installed.peek(path) is not None:
                message = f"{neighbour.name} owns this file too, and would lose it"
                hint = f"leave it out of the patch, or uninstall {neighbour.name} first"
                yield refused("shared-file", path, message, hint)


def shared_with(neighbour: Distribution, path: str) -> Problem:
    message = f"{neighbour.name} owns this file too, and has a patch for it"
    hint = f'give every patch of this file the same `package`: "{neighbour.name}"'
    return refused("shared-file", path, message, hint)
