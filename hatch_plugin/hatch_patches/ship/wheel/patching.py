"""Puts planned patches into a wheel with their ledger and version, and takes them out again."""

from __future__ import annotations

import hashlib
import json
import stat
from collections.abc import Iterable, Iterator
from zipfile import ZipInfo

from packaging.version import Version

from hatch_patches.engine.trial import Trial
from hatch_patches.ledger.format import dump_ledger
from hatch_patches.model.change import Change
from hatch_patches.model.ledger import Applied, Ledger, PatchedFile, fingerprint
from hatch_patches.model.problems import Problem, refused
from hatch_patches.model.versions import published
from hatch_patches.plan.workspace import Workspace
from hatch_patches.releases.archives import ledger_in
from hatch_patches.releases.errors import Unavailable
from hatch_patches.ship.wheel.members import Wheel, metadata_with
from hatch_patches.ship.wheel.reading import SourceWheel
from hatch_patches.targets.record import Record

_DIGEST_LENGTH = 12


def patched(wheel: Wheel, trial: Trial, digest: str) -> Wheel:
    """The wheel with the trial's files, their ledger, and the digest in its version."""
    separator = "." if Version(wheel.version).local else "+"
    return _as_version(wheel, trial, f"{wheel.version}{separator}patched.{digest}")


def digest_of(plans: Iterable[tuple[Wheel, Trial]]) -> str:
    """Covers the name, mode, content and compression of every member of a release's wheels."""
    members = [
        (name, member.mode, member.hash, _compression(member.content))
        for wheel, trial in sorted(plans, key=lambda plan: plan[0].filename)
        for name, member in _as_version(wheel, trial, wheel.version).in_order()
    ]
    digest = hashlib.sha256(json.dumps(members).encode()).hexdigest()
    # A digest of digits alone would lose its leading zeros when the version is normalized.
    return digest.lstrip("0")[:_DIGEST_LENGTH]


def reserved_paths(wheel: Wheel, trial: Trial) -> Iterator[Problem]:
    """A problem for each file that no wheel can hold, or be without, as the plan has it."""
    for path, data in trial.contents.items():
        is_signature = path.startswith(f"{wheel.info}/RECORD.")
        is_gone = path == f"{wheel.info}/WHEEL" and data is None
        if is_signature or is_gone or path.partition("/")[0].endswith(".data"):
            message = "the wheel format gives this path a meaning of its own"
            yield refused("off-limits", path, message, "leave it out of the patch")


def is_patched(wheel: Wheel) -> bool:
    return wheel.ledger_path in wheel.members or published(wheel.version) != wheel.version


def unpatched(source: SourceWheel) -> tuple[Wheel, list[str]]:
    """A patched wheel as it was before, and the ids of the patches that it held."""
    wheel, hint = source.wheel, "start from the wheel that it was made of"
    if not (ledger := ledger_in(source.path)):
        message = f"{wheel.filename} is patched, and its ledger with the originals is lost"
        raise Unavailable(message, hint, code="ledger-lost")
    names = wheel.names_by_path()
    for path, file in ledger.files.items():
        if fingerprint(source.read(path) if path in names else None) != file.patched:
            message = f"{path} has been changed since {wheel.filename} was patched"
            raise Unavailable(message, hint, code="corrupt-wheel")

    originals = {path: file.original for path, file in ledger.files.items()}
    restored = wheel.holding({**originals, wheel.ledger_path: None})
    members, names = dict(restored.members), restored.names_by_path()
    for path, file in ledger.files.items():
        if file.mode and path in names:
            members[names[path]] = members[names[path]]._replace(mode=stat.S_IFREG | file.mode)
    original = restored._replace(members=members).with_version(published(wheel.version))
    return original, list(ledger.applied)


def _as_version(wheel: Wheel, trial: Trial, version: str) -> Wheel:
    result = wheel.holding(trial.contents).with_version(version)
    return result.holding({result.ledger_path: dump_ledger(_ledger(wheel, result, trial))})


def _ledger(before: Wheel, after: Wheel, trial: Trial) -> Ledger:
    """What `apply` would record, had the original been installed under the new version.

    So `revert`, or a changed patch, leaves the version as the installer knows it.
    """

    def moved(path: str, data: bytes | None) -> tuple[str, bytes | None]:
        if path == before.metadata_path and data:
            data = metadata_with(data, after.version)
        if path.startswith(f"{before.info}/"):
            path = after.info + path.removeprefix(before.info)
        return path, data

    workspace = Workspace(trial.stack.originals)

    def moved_change(change: Change) -> Change:
        if change.path == before.metadata_path:  # A longer version would displace its splices.
            workspace.make(change, "")
            change = Change(change.path, content=workspace.read(change.path))
        path, content = moved(change.path, change.content)
        return Change(path, change.splices, content)

    applied = {
        patch_id: Applied(entry.patch, tuple(map(moved_change, entry.changes)))
        for patch_id, entry in trial.stack.applied.items()
    }
    names, files, record = before.names_by_path(), {}, Record(b"")
    for old_path, data in trial.contents.items():
        path, original = moved(old_path, trial.stack.originals.read(old_path))
        mode = None
        if original is not None:
            record.update(path, original)
            mode = stat.S_IMODE(before.members[names[old_path]].mode) if data is None else None
        files[path] = PatchedFile(original, fingerprint(moved(old_path, data)[1]), mode)
    return Ledger(after.version, applied, files, {path: record.row(path) for path in record})


def _compression(content: bytes | ZipInfo) -> tuple[int, int]:
    if isinstance(content, bytes):
        return 0, len(content)
    return content.compress_type, content.compress_size
