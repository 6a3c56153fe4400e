"""The diff from a distribution's original files to the patched ones."""

from __future__ import annotations

from hatch_patches.engine.reconcile import Review
from hatch_patches.engine.states import standings
from hatch_patches.model.state import State
from hatch_patches.plan.diff import unified_diff
from hatch_patches.plan.stack import Stack


def diff_of(review: Review) -> bytes:
    """Shows the listed patches alone where they stand alone, else with those they build on."""
    stack = review.stack
    originals = stack.workspace.originals
    refused = {now.id for now, _ in standings(review) if now.state is State.REFUSED}
    listed = (review.listed.keys() & stack.applied) - refused
    paths = sorted({path for name in listed for path in stack.applied[name].files})
    if listed != set(stack.applied):
        alone = Stack(originals, {}, {name: review.wanted[name] for name in listed})
        stack = alone if set(alone.applied) == listed else stack
    return b"".join(unified_diff(path, originals.read(path), stack.content(path)) for path in paths)
