"""Decides what becomes of one patch on one release."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from hatch_patches.drafts.amending import PatchFile
from hatch_patches.drafts.changes import with_changes
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.stacking import Stacked, Tried, relies_on_pin
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.releases.errors import Unavailable, Unreachable, noting_absence
from hatch_patches.targets.files import Files
from hatch_patches.upgrade.update.checking import is_needless
from hatch_patches.upgrade.update.comparing import is_diff, misfits, misplaceable, needs_old_release
from hatch_patches.upgrade.update.patch_queue import Groups, PatchQueue
from hatch_patches.upgrade.update.rebasing import MergedEdit, conflict, rebase
from hatch_patches.upgrade.update.target_releases import TargetRelease


class Action(str, Enum):
    NONE = "none"
    WIDEN = "widen"
    RETIRE = "retire"
    MERGE = "merge"
    REWRITE = "rewrite"

    def __str__(self) -> str:
        return self.value


CHANGING = (Action.WIDEN, Action.MERGE, Action.RETIRE)


class Decision(NamedTuple):
    """What becomes of one patch on one release."""

    action: Action | None
    """None if there is no telling."""
    result: Result
    target: TargetRelease | None = None
    file: PatchFile | None = None
    """As it is to be, if the patch was tried."""
    waits_for: str = ""
    """The id of a patch that this one builds on, and that must be carried first."""
    is_unreachable: bool = False

    @property
    def checks(self) -> str | None:
        """`passed`, `failed` or `not-run`; None if there was no call to run any."""
        if self.result.state is State.FAILED:
            return "failed"
        if self.action not in CHANGING or not self.result.definition.checks:
            return None
        return "passed" if self.target and self.target.installed else "not-run"


@dataclass(frozen=True)
class PatchUpgrade:
    """The next patch of a queue, on its way to the queue's release."""

    file: PatchFile
    queue: PatchQueue
    groups: Groups

    def decide(self, failed_checks: Sequence[Problem] = ()) -> Decision:
        """`failed_checks` are those of an earlier decision. Raises Unavailable."""
        result = self._try(self.file).result
        if altered := [p for p in result.problems if p.code in ("edited-in-place", "modified")]:
            note = "the installed files are not the release's"
            return self._decision(None, self.file, result.stopped_by(altered), note)
        decision = self._by_its_edits()
        if failed_checks:
            note = f"{decision.result.note}, but a check fails"
            decision = self._rewrite(decision.result, failed_checks, note)
        if decision.action is Action.REWRITE and self._is_needless():
            note = "its checks pass without it, which they did not in the old release"
            return self._retired(decision.result, note)
        return decision

    def _by_its_edits(self) -> Decision:
        widened = self.file.widened(self._version)
        tried = self._try(widened)
        if widened is not self.file and not tried.is_fixed:
            tried = self._try(widened := self._with_digests(widened))

        is_settled = widened is self.file and tried.result.state is State.PENDING
        distrusted = [] if is_settled else misplaceable(tried, self._old_files, tried.paths)
        if tried.fits and not distrusted:
            return self._fitting(widened, tried)
        decision = self._merged(widened, tried, distrusted)
        is_stuck = decision.action is Action.REWRITE and not decision.waits_for
        if is_stuck and not tried.fits and (gone := self._beneath.attempt(widened.patch)).is_fixed:
            return self._retired(gone.result)  # As its `if-gone` says.
        return decision

    @property
    def _version(self) -> str:
        return self.queue.target.version

    @cached_property
    def _beneath(self) -> Stacked:
        return self.queue.beneath(self.file.candidate(self._version))

    @cached_property
    def _base(self) -> Tried | None:
        return self.queue.base(self.file.patch)

    @cached_property
    def _needs_old_release(self) -> bool:
        return any(map(needs_old_release, self.file.patch.for_release(self._version).edits))

    @cached_property
    def _old_files(self) -> Files | None:
        """The nearest release, for a second look at a fit; None if none is published."""
        with noting_absence([]):
            if self._needs_old_release:
                return next(self.queue.cache.covered(self.file.patch, self.queue.target))
        return None

    def _try(self, file: PatchFile) -> Tried:
        return self._beneath.attempt(file.candidate(self._version))

    def _with_digests(self, widened: PatchFile) -> PatchFile:
        """Pins what the edits overwrite in the old release, as the gate no longer does."""
        active = self.file.patch.for_release(self._version)
        for position, edit in enumerate(active.edits):
            if not relies_on_pin(edit):
                continue
            if self._base is None:
                message = "it overwrites code with no `digest`, and does not fit its own release"
                raise Unavailable(message, "add the `digest` by hand", code="digest-needed")
            loose = active._replace(edits=(*active.edits[:position], edit._replace(pinned=False)))
            result = self._base.before.attempt(loose).result
            needed = [problem for problem in result.problems if problem.code == "digest-needed"]
            if len({problem.remedy["digest"] for problem in needed}) == 1:
                widened = widened.with_edit_keys(edit.number, needed[0].remedy)
        return widened

    def _fitting(self, widened: PatchFile, tried: Tried) -> Decision:
        # If it is not fixed on the bare release, the result is another patch's.
        if tried.is_fixed and self.queue.release.attempt(tried.result.definition).is_fixed:
            return self._retired(tried.result)
        if widened is self.file and tried.result.ok:
            return self._decision(
                Action.NONE, widened, tried.result, "it is for this release, and fits"
            )
        return self._vetted(Action.WIDEN, widened, tried, "the edits still fit")

    def _merged(self, widened: PatchFile, tried: Tried, distrusted: Sequence[int]) -> Decision:
        """Drops each edit whose result upstream has, and merges each diff that does not fit."""
        try:
            base, cause = self._base, "it fits no other release"
        except Unavailable as error:
            if isinstance(error, Unreachable) and self._needs_old_release:
                raise
            base, cause = None, error.message
        if base is None:
            if tried.fits:
                return self._fitting(widened, tried)
            return self._rewrite(tried.result, note=f"nothing to compare with: {cause}")
        if other := self.queue.blocker(base):
            why = f"it builds on {other}, which this release does not get"
            problem = conflict(why)._replace(hint="carry that patch first, then update again")
            return self._rewrite(tried.result, [problem])._replace(waits_for=other)

        patch = tried.result.definition
        merged = rebase(patch, base, self._beneath, distrusted).merged
        if not merged or not all(is_diff(step.edit) or step.is_upstream for step in merged):
            return self._rewrite(tried.result)
        if conflicts := [problem for step in merged for problem in step.conflicts]:
            return self._rewrite(tried.result, conflicts)
        if (dropped := _upstream(merged)) and self._beneath.changed:
            alone = rebase(patch, base, self.queue.release, distrusted).merged
            if not dropped <= _upstream(alone):
                why = "an earlier patch now makes the same change"
                return self._rewrite(tried.result, [conflict(why)])

        note = f"a three-way merge from {base.before.files.version}"
        if len(dropped) == len(patch.edits):
            return self._retired(tried.result, f"upstream already has the result, as {note} shows")
        try:
            final = self._try(file := self._with_merged(widened, merged))
        except PatchesError as error:
            return self._rewrite(tried.result, [conflict(error.message)])
        if tried.result.ok and tried.after.contents == final.after.contents:
            return self._fitting(widened, tried)
        return self._vetted(Action.MERGE, file, final, f"{note} is clean")

    def _with_merged(self, file: PatchFile, merged: Sequence[MergedEdit]) -> PatchFile:
        for step in reversed(merged):  # So that the numbers of the others hold.
            draft = Draft(self._beneath.as_files(step.before), "merged", file.patch.reason, [])
            draft = with_changes(draft, step.changes) if step.changes else draft
            # A copy of the whole file would hide what the merge has done from `misfits`.
            if any(draft.files.original(edit.get("path", "")) for edit in draft.edits):
                raise PatchesError("no diff gives the merged files")
            file = file.with_draft([step.edit.number], self._version, draft)
        return file

    def _vetted(self, action: Action, file: PatchFile, tried: Tried, note: str) -> Decision:
        """A rewrite, if the patch raises a doubt, or would repeat or revive upstream's code."""
        problems = list(misfits(tried, self._old_files)) if self._old_files and tried.fits else []
        if problems or not tried.result.ok:
            return self._rewrite(tried.result, problems)
        return self._decision(action, file, tried.result, note)

    def _is_needless(self) -> bool:
        try:
            base = self._base if self.queue.target.installed and self.file.patch.checks else None
        except Unavailable:
            return False
        return base is not None and is_needless(base, self._beneath, self.groups)

    def _decision(
        self, action: Action | None, file: PatchFile, result: Result, note: str
    ) -> Decision:
        result = result._replace(definition=file.patch, note=note)
        return Decision(action, result, self.queue.target, file)

    def _retired(self, result: Result, note: str = "") -> Decision:
        name = self.queue.target.pin.name
        in_use = [target.version for target, _ in self.groups if target.pin.name == name]
        retired = self.file.retired(self._version, filter(None, in_use))
        fixed = result._replace(state=State.FIXED, problems=(), ok=True, files=())
        return self._decision(Action.RETIRE, retired, fixed, note or result.note)

    def _rewrite(
        self, result: Result, problems: Sequence[Problem] = (), note: str = ""
    ) -> Decision:
        problems = (
            problems or result.problems or [conflict("its edits fit, but not where they did")]
        )
        # The hints are `apply`'s, and these would lead nowhere from here.
        fixed_in = f'`fixed-in = "{self._version}"`'
        hints = dict.fromkeys(
            ("no-files", "too-few-matches", "seems-fixed"),
            f"mend the edit; or, if upstream has the fix, set {fixed_in}",
        )
        hints["check-failed"] = (
            "mend the patch or the check; if it cannot run here, pass --lock alone"
        )
        own = [p._replace(hint=hints.get(p.code, p.hint)) for p in problems]
        return self._decision(Action.REWRITE, self.file, result.stopped_by(own), note)


def _upstream(merged: Sequence[MergedEdit]) -> set[int]:
    return {step.edit.number for step in merged if step.is_upstream}
