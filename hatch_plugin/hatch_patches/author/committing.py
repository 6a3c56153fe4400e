"""From the changes in a scratch copy to a new patch, or to an amended one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hatch_patches.author.neighbours import (
    NewPatch,
    checked,
    draft_beside,
    find_neighbours,
    with_doubts,
)
from hatch_patches.author.scratch import Amending, Scratch, note_commit
from hatch_patches.drafts.amending import PatchFile
from hatch_patches.drafts.changes import is_generated, with_changes
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.folder import loaded_to_amend
from hatch_patches.drafts.resaving import resave, unused_sources
from hatch_patches.drafts.stacking import Stacked, make_edits, relies_on_pin
from hatch_patches.engine.installed import installed_if_there
from hatch_patches.engine.obstacles import edited_in_place
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Edit, Patch, short_digest
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range
from hatch_patches.patchfiles import find_patches
from hatch_patches.targets.files import Contents

_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7}|\|{7})(?: .*)?\r?$")
_DIVIDER = re.compile(rb"(?m)^={7}\r?$")


class Amended(NamedTuple):
    result: Result
    written: Sequence[Path] = ()
    """Nothing is, unless the result is `ok`."""
    unused: Sequence[Path] = ()
    """The sources that no patch names any more."""


def commit_new(blank: Draft, scratch: Scratch, folder: Path) -> NewPatch:
    """The patch that makes the copy's changes, to go into `folder`. Raises PatchesError."""
    if not scratch.changes:
        hint = "edit its files first; other line ends alone do not count"
        message = "nothing has changed in the scratch copy"
        raise PatchesError(message, hint, exit_code=1, code="no-change")
    installed = installed_if_there(scratch.environment, scratch.files.name)
    is_there = installed and installed.version == scratch.files.version
    release = Stacked(installed if installed and is_there else scratch.files, installed)
    neighbours = find_neighbours(blank, release, scratch.applied, folder, scratch.environment)
    return draft_beside(blank, scratch.changes, release, neighbours)


def amending(patch: Patch, version: str, conflicts: list[str]) -> Amending:
    """What a copy must know of the patch that it is to amend."""
    assert patch.file
    return Amending(patch.id, os.path.abspath(patch.file), _digests(patch, version), conflicts)


def commit_amendment(
    copy: Path, scratch: Scratch, folder: Path, keys: Mapping[str, Any]
) -> Amended:
    """Makes the copy's patch, in `folder`, give its files on its release. Raises PatchesError.

    `keys` are set on the patch; a list adds to the patch's own.
    """
    amended, version = scratch.amending, scratch.files.version
    assert amended
    with loaded_to_amend(partial(find_patches, [folder])) as patches:
        patch = next((patch for patch in patches if patch.id == amended.id), None)
        if patch is None:
            hint = "pass --patches with its folder"
            raise PatchesError(f"{folder} has no patch {amended.id}", hint)
        if not set(_digests(patch, version)).issubset(amended.digests):
            hint = "run `patches edit` again, and copy your changes over"
            raise PatchesError(f"{patch.file} has other edits than when this copy was made", hint)
        _refuse_markers(scratch, amended.conflicts)
        file = PatchFile.of(patch)
        for key, value in keys.items():
            is_list = isinstance(value, list)
            file = file.with_items(key, value) if is_list else file.with_keys({key: value})
        release = Stacked(
            scratch.files, installed_if_there(scratch.environment, scratch.files.name)
        )
        file, result = _amended(file, release, scratch.changes)
        # Its earlier checks may be for another machine, and nothing here would get past them.
        new_checks = [check for check in file.patch.checks if check not in patch.checks]
        result = checked(result, new_checks, release, scratch.applied)
        if not result.ok:
            return Amended(result)
        if not file.is_changed and not scratch.has_committed:
            message = f"{patch.id} already gives the files of the scratch copy"
            raise PatchesError(message, "edit them first", exit_code=1, code="no-change")
        note_commit(copy, _digests(file.patch, version))
        return Amended(result, resave([file], patches), unused_sources(file, patches))


def _digests(patch: Patch, version: str) -> list[str]:
    """Of its edits and of each source apart, as a kill may leave some of the files written."""
    edits = patch.for_release(version).edits
    tables = patch._replace(edits=tuple(edit._replace(attachment=None) for edit in edits))
    return [tables.digest, *(short_digest(edit.attachment or b"") for edit in edits)]


def _amended(file: PatchFile, release: Stacked, changes: Contents) -> tuple[PatchFile, Result]:
    files, installed, version = release.files, release.installed, release.files.version
    is_retired = in_range(file.patch.gate.fixed_in, version)
    if not changes:
        file = file if is_retired else file.retired(version)
        return file, Result(file.patch, files.name, version, State.FIXED)
    if is_retired:
        hint = "take this release out of `fixed-in`, and commit again"
        raise PatchesError(
            f"{file.patch.id} is retired on {files.name} {version}", hint, exit_code=1
        )

    def wanted(path: str) -> bytes | None:
        return changes[path] if path in changes else files.original(path)

    widened = file.widened(version)
    edits = widened.patch.for_release(version).edits
    pinned = [e.number for e in file.patch.edits if widened is not file and relies_on_pin(e)]
    kept = [edit for edit in edits if edit.number not in pinned]
    # An edit stays as it is written if it fits, and the copy has just its result in its files.
    while True:
        made, fitting = make_edits(kept, release.workspace)
        paths = sorted(set(changes).union(*fitting.values()))
        rest = {path: wanted(path) for path in paths if made.read(path) != wanted(path)}
        kept = [e for e in kept if e.number in fitting and not rest.keys() & fitting[e.number]]
        if rest and len(kept) == len(edits) and _is_our_diff(kept[-1]):
            kept.pop()  # One diff reads better than two.
        if len(kept) == len(fitting):
            break

    if (numbers := [edit.number for edit in edits if edit not in kept]) or rest:
        draft = Draft(release.as_files(made), "rest", file.patch.reason, [])
        widened = widened.with_draft(numbers, version, with_changes(draft, rest) if rest else draft)
    tried = release.attempt(widened.patch)
    after = tried.after.workspace
    if tried.fits and any(after.read(path) != wanted(path) for path in {*changes, *tried.paths}):
        hint = f"make a new patch, with `patches edit {files.name}`"
        raise PatchesError("the amended patch would not give these files", hint, exit_code=1)
    is_there = installed and installed.version == version
    doubts = edited_in_place(installed, changes) if installed and is_there else ()
    return widened, with_doubts(tried.result, doubts)


def _is_our_diff(edit: Edit) -> bool:
    return edit.op == "apply-diff" and is_generated(edit.value("source"), edit.attachment or b"")


def _refuse_markers(scratch: Scratch, conflicts: Sequence[str]) -> None:
    """A line of seven `=` may underline a heading, so it counts only where a conflict was."""
    for rejects in set(conflicts).intersection(scratch.ignored):
        hint = "make them by hand in the copy, then delete that file"
        message = f"{rejects} lists edits that did not fit"
        raise PatchesError(message, hint, exit_code=1, code="conflict-markers")
    places = []
    for path, data in scratch.changes.items():
        for pattern in (_MARKER, _DIVIDER) if path in conflicts else (_MARKER,):
            found = list(pattern.finditer(data or b""))
            if data and len(found) > len(pattern.findall(scratch.files.original(path) or b"")):
                line = data.count(b"\n", 0, found[0].start()) + 1
                places.append(f"{path}:{line}")
                break
    if places:
        hint = (
            "keep what is right of the two sides, and delete the <<<<<<<, ======= and >>>>>>> lines"
        )
        message = f"conflict markers are left in {', '.join(places)}"
        raise PatchesError(message, hint, exit_code=1, code="conflict-markers")
