"""A scratch copy of a distribution, which carries all that `commit` needs to know of it."""

from __future__ import annotations

import json
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from hatch_patches.ledger.format import parse_ledger
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.encoding import detect, is_binary
from hatch_patches.syntax.source import MAX_BYTES
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.opening import open_environment

# An archive, so that a search and replace over the folder cannot change the originals too.
BASELINE = ".patches-edit.zip"
_COMMITTED = ".patches-edit.log"
COMPILED = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll|a)$")
# BSD's `sed -i -e` leaves a copy that ends in `-e`.
_BACKUP = re.compile(r"(^|/)\.?#|~$|\.(orig|rej|bak|sw[op]|py-e)$")
_HIDDEN = re.compile(r"(?:^|/)(\.[^/]+)")
_Read = Callable[[str], bytes | None]


class Amending(NamedTuple):
    """The patch that a copy was made to amend."""

    id: str
    file: str
    digests: list[str]
    """Of the patch's parts when the copy was made, and as each commit from it was to leave them."""
    conflicts: list[str]

    @property
    def folder(self) -> Path:
        """The patches folder that its id counts from."""
        return Path(os.path.relpath(Path(self.file).parents[self.id.count("/")]))


class Scratch(NamedTuple):
    files: Archived
    applied: list[Patch]
    """The patches that the environment had when the copy was made."""
    changes: dict[str, bytes | None]
    """The files that differ from the originals; None for a deleted one."""
    ignored: list[str]
    amending: Amending | None
    environment: Environment | None
    """The one that the patch is for; None if it is gone, or there was none."""
    has_committed: bool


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
            "executable": environment.interpreter.executable if environment else None,
            "paths": environment.paths if environment else (),
            "left-out": left_out,
            "amending": amending,
        }
        archive.writestr("about.json", json.dumps(about))
    for path, data in (changes or {}).items():
        _put(folder / path, data)
    return Path(os.path.abspath(folder))


def _put(file: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def note_commit(folder: Path, digests: Iterable[str]) -> None:
    """Lets the copy amend its patch again, however much of this commit is written."""
    with suppress(OSError), (folder / _COMMITTED).open("a") as file:
        print("", *digests, file=file)


def litter_among(paths: Iterable[str], read: _Read, original: _Read) -> list[str]:
    """Of these files, the new backups, and the new hidden files that no change names."""
    paths = list(paths)
    new = [path for path in paths if original(path) is None]
    backups = set(filter(_BACKUP.search, new))
    hidden = {path: found[1] for path in new if (found := _HIDDEN.search(path))}
    code = [path for path in paths if path not in backups and path not in hidden]

    def is_named(name: str) -> bool:
        word = re.compile(rb"""["'/]%s["'/]""" % re.escape(os.fsencode(name)))
        return any(
            word.search(read(p) or b"") and not word.search(original(p) or b"") for p in code
        )

    unnamed = {name for name in set(hidden.values()) if not is_named(name)}
    return sorted(backups.union(path for path, name in hidden.items() if name in unnamed))


def read_copy(folder: Path, environment: Environment | None) -> Scratch:
    """`environment` is the one that the patch is for; by default, that which was copied."""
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
        environment = environment or _environment_at(
            about.get("executable"), about.get("paths", ())
        )
        files = Archived(
            package,
            version,
            tuple(about["python"]),
            about["metadata"],
            {*before, *about.get("left-out", ())},
            before.get,
            environment.interpreter if environment else None,
        )
    except (BadZipFile, zlib.error, KeyError, TypeError, ValueError, Refusal):
        hint = "run `patches edit` again, and copy your changes over"
        raise PatchesError(f"{folder / BASELINE} is damaged", hint) from None

    present = _paths_in(folder)
    ignored = litter_among(present, lambda path: _read(folder / path), before.get)
    after = {path: _read(folder / path) for path in present.difference(ignored)}
    saved = {path: _saved_like(before.get(path), after.get(path)) for path in {*before, *after}}
    changes = {path: saved[path] for path in sorted(saved) if saved[path] != before.get(path)}
    log = folder / _COMMITTED
    if amending and log.is_file():
        amending.digests.extend(log.read_text().split())
    patches = [entry.patch for entry in applied.values()]
    return Scratch(files, patches, changes, ignored, amending, environment, log.is_file())


def _saved_like(before: bytes | None, after: bytes | None) -> bytes | None:
    """`after`, without what an editor does as it saves: other line ends, or a byte order mark."""
    if not before or not after or before == after or b"\0" in before or is_binary(after):
        return after
    with suppress(UnicodeError):
        own, text = detect(before), detect(after).decode(after)
        endings = set(re.findall(r"\r?\n", own.decode(before)))
        after = own.encode(re.sub(r"\r?\n", endings.pop(), text) if len(endings) == 1 else text)
    return after


def _environment_at(executable: str | None, paths: Sequence[str]) -> Environment | None:
    """None if it is gone: a copy may be committed on another machine."""
    with suppress(PatchesError):
        return open_environment(executable, paths) if executable else None
    return None


def _paths_in(folder: Path) -> set[str]:
    files = (file for file in folder.rglob("*") if file.is_symlink() or not file.is_dir())
    paths = {file.relative_to(folder).as_posix() for file in files} - {BASELINE, _COMMITTED}
    return {path for path in paths if not re.search(r"(^|/)__pycache__/|\.py[co]$", path)}


def _read(file: Path) -> bytes:
    if file.is_symlink() or not file.is_file():
        raise PatchesError(f"{file} is not a regular file", "put a copy there, or remove it")
    return file.read_bytes()
