"""A distribution as it is on disk, seen through its ledger."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from hatch_patches.model.large_files import peek
from hatch_patches.model.ledger import Ledger, fingerprint
from hatch_patches.targets import scripts
from hatch_patches.targets.bytecode import (
    Bytecode,
    BytecodeFinder,
    by_stem,
    level_of,
    stem_of,
    with_old_bytecode,
)
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.files import Compiled, Contents
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.record import Record

_JOBS_AT_ONCE = 100  # On its way to the target and back, each is held several times.


class Installed:
    """The `Files` of an installed distribution, and how the disk now differs from its ledger."""

    def __init__(
        self, distribution: Distribution, interpreter: Interpreter, ledger: Ledger
    ) -> None:
        self.distribution = distribution
        self.interpreter = interpreter
        self.ledger = ledger
        self.name = distribution.name
        self.version = ledger.version
        self.python = self.oldest_python = interpreter.version
        self.metadata_path = distribution.metadata_path

    def original_paths(self) -> set[str]:
        added = {path for path, file in self.ledger.files.items() if file.original is None}
        return {*self.distribution.files, *self.ledger.files} - added

    def original(self, path: str) -> bytes | None:
        if path in self.ledger.files:
            return self.ledger.files[path].original
        return self.distribution.read(path) if path in self.distribution.files else None

    def peek(self, path: str) -> bytes | None:
        """Like `original`, but only the start of a file on disk that is over the size limit."""
        if path in self.ledger.files:
            return self.ledger.files[path].original
        return self.distribution.peek(path) if path in self.distribution.files else None

    def is_edited_in_place(self, path: str) -> bool:
        """Whether the file's original differs from the hash that its installer gave it."""
        if path in self.ledger.files:
            data = self.original(path)
            return data is not None and self._original_rows.vouches_for(path, data) is False
        file, record = self.distribution.locate(path), self.distribution.record
        return file.is_file() and record.vouches_for(path, file) is False

    @cached_property
    def _original_rows(self) -> Record:
        record = Record(b"")
        for position, (path, (_, row)) in enumerate(self.ledger.rows.items()):
            record.restore(path, position, row)
        return record

    def neighbour(self, path: str) -> bytes | None:
        try:
            is_own = path in self.distribution.files or path in self.ledger.files
            return None if is_own else peek(f"{self.distribution.root}/{path}")
        except (OSError, ValueError):
            return None

    def loaded_instead(self, path: str, deleted: Collection[str]) -> str | None:
        other = self.distribution.shadow(self.interpreter, path)
        return None if not other or other in map(self.distribution.locate, deleted) else str(other)

    def compile(self, contents: Contents) -> Compiled:
        """Has the target interpreter compile each source, and rebuild the bytecode that it had."""
        finder = BytecodeFinder(self.interpreter)
        caches = {path: self._bytecode_of(path, finder) for path in contents}
        jobs = [
            (path, data, level)
            for path, data in contents.items()
            if data is not None and path.endswith(".py")
            for level in sorted({0, *(cache.level or 0 for cache in caches[path])})
        ]
        built, errors = {}, {}
        answers = (
            answer
            for start in range(0, len(jobs), _JOBS_AT_ONCE)
            for answer in scripts.call(
                self.interpreter, "build", jobs[start : start + _JOBS_AT_ONCE]
            )
        )
        for (path, _, level), answer in zip(jobs, answers, strict=True):
            if isinstance(answer, bytes):
                built[path, level] = answer
            elif level == 0:
                errors[path] = answer
        bytecode = {
            file: None if level is None else built.get((path, level))
            for path in contents
            for file, level in caches[path]
        }
        return Compiled(self.python, errors, bytecode)

    def _bytecode_of(self, path: str, finder: BytecodeFinder) -> list[Bytecode]:
        """The bytecode that is there, and that which went when a patch deleted the source."""
        source = self.distribution.locate(path)
        found = finder.of(source)
        for file in self._removed_bytecode.get(stem_of(source), ()):
            if (level := level_of(self.interpreter, source, file)) is not None:
                found.append(Bytecode(file, level))
        return list(dict.fromkeys(found))

    @cached_property
    def _removed_bytecode(self) -> dict[str, list[Path]]:
        rows = (row for row in self.ledger.rows if row.endswith(".pyc"))
        return by_stem(self.distribution.root / row for row in rows)

    @cached_property
    def _differing(self) -> dict[str, str | None]:
        """The fingerprint of each of the ledger's files that is not as it was patched."""
        files = self.ledger.files
        now = {path: fingerprint(self.distribution.locate(path)) for path in files}
        return {path: found for path, found in now.items() if found != files[path].patched}

    @cached_property
    def restored(self) -> set[str]:
        """Files that are the original again, as after `apt reinstall` or `git checkout`."""
        return {
            path
            for path, found in self._differing.items()
            if found == fingerprint(self.original(path))
        }

    @cached_property
    def modified(self) -> set[str]:
        """Files that hold something that we have neither written nor saved."""
        return self._differing.keys() - self.restored

    @cached_property
    def out_of_date(self) -> dict[str, str]:
        """For each patched file that needs writing again, why."""
        intact = {
            path: self.distribution.read(path)
            for path in self.ledger.files
            if path not in self._differing
        }
        reasons = {path: f"{path} is the original again" for path in self.restored}
        reasons |= dict.fromkeys(self.modified, "a file has been changed since it was patched")
        reasons |= {
            path: f"RECORD is wrong about {path}"
            for path, data in intact.items()
            if not self._is_listed(path, data)
        }
        return reasons | self.old_bytecode(intact)

    def _is_listed(self, path: str, data: bytes | None) -> bool:
        distribution = self.distribution
        if distribution.record_bytes is None:
            return True
        if distribution.ledger_path not in distribution.record:
            return False
        is_elsewhere = distribution.locate(path) != distribution.root / path
        return data is None or is_elsewhere or bool(distribution.record.vouches_for(path, data))

    def old_bytecode(self, contents: Contents) -> dict[str, str]:
        """For each of these files whose bytecode is that of other content, a sentence saying so."""
        paths = {self.distribution.locate(path): path for path in contents}
        sources = {file: contents[path] for file, path in paths.items()}
        old = [paths[file] for file in with_old_bytecode(self.interpreter, sources)]
        return {path: f"the bytecode of {path} would run other code" for path in old}
