"""A scratch copy of a distribution, which carries all that `commit` needs to know of it."""

from __future__ import annotations

import json
import os
import re
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from hatch_patches.drafts.installed import find_installed as find_installed
from hatch_patches.ledger.format import parse_ledger
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.source import MAX_BYTES
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.opening import open_environment

# An archive, so that a search and replace over the folder cannot change the originals too.
BASELINE = ".patches-edit.zip"
_COMMITTED = "committed/"
COMPILED = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll|a)$")
LITTER = re.compile(r"(^|/)[.#]|~$|\.(orig|rej|bak|sw[op])$")


class Amending(NamedTuple):
    """The patch that a copy was made to amend."""

    id: str
    file: str
    digests: list[str]
    """Of the patch when the copy was made, and after each commit from the copy."""
    conflicts: list[str]


class Scratch(NamedTuple):
    files: Archived
    applied: list[Patch]
    """The patches that the environment had when the copy was made."""
    changes: dict[str, bytes | None]
    """The files that differ from the originals; None for a deleted one."""
    ignored: list[str]
    amending: Amending | None


def make_copy(
    files: Installed | Archived,
    folder: Path | None,
    environment: Environment | None,
    amending: Amending | None = None,
    changes: Contents | None = None,
) -> Path:
    """Copies the original files, except compiled and very large ones, and makes the `changes`."""
    if folder is None:
        folder = Path(tempfile.mkdtemp(prefix=f"patches-{files.name}-"))
    elif environment and any(map(folder.resolve().is_relative_to, environment.folders)):
        raise PatchesError(f"{folder} is inside the environment", "choose a folder elsewhere")
    elif os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise PatchesError(f"{folder} exists and is not an empty folder", "choose another --dir")
    folder.mkdir(parents=True, exist_ok=True)

    read = files.peek if isinstance(files, Installed) else files.original
    left_out = []
    with ZipFile(folder / BASELINE, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(files.original_paths()):
            data = None if COMPILED.search(path) else read(path)
            if data is None or len(data) > MAX_BYTES:
                left_out.append(path)
            else:
                _put(folder / path, data)
                archive.writestr(f"files/{path}", data)
        if isinstance(files, Installed):
            distribution = files.distribution
            left_out = [path for path in left_out if distribution.locate(path).exists()]
            if files.ledger.applied:
                archive.writestr("ledger", distribution.read(distribution.ledger_path) or b"")
        about = {
            "package": files.name,
            "version": files.version,
            "python": files.python,
            "metadata": files.metadata_path,
            "executable": files.interpreter.executable if files.interpreter else None,
            "left-out": left_out,
            "amending": amending,
        }
        archive.writestr("about.json", json.dumps(about))
    for path, data in (changes or {}).items():
        _put(folder / path, data)
    return folder


def _put(file: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def note_commit(folder: Path, digest: str) -> None:
    """Lets the copy amend its patch again."""
    with suppress(OSError), ZipFile(folder / BASELINE, "a") as archive:
        if f"{_COMMITTED}{digest}" not in archive.namelist():
            archive.writestr(f"{_COMMITTED}{digest}", b"")


def read_copy(folder: Path, interpreter: Interpreter | None) -> Scratch:
    """`interpreter` is to compile the changes; by default, that of the copied environment."""
    hint = "name the folder that `patches edit PACKAGE` printed"
    if not (folder / BASELINE).is_file():
        above = next((up for up in folder.resolve().parents if (up / BASELINE).is_file()), None)
        raise PatchesError(f"{folder} is not a scratch copy", f"name {above}" if above else hint)
    try:
        with ZipFile(folder / BASELINE) as archive:
            about = json.loads(archive.read("about.json"))
            names = archive.namelist()
            before = {n[6:]: archive.read(n) for n in names if n.startswith("files/")}
            ledger = archive.read("ledger") if "ledger" in names else None
        package, version = about["package"], about["version"]
        applied = parse_ledger(ledger, BASELINE, package, hint).applied if ledger else {}
        amending = Amending(*about["amending"]) if about.get("amending") else None
        if amending:
            later = (name for name in names if name.startswith(_COMMITTED))
            amending.digests.extend(name.removeprefix(_COMMITTED) for name in later)
        files = Archived(
            package,
            version,
            tuple(about["python"]),
            about["metadata"],
            {*before, *about.get("left-out", ())},
            before.get,
            interpreter or _interpreter_at(about.get("executable")),
        )
    except (BadZipFile, zlib.error, KeyError, TypeError, ValueError, Refusal):
        hint = "run `patches edit` again, and copy your changes over"
        raise PatchesError(f"{folder / BASELINE} is damaged", hint) from None

    present = _paths_in(folder)
    ignored = sorted(path for path in present - before.keys() if LITTER.search(path))
    after = {path: _read(folder / path) for path in present.difference(ignored)}
    changes = {
        path: after.get(path)
        for path in sorted({*before, *after})
        if before.get(path) != after.get(path)
    }
    return Scratch(files, [entry.patch for entry in applied.values()], changes, ignored, amending)


def _interpreter_at(executable: str | None) -> Interpreter | None:
    """None if it is gone: a copy may be committed on another machine."""
    with suppress(PatchesError):
        return open_environment(executable).interpreter if executable else None
    return None


def _paths_in(folder: Path) -> set[str]:
    files = (file for file in folder.rglob("*") if file.is_symlink() or not file.is_dir())
    paths = {file.relative_to(folder).as_posix() for file in files} - {BASELINE}
    return {path for path in paths if not re.search(r"(^|/)__pycache__/|\.py[co]$", path)}


def _read(file: Path) -> bytes:
    if file.is_symlink() or not file.is_file():
        raise PatchesError(f"{file} is not a regular file", "put a copy there, or remove it")
    return file.read_bytes()
