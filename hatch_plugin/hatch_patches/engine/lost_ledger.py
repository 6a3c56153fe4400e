"""Recognises, by its markers, a patch that is in the files but not in the ledger."""

from contextlib import suppress
from typing import NamedTuple

from hatch_patches import ops
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.plan.originals import Originals
from hatch_patches.targets.installed import Installed


class Unrecorded(NamedTuple):
    files: tuple[str, ...]
    problems: tuple[Problem, ...]
    note: str


def find_unrecorded(installed: Installed, patch: Patch, *, wanted: bool) -> Unrecorded | None:
    """None if no file carries its marker. Without the originals it can only be left as it is."""
    # A run in which the ledger knows every patch does without the planner.
    from hatch_patches.plan.edits import files_of
    from hatch_patches.plan.markers import digests_in
    from hatch_patches.plan.workspace import Workspace

    workspace = Workspace(Originals.of(installed))
    selected = []
    for edit in patch.edits:
        with suppress(Refusal):
            selected.append((edit, files_of(edit, workspace)))
    paths = sorted({path for _, files in selected for path in files})
    digests = {path: digests_in(workspace.read(path) or b"", patch.id) for path in paths}
    marked = tuple(path for path in paths if digests[path])
    if not marked:
        return None

    distribution = installed.distribution
    hint = f"{distribution.how_to_reset}, then apply the patches that you want"

    def lost(state: State, path: str, what: str) -> Problem:
        message = f"{what}, and the ledger with the original is lost"
        return Problem(state, message, hint, path, code="ledger-lost")

    problems = []
    now = {path: distribution.read(path) for path in marked}
    old_bytecode = installed.old_bytecode(now)
    for path in marked:
        if not wanted:
            problems.append(lost(State.STALE, path, "the patch would have to be taken out"))
        elif digests[path] != {patch.digest}:
            problems.append(lost(State.STALE, path, "the file has another version of this patch"))
        elif distribution.record.vouches_for(path, now[path]) is False:
            problems.append(lost(State.MODIFIED, path, "the file differs from its hash in RECORD"))
        elif path in old_bytecode:
            problems.append(lost(State.STALE, path, "its bytecode would run other code"))
    for edit, files in selected:
        with ops.get(edit.op).finder(edit, workspace) as find:
            for path in files:
                with suppress(Refusal):
                    if not digests[path] and find(path).targets:
                        what = "the patch is in other files but not here"
                        problems.append(lost(State.STALE, path, what))
    note = "known from its markers alone, as the ledger is lost"
    if not all(map(distribution.record.algorithm, marked)):
        note += "; with no hash in RECORD either, only a check can notice a later change"
    return Unrecorded(marked, tuple(problems), note)
