"""The three-way merge of what a patch does to one release with what upstream did after it."""

from __future__ import annotations

import ast
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package


class Merged(NamedTuple):
    changes: dict[str, bytes | None]
    """The files that differ from the new release's, conflict markers included."""
    conflicts: list[str]


class Labels(NamedTuple):
    """What the conflict markers call the sides."""

    new: str
    old: str
    patched: str


def merge(
    old: Package, patched: Package, new: Package, paths: Iterable[str], labels: Labels
) -> Merged:
    """Makes in `new` the changes that lead from `old` to `patched` in these files."""
    merged = Merged({}, [])
    for path in paths:
        new_path = new.metadata_path if path == old.metadata_path else path
        present = new.read(new_path)
        data, is_clean = _merged_file(old.read(path), patched.read(path), present, labels)
        if not is_clean and _has_it_restyled(path, old, patched, new):
            continue
        if data != present:
            merged.changes[new_path] = data
        if not is_clean:
            merged.conflicts.append(new_path)
    return merged


def _merged_file(
    old: bytes | None, patched: bytes | None, new: bytes | None, labels: Labels
) -> tuple[bytes | None, bool]:
    """The content, and whether the merge is clean."""
    if patched in (old, new):
        return new, True
    if new == old:
        return patched, True
    if any(data and b"\0" in data for data in (old, patched, new)):
        return new, False
    # Wheels that were built on Windows differ from the others in every line.
    sides = [(data or b"").replace(b"\r\n", b"\n") for data in (new, old, patched)]
    data, is_clean = _git_merge(sides, labels)
    if new is None or patched is None:  # One side deletes the file, and the other changes it.
        return data, False
    if data == sides[0]:
        return new, is_clean
    return (data.replace(b"\n", b"\r\n") if b"\r\n" in new else data), is_clean


def _has_it_restyled(path: str, old: Package, patched: Package, new: Package) -> bool:
    """Whether the new release has the patch's code, with other quotes, layout or comments."""
    if not path.endswith(".py"):
        return False
    try:
        sides = [
            f"{ast.unparse(side.source(path).tree)}\n".encode() for side in (new, old, patched)
        ]
    except (Refusal, RecursionError, ValueError):
        return False
    return sides[1] != sides[2] and _git_merge(sides, Labels("", "", "")) == (sides[0], True)


def _git_merge(sides: list[bytes], labels: Labels) -> tuple[bytes, bool]:
    if not shutil.which("git"):
        raise PatchesError("a three-way merge needs git", "install it", exit_code=1)
    with tempfile.TemporaryDirectory() as scratch:
        names = ["new", "old", "patched"]
        for name, data in zip(names, sides, strict=True):
            Path(scratch, name).write_bytes(data)
        named = [word for label in labels for word in ("-L", label)]
        command = ["git", "merge-file", "--stdout", *named, *names]
        done = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True)
    if not 0 <= done.returncode <= 127:  # Otherwise it is the number of conflicts.
        said = done.stderr.decode(errors="replace").strip()
        raise PatchesError(f"`git merge-file` failed: {said}", "check git", exit_code=1)
    return done.stdout, done.returncode == 0
