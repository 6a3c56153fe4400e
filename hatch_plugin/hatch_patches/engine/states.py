"""Names the state of each patch: as it is, and as it will be after the writes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from hatch_patches.engine.planning import Plan
from hatch_patches.engine.reconcile import Blamed, Reconciled
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, gravest
from hatch_patches.model.report import REVERTED, Result
from hatch_patches.model.state import State

ORPHAN = "applied, but not among the patches given; `apply --prune` or `revert ID` takes it out"


class Transition(NamedTuple):
    """One patch, before and after the writes."""

    before: Result
    after: Result

    @classmethod
    def staying(cls, result: Result) -> "Transition":
        return cls(result, result)


def transitions(reconciled: Reconciled) -> Iterator[Transition]:
    plan, installed = reconciled.plan, reconciled.plan.installed
    problems, notes = _by_patch(reconciled.problems), _by_patch(reconciled.notes)
    for patch_id, patch in plan.listed.items():
        base = Result(patch, installed.name, installed.version, State.APPLIED, plan.files[patch_id])
        base = base.noting(notes[patch_id])
        if its := tuple(problems[patch_id]):
            yield Transition.staying(base._replace(state=gravest(its), problems=its, ok=False))
        elif patch_id in plan.unrecorded:
            yield Transition.staying(base._replace(note=plan.unrecorded[patch_id].note))
        else:
            after = _state_after(plan, base)
            both = _state_before(reconciled, patch) or after, after
            yield Transition(*(base._replace(state=state, note=note) for state, note in both))


def _by_patch(blamed: Iterable[Blamed]) -> Mapping[str, list[Problem]]:
    problems: dict[str, list[Problem]] = defaultdict(list)
    for patch_id, problem in dict.fromkeys(blamed):
        problems[patch_id].append(problem)
    return problems


def _state_after(plan: Plan, result: Result) -> tuple[State, str]:
    patch_id = result.id
    if patch_id in plan.stack.applied:
        return _in_place(plan, patch_id)
    if patch_id in plan.skipped:
        return State.SKIPPED, plan.skipped[patch_id]
    if patch_id not in plan.wanted:
        return State.SKIPPED, REVERTED
    if result.rests_on_edited_files:
        return State.SKIPPED, "there is nothing left to change, but the files were edited in place"
    if others := ", ".join(other for other in plan.beneath(patch_id) if other < patch_id):
        return State.FIXED, f"its result is there already, from upstream or {others}"
    return State.FIXED, f"{plan.stack.attempts[patch_id].note}, so the patch can be retired"


def _state_before(reconciled: Reconciled, patch: Patch) -> tuple[State, str] | None:
    """None if the writes do not change this patch's state."""
    plan, installed = reconciled.plan, reconciled.plan.installed
    stays = patch.id in plan.stack.applied
    recorded = installed.ledger.applied.get(patch.id)
    if recorded is None:
        if stays:
            return State.PENDING, ""
        reasons = filter(None, map(reconciled.old_bytecode.get, plan.searched(patch.id)))
        return next(((State.STALE, reason) for reason in reasons), None)
    if installed.restored.issuperset(recorded.files):
        return State.PENDING if stays else State.STALE, "its files have been installed afresh"
    if patch.id in plan.skipped:
        return State.STALE, f"it is applied, but {plan.skipped[patch.id]}"
    if patch.digest != recorded.patch.digest:
        return State.STALE, "its edits have changed since it was applied"
    for path in recorded.files:
        if path in installed.out_of_date:
            return State.STALE, installed.out_of_date[path]
    if patch.id in plan.wanted and not stays:
        return State.STALE, "it is applied, but an earlier patch now makes the same change"
    return _in_place(plan, patch.id)


def _in_place(plan: Plan, patch_id: str) -> tuple[State, str]:
    return (State.ORPHANED, ORPHAN) if patch_id in plan.orphans else (State.APPLIED, "")
