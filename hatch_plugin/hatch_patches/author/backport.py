"""Makes a draft from a diff of the package's repository."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hatch_patches.author.neighbours import NewPatch, draft_beside
from hatch_patches.author.reading import Diff
from hatch_patches.author.selection import Selection, select
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.stacking import Stacked
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import BadValue
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.ops.apply_diff.parsing import parse_diff
from hatch_patches.targets.files import Files

_SHOWN = 10


def backport(blank: Draft, release: Stacked, diff: Diff, neighbours: Sequence[Patch]) -> NewPatch:
    """Raises PatchesError unless the diff fits the release, beside its neighbours."""
    files = release.files
    try:
        sections = parse_diff(diff.data)
    except BadValue as bad:
        raise PatchesError(bad.message.replace("`source`", diff.name), bad.hint) from None
    selection = select(sections, set(files.original_paths()))
    if not selection.paths:
        raise _nothing_left(files, diff, selection)

    as_given, notes = _as_given(blank, diff, selection), []
    if not (tried := release.attempt(as_given)).fits:
        # A follow-up fix needs the lines of the one before it.
        earlier = [patch for patch in neighbours if patch.id < blank.id]
        if (stacked := release.with_patches(earlier).attempt(as_given)).is_made:
            blank, tried = blank._replace(files=stacked.before.as_files()), stacked
            notes = [f"it fits only on top of {_ids(earlier)}, so keep them together"]
        elif release.with_patches(neighbours).attempt(as_given).fits:
            last = max(patch.id for patch in neighbours)
            message = f"{diff.name} fits only on top of {_ids(neighbours)}"
            hint = f"patches apply in id order, so pass an id that comes later: --id {last}-2"
            raise PatchesError(message, hint, exit_code=1, code="diff-mismatch")
    if not tried.is_made:
        raise _not_made(files, diff, tried.result, selection)

    # The diff is written anew from this release, so it holds only what the patch does.
    changes = {path: tried.after.workspace.read(path) for path in tried.result.files}
    doubts = [*selection.doubts, *(p for p in tried.result.problems if p.code == "hunk-moved")]
    new = draft_beside(blank, changes, release, neighbours, doubts)
    return new._replace(left_out=selection.left_out, notes=notes)


def _ids(patches: Sequence[Patch]) -> str:
    return ", ".join(patch.id for patch in patches)


def _as_given(blank: Draft, diff: Diff, selection: Selection) -> Patch:
    source = re.sub(r"[^\w.+-]|^\.+$", "_", diff.name)
    patterns = [re.sub(r"[*?[]", r"[\g<0>]", path) for path in selection.paths]
    edit = {"op": "apply-diff", "source": source, "files": patterns}
    return blank._replace(edits=[edit], sources={source: diff.data}).patch()


def _nothing_left(files: Files, diff: Diff, selection: Selection) -> PatchesError:
    lines = [f"{diff.name} changes no installed code of {files.name} {files.version}"]
    lines += [f"  {name} ({why})" for name, why in selection.left_out.items()][:_SHOWN]
    hint = "check that the diff is for this package"
    if "compiled code" in selection.left_out.values():
        hint = "a change to compiled code needs a new build of the package"
    return PatchesError("\n".join(lines), hint, exit_code=1, code="not-shipped")


def _not_made(files: Files, diff: Diff, result: Result, selection: Selection) -> PatchesError:
    release = f"{files.name} {files.version}"
    if edited := [problem for problem in result.problems if problem.code == "edited-in-place"]:
        return PatchesError("\n".join(map(str, edited)), exit_code=1, code=edited[0].code)
    if result.ok and selection.doubts:
        message = f"{release} has only a part of {diff.name}, for all that can be seen"
        text = "\n".join([message, *map(str, selection.doubts)])
        return PatchesError(text, exit_code=1, code="not-shipped")
    if result.ok:
        message = f"{release} already has what {diff.name} changes"
        return PatchesError(message, "no patch is needed", exit_code=1, code="no-change")
    lines = [f"{diff.name} does not fit {release}"]
    for problem in result.problems[:_SHOWN]:
        lines += [f"  {problem.headline}", *(f"    {line}" for line in problem.detail.splitlines())]
    hint = (
        "add the commits that it builds on first; or run "
        f"`patches edit {files.name}`, make the change in the copy, and `patches commit` it"
    )
    code = "diff-mismatch" if result.state is State.DRIFTED else result.code
    return PatchesError("\n".join(lines), hint, exit_code=1, code=code)
