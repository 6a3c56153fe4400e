"""Everything that new content brings with it: bytecode, the ledger and RECORD."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from hatch_patches.ledger.format import dump_ledger
from hatch_patches.model.ledger import Ledger, PatchedFile, fingerprint
from hatch_patches.plan.stack import Stack
from hatch_patches.targets.bytecode import by_stem, level_of, stem_of
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.record import Record
from hatch_patches.write.journal import Write

NewBytecode = Mapping[Path, bytes | None]


def writes_for(
    installed: Installed,
    stack: Stack,
    contents: Contents,
    bytecode: NewBytecode,
    neighbours: list[Distribution],
) -> list[Write]:
    """The writes that leave exactly the stack's patches in place, given what must change."""
    distribution, before, applied = installed.distribution, installed.ledger, stack.applied
    files = {
        path: _entry(installed, path, stack.originals.read(path), contents[path])
        if path in contents
        else before.files[path]
        for path in stack.files
    }
    record = _original_record(installed)
    current = {
        path: contents[path] if path in contents else distribution.read(path) for path in files
    }
    rows = _update_record(record, installed, current, bytecode)
    # RECORD must not come to vouch for a change that someone else has made.
    for path in installed.modified.intersection(files).difference(contents):
        if path in distribution.record:
            record.restore(path, *distribution.record.row(path))
    ledger = dump_ledger(Ledger(before.version, applied, files, rows)) if applied else None
    if ledger:
        record.update(distribution.ledger_path, ledger)

    writes = [Write(file, data) for file, data in bytecode.items()]
    for path, data in contents.items():
        mode = before.files[path].mode if path in before.files else None
        writes.append(Write(distribution.locate(path), data, mode or 0o644))
    writes += _neighbours_records(installed, contents, neighbours)
    if distribution.record_bytes is not None:
        writes.append(Write(distribution.root / distribution.record_path, bytes(record)))
    writes.append(Write(distribution.root / distribution.ledger_path, ledger))
    return [write for write in writes if not _is_done(write)]


def _is_done(write: Write) -> bool:
    return fingerprint(write.data) == fingerprint(write.file)


def _entry(
    installed: Installed, path: str, original: bytes | None, data: bytes | None
) -> PatchedFile:
    file, earlier = installed.distribution.locate(path), installed.ledger.files.get(path)
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else earlier and earlier.mode
    return PatchedFile(original, fingerprint(data), mode if data is None else None)


def _original_record(installed: Installed) -> Record:
    """RECORD as the installer left it."""
    distribution, ledger = installed.distribution, installed.ledger
    record = distribution.read_record()
    record.remove(distribution.ledger_path)
    for path, file in ledger.files.items():
        if file.original is None and path not in ledger.rows:
            record.remove(path)
    for path, (position, row) in sorted(ledger.rows.items(), key=lambda item: item[1]):
        record.restore(path, position, row)
    return record


def _update_record(
    record: Record, installed: Installed, patched: Contents, bytecode: NewBytecode
) -> dict[str, tuple[int, str]]:
    """Makes RECORD true, and returns the rows that reverting must bring back."""
    distribution = installed.distribution
    gone = by_stem(distribution.locate(path) for path, data in patched.items() if data is None)
    caches = {os.path.relpath(file, distribution.root): file for file in bytecode}
    goes_with_source = {
        row
        for row in {*caches, *installed.ledger.rows}
        for source in gone.get(stem_of(Path(row)), ())
        if level_of(installed.interpreter, source, distribution.root / row) is not None
    }
    for row, file in caches.items():
        pyc = bytecode[file]
        if pyc is None and row not in goes_with_source:
            record.remove(row)
        elif pyc is not None and record.algorithm(row):
            record.update(row, pyc)

    rows = {path: record.row(path) for path in (*patched, *goes_with_source) if path in record}
    for row in goes_with_source:
        record.remove(row)
    for path, data in sorted(patched.items()):
        if data is None:
            record.remove(path)
        elif distribution.locate(path) == distribution.root / path:  # Not an editable's source.
            record.update(path, data)
    return rows


def _neighbours_records(
    installed: Installed, contents: Contents, neighbours: list[Distribution]
) -> Iterator[Write]:
    """Where two distributions claim one file, a row that was true stays true."""
    for neighbour in neighbours:
        record = neighbour.read_record()
        for path, data in contents.items():
            if data is not None and record.vouches_for(path, installed.distribution.locate(path)):
                record.update(path, data)
        yield Write(neighbour.root / neighbour.record_path, bytes(record))
