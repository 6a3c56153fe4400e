"""Resolving a conflict by hand: the copy that `edit --patch` makes, and its `commit`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hatch_patches.drafts.amending import PatchFile
from hatch_patches.drafts.changes import real_changes, with_changes
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.merging import Labels, merge
from hatch_patches.drafts.scratch import Amending, Scratch
from hatch_patches.drafts.writing import render
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range
from hatch_patches.patchfiles import find_patches
from hatch_patches.releases.links import Unavailable, Unreachable
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.files import Contents, Files
from hatch_patches.upgrade.update.carrying import candidate, relies_on_pin, stuck_beneath
from hatch_patches.upgrade.update.diff_risks import diffs_of, has_lookalike
from hatch_patches.upgrade.update.shelf import Base, Shelf, covers
from hatch_patches.upgrade.update.stacking import Stack, standing
from hatch_patches.upgrade.update.subjects import Subject
from hatch_patches.upgrade.update.trials import Trials

_REJECTS = "edits.rej"
_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7}|\|{7})(?: .*)?\r?$")
_DIVIDER = re.compile(rb"(?m)^={7}\r?$")


class Opened(NamedTuple):
    """A release with a patch merged in."""

    files: Archived
    """The release with the patches that come before this one."""
    changes: Contents
    amending: Amending


def merged_in(patch: Patch, patches: Sequence[Patch], subject: Subject, shelf: Shelf) -> Opened:
    """Makes the edits that still fit, and merges the rest. Raises PatchesError and Unavailable."""
    stands = standing(patch, subject, [patch.id])
    if not stands.is_wanted:
        why = stands.problem.message if stands.problem else stands.note
        hint = "choose another release, or change the patch's gate first"
        raise PatchesError(f"{patch.id} is not for this release: {why}", hint, exit_code=1)
    stack = Stack(subject, shelf)
    for other in patches:
        if other.id < patch.id and subject.pin.name in other.packages:
            its = standing(other, subject, [patch.id])
            (stack.add if its.is_wanted else stack.pass_over)(other, its)

    version, trials = subject.version, shelf.trials(subject)
    file = PatchFile.of(patch)
    beneath = stack.beneath(candidate(file, version))
    tried = trials.on_top(beneath, candidate(file, version))
    changes = {path: tried.after.read(path) for path in tried.result.files}
    conflicts: list[str] = []
    if not (tried.result.ok and covers(patch, version)):
        base, cause = None, "it fits no release that it covers"
        try:
            base = shelf.base(patch._replace(skip_if_gone=False), subject, stack.earlier)
        except Unavailable as error:
            if isinstance(error, Unreachable) and not tried.result.ok:
                raise
            cause = error.message
        if base and (other_id := stuck_beneath(base, stack.stuck)):
            hint = f"carry that first: patches edit {subject.pin.name} --patch {other_id}"
            raise PatchesError(f"{patch.id} builds on {other_id}", hint, exit_code=1)
        if base:
            changes, conflicts = _merged_from(base, file, trials, beneath)
        elif not tried.result.ok:
            shelf.warnings.append(f"there is nothing to merge {patch.id} from: {cause}")
            changes, conflicts = _with_rejects(file, trials, beneath), [_REJECTS]
    digest = patch.for_release(version).digest
    amending = Amending(patch.id, os.path.abspath(file.path), [digest], conflicts)
    return Opened(trials.as_files(trials.workspace(beneath)), changes, amending)


def _merged_from(
    base: Base, file: PatchFile, trials: Trials, beneath: Sequence[Patch]
) -> tuple[dict[str, bytes | None], list[str]]:
    """The changed files, and those of them that have conflicts."""
    version = trials.files.version
    patch, own = candidate(file, version).for_release(version), file.patch.for_release(version)
    doubted = [
        edit.number
        for edit in diffs_of(own)
        if has_lookalike(edit, base.trials.files, base.tried.paths)
    ]
    trusted = [e.number for e in own.edits if not relies_on_pin(e) and e.number not in doubted]
    fitting = _fitting(trials, beneath, _only(patch, trusted))
    before = [_only(own, list(fitting))] if fitting else []
    if before and not base.trials.on_top(base.beneath, before[0]).result.ok:
        fitting, before = {}, []
    old = base.trials.workspace([*base.beneath, *before])
    new = trials.workspace([*beneath, _only(patch, list(fitting))] if fitting else beneath)
    labels = Labels(f"{trials.files.name} {version}", base.version, patch.id)
    changes, conflicts = merge(old, base.tried.after, new, base.tried.paths, labels)
    made = {path: new.read(path) for paths in fitting.values() for path in paths}
    return made | changes, conflicts


def _with_rejects(
    file: PatchFile, trials: Trials, beneath: Sequence[Patch]
) -> dict[str, bytes | None]:
    """The files after the edits that fit, and a file that lists the others."""
    version = trials.files.version
    patch = candidate(file, version).for_release(version)
    fitting = _fitting(trials, beneath, patch)
    made = trials.workspace([*beneath, _only(patch, list(fitting))] if fitting else beneath)
    rejects = [b"# These edits do not fit. Make them in this copy, then delete this file.\n"]
    for edit in (edit for edit in patch.edits if edit.number not in fitting):
        rejects += [render({"edit": [file.slots[edit.number - 1].table]}), edit.attachment or b""]
    changes = {path: made.read(path) for paths in fitting.values() for path in paths}
    return changes | {_REJECTS: b"\n".join(rejects)}


def _only(patch: Patch, numbers: Sequence[int]) -> Patch:
    return patch._replace(edits=tuple(edit for edit in patch.edits if edit.number in numbers))


def _fitting(trials: Trials, beneath: Sequence[Patch], patch: Patch) -> dict[int, set[str]]:
    """The edits that fit without the others, by number, each with the files that it changes."""
    is_whole = bool(patch.edits) and trials.on_top(beneath, patch).result.ok
    fitting: dict[int, set[str]] = {}
    before = trials.workspace(beneath)
    for edit in patch.edits:
        tried = trials.on_top(beneath, _only(patch, [*fitting, edit.number]))
        if tried.result.ok:
            paths = tried.result.files
            fitting[edit.number] = {p for p in paths if tried.after.read(p) != before.read(p)}
            before = tried.after
        elif is_whole:  # It needs an edit that comes after it.
            fitting[edit.number] = set(trials.on_top(beneath, patch).result.files)
    return fitting


def find_amended(amending: Amending, folder: Path, *, is_named: bool) -> tuple[Patch, list[Patch]]:
    """The patch, and all in its folder. `folder` counts if it `is_named`, or the file is gone."""
    stored = Path(amending.file)
    if stored.exists() and not is_named:
        folder = Path(os.path.relpath(stored.parents[amending.id.count("/")]))
    patches = find_patches([folder])
    for patch in patches:
        if patch.id == amending.id:
            return patch, patches
    raise PatchesError(f"{folder} has no patch {amending.id}", "pass --patches with its folder")


def amend(
    scratch: Scratch, amending: Amending, patch: Patch, keys: Mapping[str, str]
) -> tuple[PatchFile, Result]:
    """The patch file that gives the copy's files on the copy's release. Raises PatchesError."""
    files, version = scratch.files, scratch.files.version
    if patch.for_release(version).digest not in amending.digests:
        hint = "run `patches edit` again, and copy your changes over"
        raise PatchesError(f"{patch.file} has other edits than when this copy was made", hint)
    if _REJECTS in amending.conflicts and _REJECTS in scratch.ignored:
        message = f"{_REJECTS} lists edits that did not fit"
        hint = "make them by hand in the copy, then delete that file"
        raise PatchesError(message, hint, exit_code=1, code="conflict-markers")
    changes = real_changes(files, scratch.changes)
    _refuse_markers(files, changes, amending.conflicts)
    file = PatchFile.of(patch)
    file = file.with_keys(keys) if keys else file
    if not changes:
        if not in_range(patch.gate.fixed_in, version):
            file = file.retired(version)
        return _changed(file), Result(file.patch, files.name, version, State.FIXED)

    def wanted(path: str) -> bytes | None:
        return changes[path] if path in changes else files.original(path)

    if in_range(patch.gate.fixed_in, version):
        hint = "take this release out of `fixed-in`, and commit again"
        raise PatchesError(f"{patch.id} is retired on {files.name} {version}", hint, exit_code=1)
    trials, widened = Trials(files), file.widened(version)
    active = candidate(file, version).for_release(version)
    is_new_release = widened is not file
    untrusted = [e.number for e in patch.edits if is_new_release and relies_on_pin(e)]
    kept = [edit.number for edit in active.edits if edit.number not in untrusted]
    # An edit stays as it is written if it fits, and the copy has just its result in its files.
    while True:
        fitting = _fitting(trials, [], _only(active, kept))
        made = trials.workspace([_only(active, list(fitting))] if fitting else [])
        paths = set(changes).union(*fitting.values())
        rest = {path: wanted(path) for path in sorted(paths) if made.read(path) != wanted(path)}
        kept = [number for number, its in fitting.items() if its.isdisjoint(rest)]
        if rest and len(kept) == len(active.edits) and active.edits[-1] in diffs_of(active):
            kept.pop()  # One diff reads better than two.
        if kept == list(fitting):
            break

    numbers = [edit.number for edit in active.edits if edit.number not in kept]
    if numbers or rest:
        draft = Draft(
            trials.as_files(made), widened.source_stem(numbers, version), patch.reason, []
        )
        draft = with_changes(draft, rest, [])[0] if rest else draft
        widened = widened.with_edits_replaced(numbers, version, draft.edits, draft.sources)
    tried = trials.on_top([], widened.patch)
    if problems := tried.result.problems:
        raise PatchesError("\n".join(map(str, problems)), exit_code=1, code=problems[0].code)
    if any(tried.after.read(path) != wanted(path) for path in {*changes, *tried.result.files}):
        hint = f"make a new patch, with `patches edit {files.name}`"
        raise PatchesError("the amended patch would not give these files", hint, exit_code=1)
    return _changed(widened), tried.result


def _changed(file: PatchFile) -> PatchFile:
    if not file.is_changed:
        message = f"{file.stored.id} already gives the files of the scratch copy"
        raise PatchesError(message, "edit them first", exit_code=1, code="no-change")
    return file


def _refuse_markers(files: Files, changes: Contents, conflicts: Sequence[str]) -> None:
    """A line of seven `=` may underline a heading, so it counts only where a conflict was."""
    places = []
    for path, data in changes.items():
        for pattern in (_MARKER, _DIVIDER) if path in conflicts else (_MARKER,):
            found = list(pattern.finditer(data or b""))
            if data and len(found) > len(pattern.findall(files.original(path) or b"")):
                line = data.count(b"\n", 0, found[0].start()) + 1
                places.append(f"{path}:{line}")
                break
    if places:
        hint = (
            "keep what is right of the two sides, and delete the <<<<<<<, ======= and >>>>>>> lines"
        )
        message = f"conflict markers are left in {', '.join(places)}"
        raise PatchesError(message, hint, exit_code=1, code="conflict-markers")
