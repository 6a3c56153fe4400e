"""Finds the bytecode of a source file, and tells whether it could run other code."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from hatch_patches.targets import scripts
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.unlisted import read_if_there

_TAGGED = r"\.[a-z]+-?\d+(?:[.-].*)?\.pyc"


class Bytecode(NamedTuple):
    file: Path
    level: int | None
    """Its optimisation level; None if it is for another interpreter, or is pytest's."""


def _levels(interpreter: Interpreter, source: Path) -> dict[str, int]:
    stem = f"{source.stem}.{interpreter.cache_tag}"
    return {f"{stem}.pyc": 0, f"{stem}.opt-1.pyc": 1, f"{stem}.opt-2.pyc": 2}


def level_of(interpreter: Interpreter, source: Path, file: Path) -> int | None:
    """The optimisation level at which the target would write this file for a source, if any."""
    beside = file.parent == source.parent / "__pycache__"
    return _levels(interpreter, source).get(file.name) if beside else None


def stem_of(file: Path) -> str:
    """What the names of a source and of its bytecode both start with."""
    return file.name.partition(".")[0]


def by_stem(files: Iterable[Path]) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = {}
    for file in files:
        groups.setdefault(stem_of(file), []).append(file)
    return groups


class BytecodeFinder:
    """It lists each folder once, and so does not see what is written later."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._listed: dict[Path, dict[str, list[Path]]] = {}

    def of(self, source: Path) -> list[Bytecode]:
        if source.suffix != ".py":
            return []
        folders = [source.parent / "__pycache__"]
        if prefix := self._interpreter.pycache_prefix:
            folders.append(Path(prefix, *source.parent.parts[1:]))
        found = [
            Bytecode(file, _levels(self._interpreter, source).get(file.name))
            for folder in folders
            for file in self._in(folder).get(stem_of(source), ())
            if file.name.startswith(source.stem)
            and re.fullmatch(_TAGGED, file.name[len(source.stem) :])
        ]
        # `compileall -b` writes this one, which runs as soon as the source is deleted.
        if (beside := source.with_suffix(".pyc")).is_file():
            found.append(Bytecode(beside, 0))
        return found

    def _in(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listed:
            names = sorted(os.listdir(folder)) if os.path.isdir(folder) else ()
            self._listed[folder] = by_stem(folder / name for name in names)
        return self._listed[folder]


def bytecode_of(interpreter: Interpreter, source: Path) -> list[Bytecode]:
    """The bytecode of one source. For many, a `BytecodeFinder` is quicker."""
    return BytecodeFinder(interpreter).of(source)


def with_old_bytecode(interpreter: Interpreter, sources: Mapping[Path, bytes | None]) -> set[Path]:
    """The sources, given with their content, that have bytecode of some other content."""
    old, suspects, finder = set(), [], BytecodeFinder(interpreter)
    for source, data in sources.items():
        for file, level in finder.of(source):
            if data is None and file.parent == source.parent:
                old.add(source)
            elif data is not None and level is not None:
                pyc = read_if_there(file) or b""
                if file.parent == source.parent or _is_trusted(pyc, len(data)):
                    suspects.append((source, (pyc, data, level)))
    verdicts = scripts.call(interpreter, "runs_other_code", [call for _, call in suspects])
    return old | {source for (source, _), other in zip(suspects, verdicts, strict=True) if other}


def _is_trusted(pyc: bytes, size: int) -> bool:
    """Whether Python could run it without reading the source.

    The time in the header is left out of account: image builders rewrite the files' times.
    """
    flags = int.from_bytes(pyc[4:8], "little")
    return flags == 0b01 or (flags == 0 and pyc[12:16] == size.to_bytes(4, "little"))
