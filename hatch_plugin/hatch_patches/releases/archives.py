"""Opens a fetched wheel or sdist, as the files that it installs before any patch."""

from __future__ import annotations

import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from lzma import LZMAError
from pathlib import Path
from tarfile import TarError
from zipfile import BadZipFile, ZipFile

from packaging.metadata import parse_email
from packaging.requirements import InvalidRequirement, Requirement

from hatch_patches.ledger.format import parse_ledger
from hatch_patches.model.ledger import Ledger
from hatch_patches.model.problems import Refusal
from hatch_patches.releases import cache
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.pins import Pin
from hatch_patches.releases.sdists import read_sdist
from hatch_patches.targets.archived import Archived, wheel_files
from hatch_patches.targets.files import OURS, is_patchable
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.record import Record

DAMAGE = (BadZipFile, TarError, LZMAError, zlib.error, struct.error, EOFError, NotImplementedError)


@contextmanager
def opened(path: Path, pin: Pin, interpreter: Interpreter | None = None) -> Iterator[Archived]:
    """Raises Unavailable if the file proves damaged, also as it is read."""

    def read(member: str) -> bytes | None:
        with noticing_damage(path):
            return files.read(member)

    with ExitStack() as stack:
        with noticing_damage(path):
            if path.suffix == ".whl":
                archive = stack.enter_context(ZipFile(path))
                files = _unpatched(
                    wheel_files(archive, pin.name, pin.upstream_version, interpreter)
                )
            else:
                files = _sdist_files(path, pin, interpreter)
        yield replace(files, read=read)


def as_built(sdist: Archived, installed: Installed, pin: Pin) -> Archived:
    """An sdist's files that were installed, with those that its build made."""
    record = Record(pin.record or b"")

    def read(path: str) -> bytes | None:
        if path == installed.metadata_path:
            return installed.original(path)
        for data in (sdist.original(path), installed.original(path)):
            if record.vouches_for(path, data):
                return data
        if installed.original(path) is None:
            return None
        message = f"{path} was edited, and a build made it: the sdist does not have its original"
        raise Unavailable(message, "pass the edit as a diff", code="sdist-only")

    paths = {*record, installed.metadata_path}
    return replace(sdist, metadata_path=installed.metadata_path, paths=paths, read=read)


def ledger_in(wheel: Path) -> Ledger | None:
    """What `patches wheel` has put into a wheel; None if it is not one of its own."""
    with noticing_damage(wheel), ZipFile(wheel) as archive:
        return _ledger(wheel_files(archive, "", ""))


def why_pip_refuses(metadata: bytes) -> str:
    """What makes pip 24.1 and later pass over a release; empty if nothing does."""
    for text in parse_email(metadata)[0].get("requires_dist", ()):
        try:
            Requirement(text)
        except InvalidRequirement:
            return f"it has invalid metadata: `{text}` is not a requirement"
    return ""


def _ledger(files: Archived) -> Ledger | None:
    path = f"{files.metadata_path.partition('/')[0]}/{OURS}.json"
    try:
        return parse_ledger(files.read(path) or b"", path, files.name, "make the wheel again")
    except KeyError:
        return None
    except Refusal as refusal:
        problem = refusal.problem
        raise Unavailable(f"{path}: {problem.message}", problem.hint, code=problem.code) from None


def _unpatched(files: Archived) -> Archived:
    if not (ledger := _ledger(files)):
        return files
    originals = {path: file.original for path, file in ledger.files.items()}
    return replace(
        files,
        paths={path for path in (*files.paths, *originals) if originals.get(path, b"") is not None},
        read=lambda path: originals[path] if path in originals else files.read(path),
    )


def _sdist_files(path: Path, pin: Pin, interpreter: Interpreter | None) -> Archived:
    try:
        contents = read_sdist(path, pin.name, pin.upstream_version, [*Record(pin.record or b"")])
    except ValueError as error:
        hint = "install it, and work on the installed files"
        message = f"{path.name} cannot be read without building it: {error}"
        raise Unavailable(message, hint, code="sdist-only") from None
    metadata = next(iter(contents))
    paths = {member for member in contents if is_patchable(member, metadata)}
    python = interpreter.version if interpreter else sys.version_info[:2]
    return Archived(
        pin.name, pin.upstream_version, python, metadata, paths, contents.get, interpreter
    )


@contextmanager
def noticing_damage(path: Path) -> Iterator[None]:
    """Blames this file for what goes wrong in reading an archive, and has it fetched again."""
    try:
        yield
    except (*DAMAGE, UnicodeDecodeError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # Those of gzip and bz2 have no number.
            raise
        cache.forget(path)
        cause = str(error).partition("\n")[0].rstrip(":") or "it is cut short"
        hint = (
            "fetch or build it again; if only a wheel's RECORD is wrong and you trust it, "
            "unzip it and run `wheel pack` on the folder"
        )
        raise Unavailable(f"{path.name} is damaged: {cause}", hint, code="corrupt-wheel") from None
