"""Decides which patches one distribution is to hold, and plans them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hatch_patches.engine.lost_ledger import Unrecorded, find_unrecorded
from hatch_patches.engine.request import Request
from hatch_patches.model.patch import Patch
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.stack import Stack, plan_stack
from hatch_patches.targets.installed import Installed


class Plan(NamedTuple):
    """Patches go by their ids here. Those in the ledger that the run is not about just stay."""

    installed: Installed
    listed: Mapping[str, Patch]
    """The patches to report on."""
    wanted: Mapping[str, Patch]
    """The patches that the distribution is to hold."""
    skipped: Mapping[str, str]
    """For each patch whose gate does not match, why not."""
    orphans: Sequence[str]
    unrecorded: Mapping[str, Unrecorded]
    """The patches whose markers are in the files, and that the ledger does not know."""
    stack: Stack
    files: Mapping[str, tuple[str, ...]]
    """For each patch, the files that it has changed or is to change."""

    def searched(self, patch_id: str) -> tuple[str, ...]:
        """The files that show a patch to be fixed; none if it is not."""
        attempt = self.stack.attempts.get(patch_id)
        return attempt.searched if attempt else ()

    def beneath(self, patch_id: str) -> list[str]:
        """The applied patches to whose work a fixed patch may owe that state."""
        searched, applied = set(self.searched(patch_id)), self.stack.applied
        if not searched:
            return []
        return [other for other in applied if not searched.isdisjoint(applied[other].files)]


def plan_distribution(
    request: Request,
    installed: Installed,
    given: Sequence[Patch],
    skipped: Mapping[str, str],
    orphans: Sequence[str],
) -> Plan:
    recorded = installed.ledger.applied
    listed = {patch_id: recorded[patch_id].patch for patch_id in orphans}
    listed |= {patch.id: patch for patch in given}
    accepted = {patch.id: patch.accept for patch in request.patches}
    wanted = {
        key: applied.patch._replace(accept=accepted.get(key, ()))
        for key, applied in recorded.items()
        if key not in listed
    }
    unrecorded = {}
    for patch in listed.values():
        is_to_go = request.revert or (request.prune if patch.id in orphans else patch.id in skipped)
        found = patch.id not in recorded and find_unrecorded(installed, patch, wanted=not is_to_go)
        if found:
            unrecorded[patch.id] = found
        elif not is_to_go:
            wanted[patch.id] = patch
    stack = plan_stack(Originals.of(installed), recorded, wanted)
    paths: dict[str, set[str]] = {patch_id: set() for patch_id in {*listed, *wanted}}
    for known in (recorded, stack.applied, unrecorded):
        for patch_id in known:
            paths[patch_id].update(known[patch_id].files)
    files = {patch_id: tuple(sorted(its)) for patch_id, its in paths.items()}
    plan = Plan(installed, listed, wanted, skipped, orphans, unrecorded, stack, files)
    return plan._replace(listed=listed | {key: wanted[key] for key in _also_affected(plan)})


def _also_affected(plan: Plan) -> list[str]:
    """The patches that were not asked about, and that change or must be repaired for the others."""
    out_of_date = plan.installed.out_of_date.keys()
    relied_on = [other for patch_id in plan.listed for other in plan.beneath(patch_id)]
    broken = [other for other in relied_on if out_of_date & plan.files[other]]
    return [key for key in (*plan.stack.differences, *broken) if key not in plan.listed]
