"""The one writer of the patches folder.

It deletes nothing, and needs no journal. Every file is staged under a hidden name, and only then
are they renamed: each source before the patch file that names it. So wherever a run is killed, the
folder loads. The next run removes what was staged, and takes over the sources that it finds.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.write.lock import locked

_STAGED = ".patches-staged-"

NewFiles = Mapping[Path, Mapping[Path, bytes]]
"""For each patch file, what to write for it, in order: its sources, and then itself."""


@contextmanager
def our_turn(patch_files: Iterable[Path]) -> Iterator[None]:
    """Keeps other writers from these patch files and their sources."""
    places = (place for file in patch_files for place in (file, file.resolve()))
    folders = {os.path.realpath(place.parent) for place in places}
    with locked(folders, exclusive=True):
        for folder in folders:
            for leftover in Path(folder).glob(f"{_STAGED}*"):
                shutil.rmtree(leftover, ignore_errors=True)
        yield


@contextmanager
def loaded_to_amend(load: Callable[[], Sequence[Patch]]) -> Iterator[Sequence[Patch]]:
    """The patches, as the run before this one has left them. No other run changes them."""
    with our_turn(patch.file for patch in load() if patch.file):
        yield load()


def create(files: NewFiles, hint: str) -> None:
    """Writes new patches: none, if a file is there with other content. `hint` is for that."""
    with _reporting():
        for patch_file in files:
            patch_file.parent.mkdir(parents=True, exist_ok=True)
    with our_turn(files):
        for path, data in (item for contents in files.values() for item in contents.items()):
            if os.path.lexists(path) and not holds(path, data):
                raise PatchesError(f"{path} exists, with other content; nothing is written", hint)
        write(files)


def holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def write(files: NewFiles) -> None:
    """Writes all of the files or, on an error or Ctrl-C, none. Call it in `our_turn`."""
    stages: dict[Path, Path] = {}
    moves: dict[Path, tuple[Path, Path]] = {}
    with _reporting():
        try:
            for patch_file, contents in files.items():
                for path, data in contents.items():
                    # A link stays a link, and may lead to another file system.
                    folder = (path.resolve() if path == patch_file else patch_file).parent
                    if folder not in stages:
                        stages[folder] = Path(tempfile.mkdtemp(prefix=_STAGED, dir=folder))
                    if not holds(path, data):
                        moves[path.resolve()] = _stage(path, data, stages[folder] / str(len(moves)))
            _rename_all(moves)
        finally:
            for stage in stages.values():
                shutil.rmtree(stage, ignore_errors=True)


def _stage(path: Path, data: bytes, name: Path) -> tuple[Path, Path]:
    """A file with the new content, and one with the old if there is any."""
    new, old = name.with_suffix(".new"), name.with_suffix(".old")
    with new.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())  # A full disk may show only now.
    if path.exists():
        shutil.copy2(path, old)
        shutil.copymode(path, new)
    return new, old


def _rename_all(moves: Mapping[Path, tuple[Path, Path]]) -> None:
    try:
        for path, (new, _) in moves.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            new.replace(path)
    except BaseException:
        with suppress(OSError):  # Whatever is left, no patch file lacks a source.
            for path, (new, old) in reversed(list(moves.items())):
                if not new.exists():
                    old.replace(path) if old.exists() else path.unlink()
        raise


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename2 or error.filename or "the patches"
        message = f"cannot write {place}: {error.strerror}; no file has changed"
        hint = "check the folder's permissions and the free space"
        raise PatchesError(message, hint, exit_code=1, code="write-failed") from None
