"""Makes a patch's diffs again for a new release, each by a three-way merge."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from hatch_patches.drafts.amending import PatchFile
from hatch_patches.drafts.changes import with_diff
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.merging import Labels, merge
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.plan.workspace import Workspace
from hatch_patches.upgrade.update.shelf import Base
from hatch_patches.upgrade.update.trials import Trials


class Conflict(Exception):
    """With no problems, the cause is an edit that is no diff, and that does not fit."""

    def __init__(self, problems: Sequence[Problem] = ()) -> None:
        self.problems = problems


def conflict(why: str, path: str | None = None, edit: str = "") -> Problem:
    return Problem(State.DRIFTED, why, "merge it by hand", path, code="merge-conflict", edit=edit)


def rebased(
    file: PatchFile, base: Base, trials: Trials, beneath: Sequence[Patch], doubted: Collection[int]
) -> PatchFile | None:
    """`file`, with a new diff for each that does not fit or whose number is `doubted`.

    None if upstream has the result of every edit. Raises Conflict.
    """
    version, own = trials.files.version, base.tried.result.definition
    labels = Labels(version, base.version, own.id)
    done: list[Edit] = []
    drafts: dict[int, Draft] = {}
    for position, edit in enumerate(file.patch.for_release(version).edits):
        is_doubted = edit.number in doubted
        if edit.op != "apply-diff" or (
            not is_doubted and _made(trials, beneath, own, [*done, edit])
        ):
            done.append(edit)
            continue
        old = _made(base.trials, base.beneath, own, own.edits[:position])
        patched = _made(base.trials, base.beneath, own, own.edits[: position + 1])
        new = _made(trials, beneath, own, done)
        if not (old and patched and new):
            raise Conflict
        changes, conflicts = merge(old, patched, new, base.tried.paths, labels)
        if conflicts:
            causes = {path: _cause(path, old, patched, new, base.version) for path in conflicts}
            raise Conflict(
                [conflict(why, path, own.label_of(edit)) for path, why in causes.items()]
            )

        stem = file.source_stem([edit.number], version, [draft.id for draft in drafts.values()])
        draft = drafts[edit.number] = Draft(trials.as_files(new), stem, own.reason, [])
        if changes:
            draft = drafts[edit.number] = with_diff(draft, changes)
            try:
                done += draft.patch().edits
            except PatchesError as error:
                raise Conflict([conflict(error.message)]) from None
            made = _made(trials, beneath, own, done)
            if made and any(made.read(path) != data for path, data in changes.items()):
                raise Conflict([conflict("no diff gives the merged files")])
        elif beneath:
            alone = _made(trials, [], own, done)
            if alone and merge(old, patched, alone, base.tried.paths, labels).changes:
                raise Conflict([conflict("an earlier patch now makes the same change")])

    def is_fixed_on(stack: Sequence[Patch]) -> bool:
        return trials.on_top(stack, own._replace(edits=tuple(done))).result.state is State.FIXED

    if not done or (is_fixed_on(beneath) and is_fixed_on([])):
        return None
    for number, draft in sorted(drafts.items(), reverse=True):
        file = file.with_edits_replaced([number], version, draft.edits, draft.sources)
    return file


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


def _made(
    trials: Trials, beneath: Sequence[Patch], patch: Patch, edits: Sequence[Edit]
) -> Workspace | None:
    """The files after these edits, made in the name of the patch; None if they do not fit."""
    if not edits:
        return trials.workspace(beneath)
    tried = trials.on_top(beneath, patch._replace(edits=tuple(edits)))
    return tried.after if tried.result.ok else None
