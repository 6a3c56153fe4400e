"""delete-file: takes files out of the distribution."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from hatch_patches.model.change import Change
from hatch_patches.model.errors import closest
from hatch_patches.model.keys import PATH, Params, optional
from hatch_patches.model.problems import Problem, Refusal, warning
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import (
    COUNT,
    FILES,
    Finder,
    Found,
    Miss,
    Op,
    Session,
    exactly_one,
)
from hatch_patches.ops.shared.selection import select
from hatch_patches.syntax.package import Package

_LARGE_MIB = 16
_COMMON_NAMES = ("__init__.py", "__main__.py", "py.typed")


class DeleteFile(Params):
    files = optional("files", FILES.kind, FILES.doc)
    path = optional("path", PATH, "Instead of `files`: one file, from the site-packages folder.")
    count = optional("count", COUNT.kind, 'How many files; "+" for one or more.', default=1)


def _patterns(edit: DeleteFile) -> list[str]:
    """What the edit names, without what it leaves out."""
    return [edit.path] if edit.path else [p for p in edit.files or () if not p.startswith("!")]


def _paths(edit: DeleteFile, package: Package) -> Sequence[str]:
    """The files to delete. If there are none, the patterns stand for them."""
    selected = select(edit.files, package.paths()) if edit.files else _patterns(edit)
    return [path for path in selected if package.read(path) is not None] or _patterns(edit)


@contextmanager
def _start(edit: DeleteFile, package: Package) -> Iterator[Finder]:
    deleted: dict[str, bytes] = {}

    def find(path: str) -> Found:
        if (data := package.read(path)) is None:
            return Found(problems=list(_doubts_about_absence(edit, path, package)))
        if path == package.metadata_path:
            hint = "leave it out of `files`; to remove the whole package, uninstall it"
            raise Refusal("a patch cannot delete the metadata", hint, path, code="off-limits")
        deleted[path] = data
        # The first file's `confirm` answers for all, which it sees by the time it runs.
        confirm = partial(_consequences, deleted) if len(deleted) == 1 else None
        return Found([1], change=Change(path), confirm=confirm)

    yield find


def _doubts_about_absence(edit: DeleteFile, path: str, package: Package) -> Iterator[Problem]:
    """A problem if an absent file is not simply gone, so that `if-gone` may not pass it."""
    if edit.path and any(other.startswith(f"{path}/") for other in package.paths()):
        hint = f'to delete all that is in it, write `files = "{path}"` and a `count`'
        raise Refusal("`path` names a folder", hint, path, code="unsupported-file")
    if path.endswith((".pyc", ".pyo", ".dist-info/RECORD")) or "__pycache__" in path:
        hint = "delete the source: bytecode and RECORD are kept up to date for you"
        raise Refusal("a patch cannot delete this file", hint, path, code="off-limits")
    if moved := _moved_to(edit, path, package):
        yield Problem(
            State.DRIFTED,
            "expected a file to delete; there is none, but it may have moved",
            "if it has, name it there; if that is another file, narrow `versions`",
            path,
            detail=f"nearest: {moved}",
            code="no-files",
        )


def _moved_to(edit: DeleteFile, pattern: str, package: Package) -> str | None:
    """A file that has the name of the absent file or folder, in another place or form."""
    parts = pattern.split("/")
    last = max(
        (i for i, part in enumerate(parts) if part.strip("*") and part not in _COMMON_NAMES),
        default=0,
    )
    if parts[last].startswith("*") and last:  # `tests/*.py` is known by its folder.
        last -= 1
    tail = "/".join(parts[last:])
    guesses = [f"**/{tail}"]
    if pattern.endswith(".py") and "*" not in pattern:
        stem = pattern.removesuffix(".py")
        guesses += [f"{stem}/__init__.py", f"{stem}.*so", f"{stem}.*pyd"]
    elif last == len(parts) - 1:
        guesses.append(f"{pattern}.py")
    left_out = [p for p in edit.files or () if p.startswith("!")]
    paths = select([*guesses, *left_out], package.paths())
    there = [path for path in paths if package.read(path) is not None]
    return closest(pattern, there) or next(iter(there), None)


def _consequences(deleted: Mapping[str, bytes], package: Package) -> list[Problem]:
    from hatch_patches.ops.delete_file.importers import left_importers, left_readers  # Slow.

    problems = [*left_importers(deleted, package), *left_readers(deleted, package)]
    mebibytes = sum(map(len, deleted.values())) // 2**20
    if mebibytes >= _LARGE_MIB:
        largest = max(deleted, key=lambda path: len(deleted[path]))
        message = f"the ledger keeps the {mebibytes} MiB that are deleted, and every run reads it"
        hint = "a patch saves no space: to make an image smaller, use `rm`"
        problems.append(warning("large-ledger", largest, None, message, hint))
    return problems


def _miss(edit: DeleteFile, paths: Sequence[str], package: Package) -> Miss:
    expected = ", ".join(_patterns(edit))
    if any(package.read(path) is not None for path in paths):
        absent = ", ".join(p for p in _patterns(edit) if not select([p], paths))
        hint = f"nothing matches {absent}: if upstream has dropped it, update `files` and `count`"
        return Miss(expected, hint=hint if absent else "")
    if select(_patterns(edit), package.paths()):
        hint = "it is in RECORD, but left out or deleted already: drop any `rm` step, and reinstall"
        return Miss(expected, hint=hint)
    hint = 'if upstream has dropped it, retire the patch, or set `if-gone = "skip"`'
    if nearest := closest(_patterns(edit)[0], package.paths()):
        hint = f"the nearest is {nearest}; {hint}"
    return Miss(expected, hint=hint)


OP = Op(
    "Deletes files of the distribution, with their bytecode.",
    DeleteFile,
    Session(_start),
    _miss,
    lambda edit: exactly_one(edit, "files", "path"),
    python_only=False,
    paths=_paths,
    deletes=True,
)
