"""The one way to carry edits to another release: each as it is, or else by a three-way merge."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hatch_patches.drafts.merging import Labels, merge
from hatch_patches.drafts.stacking import Stacked, Tried, make_edits
from hatch_patches.model.change import Change
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.plan.workspace import Workspace
from hatch_patches.targets.files import Contents
from hatch_patches.upgrade.update.comparing import has_result, is_diff


class MergedEdit(NamedTuple):
    """An edit that does not fit, and what stands in for it."""

    edit: Edit
    before: Workspace
    changes: Contents
    """Conflict markers included. Empty if upstream has the result."""
    conflicts: list[Problem]

    @property
    def is_upstream(self) -> bool:
        return not (self.changes or self.conflicts)


class Rebased(NamedTuple):
    contents: Contents
    """The files that the edits and the merges change."""
    merged: list[MergedEdit]


def conflict(why: str, path: str | None = None, edit: str = "") -> Problem:
    return Problem(State.DRIFTED, why, "merge it by hand", path, code="merge-conflict", edit=edit)


def rebase(patch: Patch, base: Tried, onto: Stacked, distrusted: Collection[int]) -> Rebased:
    """Makes on `onto` what the patch made on its `base`. A `distrusted` edit is always merged."""
    release, since = onto.files, base.before.files.version
    labels = Labels(f"{release.name} {release.version}", since, patch.id)
    edits = patch.for_release(release.version).edits
    patched, new = base.before.workspace, onto.workspace
    paths, merged = set(), []
    for edit, old_edit in zip(edits, base.result.definition.edits, strict=True):
        old = patched
        patched, made_in_old = make_edits([old_edit], old)
        after, made_in_new = make_edits([] if edit.number in distrusted else [edit], new)
        if changed := made_in_new.get(edit.number):
            paths.update(changed)
            new = after
            continue

        old_paths = made_in_old[edit.number]
        is_upstream = not is_diff(edit) and has_result(old, patched, new, old_paths)
        changes, clashes = merge(old, patched, new, () if is_upstream else old_paths, labels)
        causes = {path: _cause(path, old, patched, new, since) for path in clashes}
        conflicts = [conflict(why, path, patch.label_of(edit)) for path, why in causes.items()]
        merged.append(MergedEdit(edit, new, changes, conflicts))
        paths.update(changes)
        new = new.copy()
        for path, data in changes.items():
            new.make(Change(path, content=data), "")
    return Rebased({path: new.read(path) for path in sorted(paths)}, merged)


def _cause(path: str, old: Workspace, patched: Workspace, new: Workspace, since: str) -> str:
    """Why a file does not merge."""
    before = old.read(path)
    if before is None and path != new.metadata_path:
        return f"upstream has added another file of this name since {since}"
    if before is not None and new.read(path) is None:
        if moved := _successor(before, Path(path).suffix, old, new):
            return f"upstream has moved this code to {moved} since {since}"
        return f"upstream has removed this file since {since}"
    if before is not None and patched.read(path) is None:
        return f"the patch deletes this file, and upstream has changed it since {since}"
    return f"upstream has changed the same lines since {since}"


def _successor(data: bytes, suffix: str, old: Workspace, new: Workspace) -> str | None:
    """The new file that has the most of these lines, if it has more than half of them."""
    lines = set(data.splitlines())
    added = sorted(path for path in {*new.paths()} - {*old.paths()} if path.endswith(suffix))
    shared = {}
    for path in added:
        with suppress(Refusal):
            shared[path] = len(lines.intersection((new.read(path) or b"").splitlines()))
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and 2 * shared[best] > len(lines) else None
