"""A release with a patch merged in, conflicts and all, for `edit --patch` to copy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from hatch_patches.drafts.amending import PatchFile
from hatch_patches.drafts.stacking import covers, make_edits, relies_on_pin
from hatch_patches.drafts.writing import render
from hatch_patches.engine.installed import find_installed
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.files import Contents
from hatch_patches.upgrade.update.comparing import misplaceable
from hatch_patches.upgrade.update.patch_queue import PatchQueue, applicability
from hatch_patches.upgrade.update.rebasing import rebase
from hatch_patches.upgrade.update.release_cache import ReleaseCache
from hatch_patches.upgrade.update.target_releases import TargetRelease, pinned

_REJECTS = "edits.rej"


class MergedRelease(NamedTuple):
    files: Archived
    """The release with the patches that come before this one."""
    changes: Contents
    conflicts: list[str]
    notes: list[str]


def chosen_target(destination: Destination, name: str, version: str | None) -> TargetRelease:
    """The release of this `version`, or that the lock pins, or else the installed one."""
    if not destination.lock:
        if destination.environment and not version:
            version = find_installed(destination.environment, name).version
        return TargetRelease.of(destination.releases.pin(name, version or ""), destination)
    targets = pinned(destination, [name])
    chosen = [target for target in targets if version in (None, target.version)]
    if len({target.version for target in chosen}) != 1:
        versions = " and ".join(target.version for target in targets) or "no version"
        hint = "choose one with --release" if targets else "check that it is the right lock file"
        raise PatchesError(f"{destination} pins {versions} of {name}", hint)
    return chosen[0]


@contextmanager
def merged_in(
    patch: Patch, patches: Sequence[Patch], target: TargetRelease
) -> Iterator[MergedRelease]:
    """Makes the edits that still fit, and merges the rest. Raises PatchesError."""
    with ReleaseCache(target.destination.releases) as cache:
        yield _merged(patch, _queue_before(patch, patches, target, cache))


def _merged(patch: Patch, queue: PatchQueue) -> MergedRelease:
    target, version = queue.target, queue.target.version
    file = PatchFile.of(patch)
    beneath = queue.beneath(file.candidate(version))
    tried = beneath.attempt(file.candidate(version))
    edits = tried.result.definition.edits
    base, cause = None, "it fits no release that it covers"
    try:
        base = None if tried.fits and covers(patch, version) else queue.base(patch)
    except Unavailable as error:
        if isinstance(error, Unreachable) and not tried.fits:
            raise
        cause = error.message

    if base is None:
        made, fitting = make_edits(edits, beneath.workspace)
        changes = {path: made.read(path) for paths in fitting.values() for path in paths}
        conflicts, rejects = [], [edit for edit in edits if edit.number not in fitting]
    elif other := queue.blocker(base):
        hint = f"carry that first: patches edit {target.pin.name} --patch {other}"
        raise PatchesError(f"{patch.id} builds on {other}", hint, exit_code=1)
    else:
        distrusted = [edit.number for edit in patch.edits if relies_on_pin(edit)]
        distrusted += misplaceable(tried, base.before.files, base.paths)
        contents, merged = rebase(tried.result.definition, base, beneath, distrusted)
        clashes = [(step, str(problem.path)) for step in merged for problem in step.conflicts]
        changes, conflicts = dict(contents), sorted({path for _, path in clashes})
        # A binary file can hold no conflict markers.
        rejects = [step.edit for step, path in clashes if path not in step.changes]
    if rejects:
        changes[_REJECTS] = _listed(rejects, file)
        conflicts.append(_REJECTS)
    notes = [f"there is nothing to merge {patch.id} from: {cause}"] if rejects and not base else []
    return MergedRelease(replace(beneath.as_files(), version=version), changes, conflicts, notes)


def _queue_before(
    patch: Patch, patches: Sequence[Patch], target: TargetRelease, cache: ReleaseCache
) -> PatchQueue:
    if not (gate := applicability(patch, target, [patch.id])).is_wanted:
        why = gate.problems[0].message if gate.problems else gate.note
        hint = "choose another release, or change the patch's gate first"
        raise PatchesError(f"{patch.id} is not for this release: {why}", hint, exit_code=1)
    queue = PatchQueue(target, cache)
    for other in patches:
        if other.id < patch.id and target.pin.name in other.packages:
            gate = applicability(other, target, [patch.id])
            (queue.add if gate.is_wanted else queue.pass_over)(other, gate)
    return queue


def _listed(edits: Sequence[Edit], file: PatchFile) -> bytes:
    parts = [b"# These edits do not fit. Make them in this copy, then delete this file.\n"]
    for edit in edits:
        parts += [render({"edit": [file.slots[edit.number - 1].table]}), edit.attachment or b""]
    return b"\n".join(parts)
