"""The other patches that a new one has to apply beside."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hatch_patches.drafts.draft import Draft
from hatch_patches.engine.trial import try_patches
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.model.state import State
from hatch_patches.patchfiles import find_patches
from hatch_patches.plan.gates import judge
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.files import Files
from hatch_patches.targets.installed import Installed


def find_neighbours(
    blank: Draft, installed: Installed, environment: Environment, folder: Path
) -> list[Patch]:
    """The applied patches, and those in the folder that the next `apply` would add to them."""
    found = {patch_id: entry.patch for patch_id, entry in installed.ledger.applied.items()}
    release = installed.name, installed.version
    with suppress(PatchesError):  # The folder may be new, and its faults are for `lint`.
        for patch in find_patches([folder]):
            if installed.name in patch.packages:
                markers = environment.interpreter.markers
                if not judge(patch.gate, *release, environment.version_of, markers).closed_because:
                    found[patch.id] = patch
    found.pop(blank.id, None)
    results = try_patches(blank.files, list(found.values())).results
    return [patch for patch in found.values() if results[patch.id].state is State.PENDING]


def patched(files: Files, patches: Sequence[Patch]) -> Archived:
    """The files as these patches leave them, without markers."""
    workspace = try_patches(files, patches).stack.workspace
    paths = set(workspace.paths())
    return Archived(
        files.name, files.version, files.python, files.metadata_path, paths, workspace.read
    )


def check_beside(draft: Draft, files: Files, neighbours: Sequence[Patch]) -> None:
    """Raises PatchesError unless `apply` would apply the draft and each of its neighbours."""
    if not neighbours:
        return
    results = try_patches(files, [*neighbours, draft.patch()]).results
    upset = [result for result in results.values() if result.state is not State.PENDING]
    if not upset:
        return
    own = try_patches(draft.files, [draft.patch()]).results[draft.id].files
    alone = try_patches(files, neighbours).results
    others = [other for other, result in alone.items() if {*result.files} & {*own}] or list(alone)
    if all(result.state is State.FIXED for result in upset):
        message = f"{', '.join(others)} already makes this change"
        raise PatchesError(message, "no other patch is needed", exit_code=1, code="no-change")
    message = f"the change does not apply beside {', '.join(others)}"
    causes = [problem.headline for result in upset for problem in result.problems]
    hint = (
        f"make one patch of the two: `patches edit {files.name} --patch {others[0]}`, "
        "make this change in the copy, then `patches commit`"
    )
    text = "\n  ".join([message, *causes])
    raise PatchesError(text, hint, exit_code=1, code="upsets-applied-patch")
