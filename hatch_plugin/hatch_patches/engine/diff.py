"""The diff from a distribution's original files to the patched ones."""

from __future__ import annotations

from hatch_patches.engine.reconcile import Reconciled
from hatch_patches.engine.states import transitions
from hatch_patches.model.state import State
from hatch_patches.plan.diff import unified_diff
from hatch_patches.plan.stack import plan_stack


def diff_of(reconciled: Reconciled) -> bytes:
    """Shows the listed patches alone where they stand alone, else with those they build on."""
    plan = reconciled.plan
    stack, originals = plan.stack, plan.stack.originals
    refused = {before.id for before, _ in transitions(reconciled) if before.state is State.REFUSED}
    shown = (plan.listed.keys() & stack.applied) - refused
    paths = sorted({path for patch_id in shown for path in stack.applied[patch_id].files})
    if shown != set(stack.applied):
        alone = plan_stack(originals, {}, {patch_id: plan.wanted[patch_id] for patch_id in shown})
        stack = alone if set(alone.applied) == shown else stack
    known = reconciled.contents if stack is plan.stack else {}
    results = (known[path] if path in known else stack.content(path) for path in paths)
    return b"".join(map(unified_diff, paths, map(originals.read, paths), results))
