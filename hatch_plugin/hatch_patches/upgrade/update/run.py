"""An update of many patches on many releases, up to the patch files that are to be written."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from hatch_patches.checks import run_checks
from hatch_patches.checks.overlay import overlaid
from hatch_patches.drafts.amending import PatchFile
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.patched_pins import stale_in_wheel
from hatch_patches.releases.pins import Pin
from hatch_patches.upgrade.update.deciding import Action, PatchUpgrade
from hatch_patches.upgrade.update.patch_queue import Groups, PatchQueue, applicability
from hatch_patches.upgrade.update.release_cache import ReleaseCache
from hatch_patches.upgrade.update.target_releases import TargetRelease, latest, pinned

CHANGING = (Action.WIDEN, Action.MERGE, Action.RETIRE)

_Failures = Mapping[tuple[str, Pin], Sequence[Problem]]
"""The problems of failed checks, by patch id and release."""


class Entry(NamedTuple):
    """What becomes of one patch on one release."""

    action: Action | None
    """None if there is no telling."""
    result: Result
    target: TargetRelease | None = None
    waits_for: str = ""
    is_unreachable: bool = False

    @property
    def checks(self) -> str | None:
        """`passed`, `failed` or `not-run`; None if there was no call to run any."""
        if self.result.state is State.FAILED:
            return "failed"
        if self.action not in CHANGING or not self.result.definition.checks:
            return None
        return "passed" if self.target and self.target.installed else "not-run"


def plan_update(
    patches: Sequence[Patch], ids: Collection[str], destination: Destination, *, to_latest: bool
) -> tuple[list[Entry], list[PatchFile]]:
    """What becomes of the patches, and the files to write.

    `ids` are the patches to update, or none for all. The others stay, and may be built on.
    """
    targets_of = cache(partial(latest if to_latest else pinned, destination))
    groups, entries = _by_release(patches, ids, targets_of)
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

    entries = [entry for entry in (*done.entries, *entries) if not ids or entry.result.id in ids]
    entries.sort(key=lambda entry: entry.result.id)
    if any(entry.is_unreachable for entry in entries):
        return entries, []
    held = {entry.result.id for entry in entries if entry.action is Action.REWRITE}
    changed = [file for key, file in done.files.items() if file.is_changed and key not in held]
    return entries, changed


def _by_release(
    patches: Sequence[Patch],
    ids: Collection[str],
    targets_of: Callable[[Sequence[str]], Sequence[TargetRelease]],
) -> tuple[Groups, list[Entry]]:
    """Each release with its package's patches, and an entry for each patch that has no release."""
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
            absent.append(Entry(Action.NONE, result))
    return sorted(groups.values(), key=lambda group: group[0].order), absent


class _Pass:
    """One pass over all the releases."""

    def __init__(self, files: dict[str, PatchFile], ids: Collection[str], failures: _Failures):
        self.files, self._ids, self._failures = files, ids, failures
        self.entries: list[Entry] = []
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
                self.entries.append(
                    Entry(None, result.stopped_by(gate.problems), target)
                    if gate.problems
                    else Entry(Action.NONE, result._replace(note=gate.note), target)
                )
            elif self._ids and patch.id not in self._ids:
                queue.add(patch, gate)
            elif (entry := self._decide(file, queue, groups)).action in (None, Action.REWRITE):
                queue.leave_out(patch)
            else:
                is_made = entry.result.state is State.PENDING
                queue.add(entry.result.definition, gate, is_made=is_made)

    def _decide(self, file: PatchFile, queue: PatchQueue, groups: Groups) -> Entry:
        target, patch = queue.target, file.patch
        failures = self._failures.get((patch.id, target.pin), ())
        try:
            decision = PatchUpgrade(file, queue, groups).decide(failures)
            self.files[patch.id] = file = decision.file
            result = decision.result._replace(definition=file.patch, note=decision.note)
            entry = Entry(decision.action, result, target, decision.waits_for)
        except Unavailable as error:
            entry = _unknown(patch, target, error)
        self.entries.append(entry)
        return entry

    def failed_checks(self) -> Iterator[tuple[tuple[str, Pin], list[Problem]]]:
        """Runs the checks of the patches that are to change, on the code that `apply` gives."""
        due = {
            (entry.result.id, entry.target.pin): entry.result.definition.checks
            for entry in self.entries
            if entry.target and entry.checks == "passed"
        }
        if not due.keys() - self._failures.keys():
            return
        installed = [(queue.target.installed, queue) for queue in self._queues]
        contents = [(files, queue.patched.contents) for files, queue in installed if files]
        with overlaid(contents) as interpreter:
            for key, checks in due.items():
                if key not in self._failures and (problems := run_checks(checks, interpreter)):
                    yield key, problems


def _unknown(patch: Patch, target: TargetRelease | None, error: Unavailable) -> Entry:
    """The entry of a patch whose new or old release cannot be had."""
    package = target.pin.name if target else patch.packages[0]
    result = Result(patch, package, (target.version or None) if target else None, State.SKIPPED)
    hint = error.hint or "check the project's index, and its lock file"
    problem = Problem(State.MISSING, error.message, hint, code=error.code)
    is_unreachable = isinstance(error, Unreachable)
    return Entry(None, result.stopped_by([problem]), target, is_unreachable=is_unreachable)


def stale_wheels(
    entries: Sequence[Entry], ids: Collection[str], releases: Releases
) -> Iterator[Problem]:
    """How each wheel of `patches wheel`, pinned or installed, differs from today's patches."""
    judged = [(entry.target.pin, entry.result) for entry in entries if entry.target]
    pins = [*(pin for pin, _ in judged), *releases.origins.scope.pins]
    for pin in {(pin.name, pin.version): pin for pin in pins if pin.is_patched}.values():
        release = pin.name, pin.upstream_version
        results = [found for its, found in judged if (its.name, its.upstream_version) == release]
        if not results and (ids or any(entry.result.package == pin.name for entry in entries)):
            continue  # It is not asked about, or is for another platform.
        needed = [result.definition for result in results if result.state is State.PENDING]
        unjudged = {result.id for result in results if not result.ok}
        try:
            stale = stale_in_wheel(releases, pin, needed)
        except Unavailable as error:
            yield Problem(State.MISSING, error.message, error.hint, code=error.code)
            continue
        for key in sorted((stale.keys() & ids if ids else stale.keys()) - unjudged):
            yield stale[key]._replace(message=f"{key}: {stale[key].message}")
