"""What an installed distribution tells of its release: where it came from, and its hashes."""

from __future__ import annotations

import json
from contextlib import suppress

from hatch_patches.releases.files import hashes_in
from hatch_patches.releases.pins import Pin, direct_pin
from hatch_patches.targets.files import Files, is_patchable
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.record import Record


def installed_pin(installed: Installed) -> Pin:
    """The release of that version, unless the installer has noted another origin (PEP 610)."""
    distribution = installed.distribution
    pin = Pin(installed.name, installed.version)
    if distribution.editable:
        pin = pin._replace(origin="path", location="an editable install")
    if (distribution.read(f"{distribution.info.name}/INSTALLER") or b"").strip() == b"conda":
        return pin._replace(record=_record(installed))  # It notes its build machine's folder.
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        origin = json.loads((distribution.info / "direct_url.json").read_bytes())
        hashes = hashes_in(origin.get("archive_info", {}).get("hashes"))
        pin = direct_pin(
            pin.name, origin["url"], distribution.root, hashes, is_git="vcs_info" in origin
        )
    return pin._replace(name=installed.name, version=installed.version, record=_record(installed))


def _record(installed: Installed) -> bytes:
    """The rows that the release's own files had before any patch."""
    record = installed.distribution.read_record()
    for path in installed.ledger.files:
        record.remove(path)
    for path, (position, row) in installed.ledger.rows.items():
        record.restore(path, position, row)
    kept = {path for path in record if is_release_file(path) and record.algorithm(path)}
    # A package that is only metadata has nothing else to be known by.
    for path in set(record) - (kept or {installed.metadata_path}):
        record.remove(path)
    return bytes(record)


def is_release_file(path: str) -> bool:
    """False for bytecode, scripts and metadata, which an installer writes or adds to."""
    return is_patchable(path, "") and not path.partition("/")[0].endswith(".dist-info")


def disagreement(files: Files, rows: bytes, *, is_whole: bool) -> str:
    """The first file that shows these not to be the installed ones; empty if none does.

    An sdist is not `is_whole`: a build leaves some of its files out, and makes others.
    """
    record = Record(rows)
    paths = set(filter(is_release_file, files.original_paths()))
    listed: set[str] = set(record)
    if not any(map(is_release_file, listed)):
        metadata = files.original(files.metadata_path)
        return next((path for path in listed if not record.vouches_for(path, metadata)), "")
    modules = sorted(path for path in listed if path.endswith(".py"))
    if len(absent := [path for path in modules if path not in paths]) * 2 > len(modules):
        return absent[0]
    if is_whole:
        tops = {path.partition("/")[0] for path in paths}
        compared = paths | {path for path in listed if path.partition("/")[0] in tops}
    else:
        compared = paths.intersection(modules)
    wrong = (
        path for path in sorted(compared) if not record.vouches_for(path, files.original(path))
    )
    return next(wrong, "")
