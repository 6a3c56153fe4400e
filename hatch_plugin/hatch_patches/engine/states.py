"""Names the state of each patch of a review: as it is, and as it will be after the writes."""

from __future__ import annotations

from typing import NamedTuple

from hatch_patches.engine.reconcile import Review
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Result
from hatch_patches.model.state import State

ORPHAN = "applied, but not among the patches given; `apply --prune` or `revert ID` takes it out"
_GRAVEST_FIRST = (State.MODIFIED, State.DRIFTED, State.REFUSED, State.STALE)


class Standing(NamedTuple):
    now: Result
    then: Result


def standings(review: Review) -> list[Standing]:
    return [_standing(review, patch) for patch in review.listed.values()]


def _standing(review: Review, patch: Patch) -> Standing:
    name, distribution = patch.id, review.installed.distribution
    base = Result(patch, distribution.name, distribution.version, State.APPLIED, review.files(name))
    if problems := tuple(dict.fromkeys(review.problems[name])):
        state = min((problem.state for problem in problems), key=_GRAVEST_FIRST.index)
        stuck = base._replace(state=state, problems=problems, ok=False)
        return Standing(stuck, stuck)
    if name in review.unrecorded:
        found = base._replace(note=review.unrecorded[name].note)
        return Standing(found, found)
    after = _then(review, name)
    now, then = _now(review, patch) or after, after
    return Standing(*(base._replace(state=state, note=note) for state, note in (now, then)))


def _then(review: Review, name: str) -> tuple[State, str]:
    stack = review.stack
    if name in stack.applied:
        return (State.ORPHANED, ORPHAN) if name in review.orphans else (State.APPLIED, "")
    if name in review.closed:
        return State.SKIPPED, review.closed[name]
    if name not in review.wanted:
        return State.SKIPPED, "no longer applied, and not among the patches given"
    if others := ", ".join(other for other in review.beneath(name) if other < name):
        return State.FIXED, f"its result is there already, from upstream or {others}"
    return State.FIXED, f"{stack.attempts[name].note}, so the patch can be retired"


def _now(review: Review, patch: Patch) -> tuple[State, str] | None:
    """None if the writes do not change this patch's state."""
    name, installed, stays = patch.id, review.installed, patch.id in review.stack.applied
    if (before := review.recorded.get(name)) is None:
        old = [review.old_bytecode[p] for p in review.searched(name) if p in review.old_bytecode]
        return (State.PENDING, "") if stays else (State.STALE, old[0]) if old else None
    if installed.restored.issuperset(before.files):
        return State.PENDING if stays else State.STALE, "its files have been installed afresh"
    if name in review.closed:
        return State.STALE, f"it is applied, but {review.closed[name]}"
    if patch.digest != before.patch.digest:
        return State.STALE, "its edits have changed since it was applied"
    for path in before.files:
        if path in installed.out_of_step:
            return State.STALE, installed.out_of_step[path]
    if name in review.wanted and not stays:
        return State.STALE, "it is applied, but an earlier patch now makes the same change"
    return (State.ORPHANED, ORPHAN) if name in review.orphans else (State.APPLIED, "")
