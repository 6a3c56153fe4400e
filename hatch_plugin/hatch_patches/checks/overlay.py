"""Lays planned files over an environment, for its Python and for every one that this starts.

The overlay is a tree of links to the environment, in which only the changed files are real. Each
file's path there is the overlay's root followed by its real path.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.scripts import SCRIPTS

_OVERLAY = "HATCH_PATCHES_OVERLAY"
_CACHE = "__pycache__"


@contextmanager
def overlaid(
    changes: Sequence[tuple[Installed, Contents]], interpreter: Interpreter | None = None
) -> Iterator[Interpreter]:
    """The environment's interpreter, seeing each distribution's originals with these changes."""
    interpreter = interpreter or changes[0][0].interpreter
    files: dict[Path, bytes | None] = {}
    folders: dict[Path, None] = {}
    for installed, contents in changes:
        originals = {path: installed.original(path) for path in installed.ledger.files}
        for path, data in (originals | dict(contents)).items():
            file = installed.distribution.locate(path)
            folder = file.parents[path.count("/")]
            folders[folder.resolve()] = None
            files[folder.resolve() / file.relative_to(folder)] = data
    prefix = Path(interpreter.prefix).resolve()
    with tempfile.TemporaryDirectory(prefix="patches-overlay-") as temporary:
        root = Path(temporary).resolve()
        # A package may look for its data above site-packages, from its own `__file__`.
        for top in sorted({prefix if f.is_relative_to(prefix) else f for f in folders}):
            if not (link := _real_folder(root, top.parent) / top.name).exists():
                link.symlink_to(top)
        for file, data in files.items():
            _put(root, file, data)
        yield with_startup(interpreter, {_OVERLAY: os.pathsep.join(map(str, [root, *folders]))})


def with_startup(interpreter: Interpreter, settings: dict[str, str]) -> Interpreter:
    """The interpreter, starting with in_target/startup/sitecustomize.py and these settings."""
    search = [os.path.join(SCRIPTS, "startup"), interpreter.variables.get("PYTHONPATH")]
    startup = {
        "PYTHONPATH": os.pathsep.join(filter(None, search)),
        "HATCH_PATCHES_PREFIX": os.path.realpath(interpreter.prefix),
    }
    return interpreter._replace(variables={**interpreter.variables, **startup, **settings})


def root_of(interpreter: Interpreter) -> str:
    """The root of the overlay that the interpreter sees; empty if it sees none."""
    return interpreter.variables.get(_OVERLAY, "").partition(os.pathsep)[0]


def _real_folder(root: Path, folder: Path) -> Path:
    """A folder's copy, safe to write in: each link on the way to it becomes a folder of links."""
    here = root
    for name in folder.parts[1:]:
        here /= name
        if here.is_symlink():
            real = here.resolve()
            here.unlink()
            here.mkdir()
            for entry in os.scandir(real):
                os.symlink(entry.path, here / entry.name)
        here.mkdir(exist_ok=True)
    return here


def _put(root: Path, file: Path, data: bytes | None) -> None:
    folder = _real_folder(root, file.parent)
    (folder / file.name).unlink(missing_ok=True)
    if file.suffix == ".py" and (folder / _CACHE).exists():
        cache = _real_folder(root, file.parent / _CACHE)
        for name in os.listdir(cache):
            if name.startswith(f"{file.stem}."):
                (cache / name).unlink()
    if data is not None:
        (folder / file.name).write_bytes(data)
        # Bytecode goes by a source's size and time, so each content gets a time of its own.
        os.utime(folder / file.name, (0, zlib.crc32(data) >> 1))
    # An empty folder would be imported as a namespace package.
    while folder != root and set(os.listdir(folder)) <= {_CACHE}:
        shutil.rmtree(folder)
        folder = folder.parent
