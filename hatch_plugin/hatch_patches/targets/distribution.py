"""One installed distribution: its version, the files that it owns, and where they are."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import Path

from hatch_patches.model.large_files import peek
from hatch_patches.targets import unlisted
from hatch_patches.targets.files import OURS, is_patchable
from hatch_patches.targets.imports import locate
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.record import Record
from hatch_patches.targets.unlisted import read_if_there


def version_in(metadata: bytes) -> str | None:
    match = re.search(rb"(?im)^version:[ \t]*(\S+)", metadata)
    return match.group(1).decode(errors="replace") if match else None


class Distribution:
    """Paths are strings from `root`, the site-packages folder, as RECORD has them."""

    def __init__(self, name: str, info: Path) -> None:
        self.name = name
        self.info = info
        self.root = info.parent
        # distutils wrote one file, PKG-INFO by another name, where others write a folder.
        self._has_folder = info.is_dir()
        metadata = "METADATA" if info.suffix == ".dist-info" else "PKG-INFO"
        self.metadata_path = f"{info.name}/{metadata}" if self._has_folder else info.name
        self.record_path = f"{info.name}/RECORD"
        self.ledger_path = self.own_file(".json")

    def own_file(self, suffix: str) -> str:
        """The path of the ledger or the journal."""
        return f"{self.info.name}{'/' if self._has_folder else '.'}{OURS}{suffix}"

    @property
    def metadata(self) -> bytes:
        return read_if_there(self.root / self.metadata_path) or b""

    @cached_property
    def version(self) -> str | None:
        """None for the empty folder that an uninstall can leave behind."""
        return version_in(self.metadata)

    @property
    def how_to_reset(self) -> str:
        """The way back to the files as they were shipped, for a hint."""
        if self.editable:
            return f"restore the sources of {self.name} (`git checkout`) and install it again"
        ledger = self.root / self.ledger_path
        if self.ledger_path not in self.record and ledger.exists():
            return f"delete {ledger} and reinstall {self.name}"
        return f"reinstall {self.name}"

    @cached_property
    def record_bytes(self) -> bytes | None:
        return read_if_there(self.root / self.record_path)

    @cached_property
    def record(self) -> Record:
        return self.read_record()

    def read_record(self) -> Record:
        """A copy of RECORD, which the caller may change."""
        return Record(self.record_bytes or b"", str(self.root))

    @cached_property
    def editable(self) -> bool:
        return unlisted.is_editable(self.info)

    @cached_property
    def _sources(self) -> dict[str, Path]:
        """Where an editable install's packages and modules really are, by their paths."""
        if self.editable and self.record_bytes is not None:
            return unlisted.editable_sources(self.info, self.record)
        return {}

    @cached_property
    def files(self) -> frozenset[str]:
        """What it owns below `root`, without bytecode and the installer's or our own records."""
        paths = {self.metadata_path, *self.record, *unlisted.walk(self._sources)}
        if self.record_bytes is None:
            paths.update(unlisted.files_without_record(self.name, self.info))
        return frozenset(path for path in paths if is_patchable(path, self.metadata_path))

    @cached_property
    def unlisted_files(self) -> list[str]:
        """The files in its top-level packages that its RECORD, if it has one, does not list."""
        if self.record_bytes is None or self.editable:
            return []
        tops = {path.partition("/")[0] for path in self.files}
        paths = {*unlisted.files_without_record(self.name, self.info)}
        tops -= {path.partition("/")[0] for path in paths}
        paths.update(unlisted.walk({top: self.root / top for top in tops}))
        return sorted(
            path
            for path in paths - self.files
            if is_patchable(path, self.metadata_path) and "/." not in f"/{path}"
        )

    def _base(self, path: str) -> tuple[Path, str]:
        """The folder or file that a path starts from, and the rest of the path."""
        for prefix in sorted(self._sources, reverse=True):
            if path == prefix:
                return self._sources[prefix].parent, self._sources[prefix].name
            if path.startswith(f"{prefix}/"):
                return self._sources[prefix], path[len(prefix) + 1 :]
        return self.root, path

    def locate(self, path: str) -> Path:
        base, rest = self._base(path)
        return base / rest

    def read(self, path: str) -> bytes | None:
        return read_if_there(self.locate(path))

    def peek(self, path: str) -> bytes | None:
        """Like `read`, but only the start of a file over the size limit."""
        base, rest = self._base(path)
        return peek(f"{base}/{rest}")

    def linked_folder(self, path: str) -> Path | None:
        """A link among the folders on the way to a file: a write there would land elsewhere."""
        folder, rest = self._base(path)
        for name in rest.split("/")[:-1]:
            folder /= name
            if folder.is_symlink():
                return folder
        return None

    def shadow(self, interpreter: Interpreter, path: str) -> Path | None:
        """What Python would load in place of one of its files, if anything."""
        *folders, filename = path.split("/")
        if not filename.endswith(".py"):
            folders = folders[:1]  # Data is found from its top package, whatever lies between.
        for depth in range(1, len(folders) + 1):
            if not folders[depth - 1].isidentifier():
                return None
            found = locate(interpreter, ".".join(folders[:depth]))
            if found is None:
                return None
            ours = self.locate(path).parents[path.count("/") - depth]
            if os.path.realpath(ours) not in map(os.path.realpath, found.folders):
                if found.file or not found.folders:
                    return found.file or Path(interpreter.executable)
                return None
        stem = filename.removesuffix(".py")
        if stem == filename or not stem.isidentifier():
            return None
        found = locate(interpreter, ".".join(folders if stem == "__init__" else [*folders, stem]))
        if found is None or (found.folders and not found.file):
            return None
        if found.file is None:
            return Path(interpreter.executable)
        return None if _same_entry(found.file, self.locate(path)) else found.file


def _same_entry(first: Path, second: Path) -> bool:
    """Not `samefile`: two environments' links to one cached file are patched separately."""
    return first.name == second.name and first.parent.resolve() == second.parent.resolve()
