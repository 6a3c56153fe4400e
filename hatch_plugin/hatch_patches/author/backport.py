"""Makes a draft from a diff of the package's repository."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.author.neighbours import check_beside, patched
from hatch_patches.author.reading import Diff
from hatch_patches.author.selection import Selection, select
from hatch_patches.drafts.changes import with_changes
from hatch_patches.drafts.draft import Draft, try_drafts
from hatch_patches.engine.obstacles import edited_in_place
from hatch_patches.engine.trial import Trial
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import BadValue
from hatch_patches.model.patch import Patch
from hatch_patches.model.state import State
from hatch_patches.ops.apply_diff.parsing import parse_diff
from hatch_patches.targets.files import Files
from hatch_patches.targets.installed import Installed

_SHOWN = 10


class Added(NamedTuple):
    draft: Draft
    left_out: dict[str, str]
    """Why each file that is no part of the patch is left out."""
    warnings: list[str]


def backport(blank: Draft, installed: Installed, diff: Diff, neighbours: Sequence[Patch]) -> Added:
    """Raises PatchesError unless the diff makes a patch that applies beside its neighbours."""
    try:
        sections = parse_diff(diff.data)
    except BadValue as bad:
        raise PatchesError(bad.message.replace("`source`", diff.name), bad.hint) from None
    selection = select(sections, installed.original_paths())
    if not selection.paths:
        raise _nothing_left(installed, diff, selection)
    # A diff that is made from such a file would not fit a fresh install.
    if edited := list(edited_in_place(installed, selection.paths)):
        raise PatchesError("\n".join(map(str, edited)), exit_code=1, code="edited-in-place")

    trial = _try(blank, diff, selection)
    warnings = selection.warnings
    earlier = [patch for patch in neighbours if patch.id < blank.id]
    if trial.problems and neighbours:
        # A follow-up fix needs the lines of the one before it.
        stacked = blank._replace(files=patched(installed, earlier))
        if (retried := _try(stacked, diff, selection)).results[blank.id].state is State.PENDING:
            blank, trial = stacked, retried
            warnings = [*warnings, f"it fits only on top of {_ids(earlier)}, so keep them together"]
        elif not _try(
            blank._replace(files=patched(installed, neighbours)), diff, selection
        ).problems:
            last = max(patch.id for patch in neighbours)
            message = f"{diff.name} fits only on top of {_ids(neighbours)}"
            hint = f"patches apply in id order, so pass an id that comes later: --id {last}-2"
            raise PatchesError(message, hint, exit_code=1, code="diff-mismatch")

    result = trial.results[blank.id]
    if trial.problems:
        raise _does_not_fit(installed, diff, trial)
    if result.state is State.FIXED:
        message = f"{installed.name} {installed.version} already has what {diff.name} changes"
        raise PatchesError(message, "no patch is needed", exit_code=1, code="no-change")
    # The diff is written anew from this release, so it holds only what the patch does.
    changes = {path: trial.stack.workspace.read(path) for path in result.files}
    draft, _ = with_changes(blank, changes, list(neighbours) if blank.files is installed else [])
    check_beside(draft, installed, neighbours)
    moved = [warning.headline for warning in trial.warnings if warning.code == "hunk-moved"]
    return Added(draft, selection.left_out, [*warnings, *moved])


def _ids(patches: Sequence[Patch]) -> str:
    return ", ".join(patch.id for patch in patches)


def _try(blank: Draft, diff: Diff, selection: Selection) -> Trial:
    source = re.sub(r"[^\w.+-]|^\.+$", "_", diff.name)
    patterns = [re.sub(r"[*?[]", r"[\g<0>]", path) for path in selection.paths]
    edit = {"op": "apply-diff", "source": source, "files": patterns}
    return try_drafts([blank._replace(edits=[edit], sources={source: diff.data})])


def _nothing_left(files: Files, diff: Diff, selection: Selection) -> PatchesError:
    lines = [f"{diff.name} changes no installed code of {files.name} {files.version}"]
    lines += [f"  {name} ({why})" for name, why in selection.left_out.items()][:_SHOWN]
    hint = "check that the diff is for this package"
    if "compiled code" in selection.left_out.values():
        hint = "a change to compiled code needs a new build of the package"
    return PatchesError("\n".join(lines), hint, exit_code=1, code="not-shipped")


def _does_not_fit(files: Files, diff: Diff, trial: Trial) -> PatchesError:
    lines = [f"{diff.name} does not fit {files.name} {files.version}"]
    for problem in trial.problems[:_SHOWN]:
        lines += [f"  {problem.headline}", *(f"    {line}" for line in problem.detail.splitlines())]
    hint = (
        "add the commits that it builds on first; or run "
        f"`patches edit {files.name}`, make the change in the copy, and `patches commit` it"
    )
    first = trial.problems[0]
    code = "diff-mismatch" if first.state is State.DRIFTED else first.code
    return PatchesError("\n".join(lines), hint, exit_code=1, code=code)
