"""Decides what becomes of one patch on one release."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from hatch_patches.drafts.amending import PatchFile
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.releases.links import Unavailable, Unreachable
from hatch_patches.targets.archived import Archived
from hatch_patches.upgrade.update import diff_risks
from hatch_patches.upgrade.update.rebasing import Conflict, conflict, rebased
from hatch_patches.upgrade.update.shelf import Base, Shelf
from hatch_patches.upgrade.update.subjects import Subject
from hatch_patches.upgrade.update.trials import Trials, Tried

_NAME_CODES = ("unbound-name", "exported-name", "changed-meaning")


class Action(str, Enum):
    NONE = "none"
    WIDEN = "widen"
    RETIRE = "retire"
    MERGE = "merge"
    REWRITE = "rewrite"

    def __str__(self) -> str:
        return self.value


class Carried(NamedTuple):
    action: Action
    file: PatchFile
    """As it is to be."""
    tried: Tried
    """Of that file's patch on the new release; for `retire`, the evidence."""
    note: str = ""
    waits_for: str = ""
    """The id of a patch that this one builds on, and that must be carried first."""


def candidate(file: PatchFile, version: str) -> Patch:
    """The patch to try first. `if-gone` comes last, as it takes changed context for a fix."""
    return file.widened(version).patch._replace(skip_if_gone=False)


def relies_on_pin(edit: Edit) -> bool:
    """Whether only an exact gate says what the edit may overwrite."""
    return edit.pinned and "digest" in edit.defaults and "digest" not in edit.values


@dataclass(frozen=True)
class Carrier:
    file: PatchFile
    subject: Subject
    shelf: Shelf
    beneath: Sequence[Patch]
    """The patches before it that the new release gets."""
    earlier: Sequence[Patch]
    """Those, and the ones before it that only older releases get."""
    stuck: Sequence[str] = ()
    """The ids of those that the new release needs and cannot have."""
    other_versions: Sequence[str] = ()
    """Further releases of the package that are in use."""

    def carry(self) -> Carried:
        """Raises Unavailable."""
        widened = self.file.widened(self.subject.version)
        is_covered = widened is self.file
        tried = self._try(widened)
        if tried.result.state is not State.FIXED and not is_covered:
            widened = self._with_digests(widened)
            tried = self._try(widened)

        is_settled = is_covered and tried.result.state is State.PENDING
        doubted = self._misplaceable(tried) if tried.result.ok and not is_settled else []
        if tried.result.ok and not doubted:
            return self._fitting(widened, tried)
        carried = self._merged(widened, tried, doubted)
        if carried.action is Action.REWRITE and self.file.patch.skip_if_gone:
            gone = self._trials.on_top(self.beneath, widened.patch)
            if gone.result.state is State.FIXED and not carried.waits_for:
                return self._retired(gone)
        return carried

    @property
    def _trials(self) -> Trials:
        return self.shelf.trials(self.subject)

    @cached_property
    def _active(self) -> Patch:
        return self.file.patch.for_release(self.subject.version)._replace(skip_if_gone=False)

    @cached_property
    def _base(self) -> Base | None:
        patch = self.file.patch._replace(skip_if_gone=False)
        return self.shelf.base(patch, self.subject, self.earlier)

    @cached_property
    def _old_files(self) -> Archived | None:
        """For second looks at a diff that fits, which must not need the index."""
        try:
            has_diff = diff_risks.diffs_of(self._active)
            return self.shelf.nearest(self.file.patch, self.subject) if has_diff else None
        except Unavailable:
            return None

    def _try(self, file: PatchFile) -> Tried:
        return self._trials.on_top(self.beneath, candidate(file, self.subject.version))

    def _with_digests(self, widened: PatchFile) -> PatchFile:
        """Pins what the edits overwrite in the old release, as the gate no longer does."""
        edits = self._active.edits
        for position, edit in enumerate(edits):
            if not relies_on_pin(edit):
                continue
            if self._base is None:
                message = "it overwrites code with no `digest`, and does not fit its own release"
                raise Unavailable(message, "add the `digest` by hand", code="digest-needed")
            loose = self._active._replace(edits=(*edits[:position], replace(edit, pinned=False)))
            result = self._base.trials.on_top(self._base.beneath, loose).result
            needed = [problem for problem in result.problems if problem.code == "digest-needed"]
            if len({problem.remedy["digest"] for problem in needed}) == 1:
                widened = widened.with_edit_keys(edit.number, needed[0].remedy)
        return widened

    def _misplaceable(self, tried: Tried) -> list[int]:
        """The numbers of the diffs whose fit proves too little."""
        old = self._old_files
        diffs = diff_risks.diffs_of(self._active)
        return [
            edit.number
            for edit in diffs
            if old and diff_risks.has_lookalike(edit, old, tried.paths)
        ]

    def _fitting(self, widened: PatchFile, tried: Tried) -> Carried:
        if tried.result.state is State.FIXED:
            alone = self._trials.on_top([], candidate(widened, self.subject.version))
            if alone.result.state is State.FIXED:  # Else the result is another patch's.
                return self._retired(tried)
        if widened is self.file:
            return Carried(Action.NONE, widened, tried, "it is for this release, and fits")
        return self._vetted(Carried(Action.WIDEN, widened, tried, "the edits still fit"))

    def _retired(self, tried: Tried, note: str = "") -> Carried:
        retired = self.file.retired(self.subject.version, self.other_versions)
        return Carried(Action.RETIRE, retired, tried, note or tried.result.note)

    def _rewrite(self, tried: Tried, problems: Sequence[Problem] = (), note: str = "") -> Carried:
        if problems:
            failed = tried.result._replace(
                state=problems[0].state, problems=tuple(problems), ok=False
            )
            tried = tried._replace(result=failed)
        return Carried(Action.REWRITE, self.file, tried, note)

    def _merged(self, widened: PatchFile, tried: Tried, doubted: Sequence[int]) -> Carried:
        """Replaces each diff that does not fit, or is `doubted`, by its three-way merge."""
        has_diff = bool(diff_risks.diffs_of(self._active))
        if not has_diff and not self.stuck:
            return self._rewrite(tried)
        try:
            base = self._base
        except Unavailable as error:
            if isinstance(error, Unreachable) and has_diff:
                raise
            return self._rewrite(tried, note=f"nothing to merge from: {error.message}")
        if base is None:
            if tried.result.ok:
                return self._fitting(widened, tried)
            return self._rewrite(tried, note="nothing to merge from: it fits no other release")
        if other := stuck_beneath(base, self.stuck):
            why = f"it builds on {other}, which this release does not get"
            hint = "carry that patch first, then update again"
            problem = Problem(State.DRIFTED, why, hint, code="merge-conflict")
            return self._rewrite(tried, [problem])._replace(waits_for=other)

        try:
            merged = rebased(widened, base, self._trials, self.beneath, doubted)
        except Conflict as error:
            unexplained = [conflict("its edits cannot be merged one by one")]
            return self._rewrite(tried, error.problems or tried.result.problems or unexplained)
        note = f"a three-way merge from {base.version}"
        if merged is None:
            fixed = tried.result._replace(state=State.FIXED, problems=(), ok=True, files=())
            evidence = tried._replace(result=fixed, paths=base.tried.paths)
            return self._retired(evidence, f"upstream already has the result, as {note} shows")
        final = self._try(merged)
        if not final.result.ok:
            return self._rewrite(final)
        if tried.result.ok and _same_files(tried, final):
            return self._fitting(widened, tried)
        return self._vetted(Carried(Action.MERGE, merged, final, f"{note} is clean"))

    def _vetted(self, carried: Carried) -> Carried:
        """A rewrite, if the patch would repeat or revive upstream's code, or has lost a name.

        `apply` only warns of names, as someone wrote the code for that release. Here nobody has.
        """
        tried, old = carried.tried, self._old_files
        lost = _lost_names(tried)
        with suppress(Unavailable):
            if lost and self._base and len(lost) <= len(_lost_names(self._base.tried)):
                lost = []
        if old is None:  # Nothing tells a renamed function from another with the same lines.
            lost += [warning for warning in tried.result.warnings if warning.code == "hunk-moved"]
        problems = [replace(warning, state=State.REFUSED) for warning in lost]
        if old:
            patch, new = tried.result.definition, self._trials.files
            for find in (diff_risks.repeats, diff_risks.revivals):
                problems += find(patch, old, new, tried.after, tried.result.files)
        return self._rewrite(tried, problems) if problems else carried


def stuck_beneath(base: Base, stuck: Sequence[str]) -> str:
    """The first of the `stuck` ids whose patch this one cannot do without; else empty."""
    patch, beneath = base.tried.result.definition, list(base.beneath)
    for patch_id in stuck:
        beneath = [other for other in beneath if other.id != patch_id]
        if base.trials.on_top(beneath, patch).result.state is not State.PENDING:
            return patch_id
    return ""


def _lost_names(tried: Tried) -> list[Problem]:
    return [warning for warning in tried.result.warnings if warning.code in _NAME_CODES]


def _same_files(first: Tried, second: Tried) -> bool:
    paths = {*first.paths, *second.paths}
    return all(first.after.read(path) == second.after.read(path) for path in paths)
