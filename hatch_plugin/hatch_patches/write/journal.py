"""Changes a distribution's files all or nothing, wherever the process is stopped.

The journal comes first and names every file. Each new file is then written beside its target,
and the old one is kept under a second name. Only then do the renames start. Undoing is renaming
back, which needs no free space. Renaming the journal is the point of no return.

A deleted file is kept beside the journal, so that an emptied folder is gone when the checks run.
"""

import errno
import json
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.ledger import fingerprint
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.files import is_patchable
from hatch_patches.targets.unlisted import read_if_there


class Write(NamedTuple):
    file: Path
    data: bytes | None
    """None deletes the file."""
    mode: int = 0o644
    """For a file that is not there yet. Others keep theirs."""


class _Entry(NamedTuple):
    file: Path
    existed: bool
    written: str | None
    kept_in: Path | None = None
    """Where the old file is kept, if not beside it."""

    @property
    def new(self) -> Path:
        return self.file.with_name(f".{self.file.name}.patches-new")

    @property
    def old(self) -> Path:
        return self.kept_in or self.file.with_name(f".{self.file.name}.patches-old")


class Journal:
    def __init__(self, distribution: Distribution) -> None:
        self._distribution = distribution
        self._root = distribution.root
        self._draft, self._open, self._closed = (
            self._root / distribution.own_file(suffix) for suffix in (".draft", ".undo", ".done")
        )
        self._in_place: Sequence[_Entry] = ()
        """The files that this very run has put in place, once all of them are."""

    @property
    def interrupted(self) -> bool:
        return any(map(os.path.lexists, (self._draft, self._open, self._closed)))

    def write(self, writes: Sequence[Write]) -> None:
        """Puts the files in place. `keep` makes that final, and `roll_back` undoes it."""
        entries = [self._entry_for(write, number) for number, write in enumerate(writes)]
        rows = list(map(self._row, entries))
        _create(self._draft, json.dumps(rows).encode(), self._open, 0o644)
        os.replace(self._draft, self._open)
        for entry, write in zip(entries, writes, strict=True):
            if write.data is not None:
                _make_folder(entry.file.parent)
                _create(entry.new, write.data, entry.file, write.mode)
            if entry.existed:
                _keep_aside(entry)
        for entry in entries:
            if entry.written is None:
                os.unlink(entry.file)
            else:
                # Never in place, and never through a link: the old file may be a cache's too.
                os.replace(entry.new, entry.file)
        self._in_place = entries
        self._remove_emptied_folders(entries)

    def keep(self) -> None:
        os.replace(self._open, self._closed)
        self.recover()

    def roll_back(self) -> None:
        """Undoes this run's writing, whatever its checks have done to the files since."""
        for entry in self._in_place if os.path.lexists(self._open) else ():
            _restore(entry)
        self.recover()

    def recover(self, force: bool = False) -> None:
        """Undoes unfinished writing, or tidies up after finished writing. Safe to interrupt.

        With `force`, a file that has been changed since gets its old content back too.
        """
        _remove(self._draft)
        for journal in (self._open, self._closed):
            if (data := read_if_there(journal)) is None:
                continue
            entries = self._entries(data, journal)
            # Once the package is uninstalled, there is nothing to go back to.
            if journal is self._open and self._distribution.version:
                self._undo(entries, force)
            for entry in entries:
                _remove(entry.new)
                _remove(entry.old)
            self._remove_emptied_folders(entries)
            os.unlink(journal)
        self._remove_empty_folders(self._open.parent)

    def _undo(self, entries: Sequence[_Entry], force: bool) -> None:
        changed = [entry for entry in entries if self._would_lose_backup(entry)]
        if changed and not force:
            raise PatchesError(
                f"{changed[0].file} has been changed since a run was interrupted while writing it",
                f"what it held before that run is in {changed[0].old}; pass --force to put that "
                "back, or delete that file to keep the change",
                exit_code=1,
                code="modified",
            )
        for entry in entries:
            is_ours = fingerprint(entry.file) == entry.written
            if (is_ours or entry in changed) and (os.path.lexists(entry.old) or not entry.existed):
                _restore(entry)

    def _would_lose_backup(self, entry: _Entry) -> bool:
        """Whether a source holds something that is not ours, its own old content or RECORD's."""
        path = self._name(entry.file)
        return (
            is_patchable(path.lstrip("/"), self._distribution.metadata_path)
            and entry.file.name != "RECORD"
            and os.path.lexists(entry.old)
            and not os.path.lexists(entry.new)  # Else it was never replaced.
            and fingerprint(entry.file) not in (entry.written, fingerprint(entry.old))
            and not self._distribution.record.vouches_for(path, entry.file)
        )

    def _name(self, file: Path) -> str:
        """Relative where possible, as the environment may be moved before it is recovered."""
        return str(file.relative_to(self._root) if file.is_relative_to(self._root) else file)

    def _entry_for(self, write: Write, number: int) -> _Entry:
        apart = self._open.with_suffix(f".{number}.patches-old") if write.data is None else None
        return _Entry(write.file, os.path.lexists(write.file), fingerprint(write.data), apart)

    def _row(self, entry: _Entry) -> list[object]:
        apart = [self._name(entry.kept_in)] if entry.kept_in else []
        return [self._name(entry.file), entry.existed, entry.written, *apart]

    def _entries(self, data: bytes, journal: Path) -> list[_Entry]:
        try:
            return [
                _Entry(self._root / name, existed, written, *(self._root / path for path in apart))
                for name, existed, written, *apart in json.loads(data)
            ]
        except (ValueError, TypeError):
            hint = f"delete it, {self._distribution.how_to_reset}, and apply again"
            raise PatchesError(f"the journal {journal} is damaged", hint, exit_code=1) from None

    def _remove_emptied_folders(self, entries: Sequence[_Entry]) -> None:
        gone = (entry.file for entry in entries if not os.path.lexists(entry.file))
        for folder in dict.fromkeys(file.parent for file in gone):
            self._remove_empty_folders(folder)

    def _remove_empty_folders(self, folder: Path) -> None:
        """Python would take an empty folder for a namespace package."""
        while folder != self._root:
            try:
                names = os.listdir(folder)
            except FileNotFoundError:
                folder = folder.parent
                continue
            if names == ["__pycache__"] and not os.listdir(folder / "__pycache__"):
                os.rmdir(folder / "__pycache__")
            elif names:
                return
            os.rmdir(folder)
            folder = folder.parent


def _restore(entry: _Entry) -> None:
    if not entry.existed:
        _remove(entry.file)
        return
    _make_folder(entry.file.parent)
    try:
        os.replace(entry.old, entry.file)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _create(entry.new, entry.old.read_bytes(), entry.old, 0o644)
        os.replace(entry.new, entry.file)


def _remove(file: Path) -> None:
    if os.path.lexists(file):
        os.unlink(file)


def _create(file: Path, data: bytes, like: Path, mode: int) -> None:
    """Writes a new file with the mode and owner of `like`, or else with its folder's owner."""
    _remove(file)
    with open(file, "xb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    _take_owner(file, like if os.path.lexists(like) else file.parent)
    os.chmod(file, stat.S_IMODE(like.stat().st_mode) if like.exists() else mode)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        os.mkdir(folder)
        _take_owner(folder, folder.parent)
        os.chmod(folder, stat.S_IMODE(folder.parent.stat().st_mode))


def _take_owner(path: Path, like: Path) -> None:
    wanted, actual = like.lstat(), path.lstat()
    # Only root may give a file away, but a member of its group may keep that.
    for owner in ((-1, wanted.st_gid), (wanted.st_uid, -1)):
        if (wanted.st_uid, wanted.st_gid) != (actual.st_uid, actual.st_gid):
            with suppress(PermissionError):
                os.chown(path, *owner, follow_symlinks=False)


def _keep_aside(entry: _Entry) -> None:
    _remove(entry.old)
    if entry.file.is_symlink():
        os.symlink(os.readlink(entry.file), entry.old)
        return
    try:
        os.link(entry.file, entry.old)
    except OSError:  # A file system without hard links, or another user's file.
        _create(entry.old, entry.file.read_bytes(), entry.file, 0o644)
