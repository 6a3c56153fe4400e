"""An update of many patches on many releases, up to the patch files that are to be written."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial

from hatch_patches.checks import run_checks
from hatch_patches.checks.overlay import overlaid
from hatch_patches.drafts.amending import PatchFile
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.pins import Pin
from hatch_patches.upgrade.update.deciding import Action, Decision, PatchUpgrade
from hatch_patches.upgrade.update.patch_queue import Groups, PatchQueue, applicability
from hatch_patches.upgrade.update.release_cache import ReleaseCache
from hatch_patches.upgrade.update.target_releases import TargetRelease, latest, pinned

_Failures = Mapping[tuple[str, Pin], Sequence[Problem]]
"""The problems of failed checks, by patch id and release."""


def plan_update(
    patches: Sequence[Patch], ids: Collection[str], destination: Destination, *, to_latest: bool
) -> tuple[list[Decision], list[PatchFile]]:
    """What becomes of the patches, and the files to write.

    `ids` are the patches to update, or none for all. The others stay, and may be built on.
    """
    targets_of = cache(partial(latest if to_latest else pinned, destination))
    groups, decisions = _by_release(patches, ids, targets_of)
    stored = {patch.id: PatchFile.of(patch) for _, group in groups for patch in group}
    failures: _Failures = {}
    with ReleaseCache(destination.releases) as opened:
        # A patch whose checks fail drops out, and that may change what becomes of those above it.
        while True:
            done = _Pass(dict(stored), ids, failures)
            for target, group in groups:
                done.carry(PatchQueue(target, opened), group, groups)
            if not (found := dict(done.failed_checks())):
                break
            failures = {**failures, **found}

    decisions = [one for one in (*done.decisions, *decisions) if not ids or one.result.id in ids]
    decisions.sort(key=lambda one: one.result.id)
    if any(one.is_unreachable for one in decisions):
        return decisions, []
    held = {one.result.id for one in decisions if one.action is Action.REWRITE}
    changed = [file for key, file in done.files.items() if file.is_changed and key not in held]
    return decisions, changed


def _by_release(
    patches: Sequence[Patch],
    ids: Collection[str],
    targets_of: Callable[[Sequence[str]], Sequence[TargetRelease]],
) -> tuple[Groups, list[Decision]]:
    """Each release with its package's patches, and a decision for each patch that has none."""
    packages = {name for patch in patches if not ids or patch.id in ids for name in patch.packages}
    groups: dict[Pin, tuple[TargetRelease, list[Patch]]] = {}
    absent = []
    for patch in (patch for patch in patches if packages.intersection(patch.packages)):
        try:
            targets = targets_of(patch.packages)
        except Unavailable as error:
            absent.append(_unknown(patch, None, error))
            continue
        for target in targets:
            groups.setdefault(target.pin, (target, []))[1].append(patch)
        if not targets:
            note = f"{' or '.join(patch.packages)} is not there"
            state = State.SKIPPED if patch.optional else State.MISSING
            result = Result(patch, patch.packages[0], None, state, note=note)
            absent.append(Decision(Action.NONE, result))
    return sorted(groups.values(), key=lambda group: group[0].order), absent


class _Pass:
    """One pass over all the releases."""

    def __init__(self, files: dict[str, PatchFile], ids: Collection[str], failures: _Failures):
        self.files, self._ids, self._failures = files, ids, failures
        self.decisions: list[Decision] = []
        self._queues: list[PatchQueue] = []

    def carry(self, queue: PatchQueue, patches: Sequence[Patch], groups: Groups) -> None:
        """Notes what becomes of one release's patches, each on top of those before it."""
        self._queues.append(queue)
        target = queue.target
        for file in [self.files[patch.id] for patch in patches]:
            patch, gate = file.patch, applicability(file.patch, target, self._ids)
            if not gate.is_wanted:
                queue.pass_over(patch, gate)
                result = Result(patch, target.pin.name, target.version or None, State.SKIPPED)
                self.decisions.append(
                    Decision(None, result.stopped_by(gate.problems), target)
                    if gate.problems
                    else Decision(Action.NONE, result._replace(note=gate.note), target)
                )
            elif self._ids and patch.id not in self._ids:
                queue.add(patch, gate)
            elif (decision := self._decide(file, queue, groups)).action in (None, Action.REWRITE):
                queue.leave_out(patch)
            else:
                is_made = decision.result.state is State.PENDING
                queue.add(decision.result.definition, gate, is_made=is_made)

    def _decide(self, file: PatchFile, queue: PatchQueue, groups: Groups) -> Decision:
        target, patch = queue.target, file.patch
        failures = self._failures.get((patch.id, target.pin), ())
        try:
            decision = PatchUpgrade(file, queue, groups).decide(failures)
        except Unavailable as error:
            decision = _unknown(patch, target, error)
        self.files[patch.id] = decision.file or file
        self.decisions.append(decision)
        return decision

    def failed_checks(self) -> Iterator[tuple[tuple[str, Pin], list[Problem]]]:
        """Runs the checks of the patches that are to change, on the code that `apply` gives."""
        due = {
            (one.result.id, one.target.pin): one.result.definition.checks
            for one in self.decisions
            if one.target and one.checks == "passed"
        }
        if not due.keys() - self._failures.keys():
            return
        installed = [(queue.target.installed, queue) for queue in self._queues]
        contents = [(files, queue.patched.contents) for files, queue in installed if files]
        with overlaid(contents) as interpreter:
            for key, checks in due.items():
                if key not in self._failures and (problems := run_checks(checks, interpreter)):
                    yield key, problems


def _unknown(patch: Patch, target: TargetRelease | None, error: Unavailable) -> Decision:
    """The decision on a patch whose new or old release cannot be had."""
    package = target.pin.name if target else patch.packages[0]
    result = Result(patch, package, (target.version or None) if target else None, State.SKIPPED)
    hint = error.hint or "check the project's index, and its lock file"
    problem = Problem(State.MISSING, error.message, hint, code=error.code)
    is_unreachable = isinstance(error, Unreachable)
    return Decision(None, result.stopped_by([problem]), target, is_unreachable=is_unreachable)
