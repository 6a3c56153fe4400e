"""Which patches one release is to get, and which of them lie beneath the next."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.releases.links import Unavailable
from hatch_patches.targets.files import Contents
from hatch_patches.upgrade.update.shelf import Shelf
from hatch_patches.upgrade.update.subjects import Subject


class Standing(NamedTuple):
    """What a patch's gate says of a release."""

    is_wanted: bool
    """Whether the patch is for the release, or is to be carried to it."""
    is_certain: bool = False
    """Whether its other gates match in every environment that gets the release."""
    is_possible: bool = False
    """Whether they match in any."""
    is_outdated: bool = False
    note: str = ""
    problem: Problem | None = None


def standing(patch: Patch, subject: Subject, ids: Collection[str]) -> Standing:
    """`ids` are the patches that were asked for by name, which overrides `if-newer = "skip"`."""
    if not subject.version and (why := subject.pin.why_no_release):
        return Standing(False, problem=Problem(State.MISSING, *why, code="not-a-release"))
    verdicts = subject.verdicts(patch.gate)
    unbounded = subject.verdicts(patch.gate._replace(versions=("*",), fixed_in=()))
    matches = [not verdict.closed_because for verdict in unbounded]
    others = Standing(False, all(matches), any(matches))
    if any(not verdict.closed_because and not verdict.problem for verdict in verdicts):
        return others._replace(is_wanted=True)
    if any(verdict.is_newer for verdict in verdicts):
        if patch.id in ids or not (ids or patch.if_newer == "skip"):
            return others._replace(is_wanted=True)
        note = 'the release is newer, and `if-newer` is "skip"; name the patch to carry it'
        return others._replace(is_outdated=patch.if_newer != "skip", note=note)
    problem = next((verdict.problem for verdict in verdicts if verdict.problem), None)
    causes = verdicts if others.is_possible else unbounded
    note = causes[0].closed_because if causes else "no environment gets this release"
    return others._replace(note=note, problem=problem)


class Stack:
    """Grows by one patch at a time, in id order."""

    def __init__(self, subject: Subject, shelf: Shelf) -> None:
        self.subject, self._shelf = subject, shelf
        self._made: list[tuple[Patch, Standing]] = []
        self.earlier: list[Patch] = []
        """The patches so far that an older release may have had."""
        self.stuck: list[str] = []

    def prepare(self, patches: Sequence[Patch]) -> None:
        """Tries at once the stack that will most likely come of it."""
        with suppress(Unavailable):  # Each patch will report it.
            if patches:
                self._shelf.trials(self.subject).together(patches)

    def add(self, patch: Patch, stands: Standing, *, is_made: bool = True) -> None:
        self.earlier.append(patch)
        if is_made:
            self._made.append((patch._replace(skip_if_gone=False), stands))

    def leave_out(self, patch: Patch) -> None:
        self.earlier.append(patch)
        self.stuck.append(patch.id)

    def pass_over(self, patch: Patch, stands: Standing) -> None:
        if stands.is_outdated:
            self.leave_out(patch)
        elif stands.is_possible:
            self.earlier.append(patch)

    def beneath(self, patch: Patch) -> list[Patch]:
        """The patches to try this one on top of. Raises Unavailable.

        A lock file may stand for environments that get different patches for the same lines.
        """
        everything = [other for other, _ in self._made]
        conditions = patch.gate._replace(versions=(), fixed_in=())
        certain = [
            other
            for other, stands in self._made
            if stands.is_certain or other.gate._replace(versions=(), fixed_in=()) == conditions
        ]
        trials = self._shelf.trials(self.subject)
        if (
            trials.on_top(certain, patch).result.ok
            or not trials.on_top(everything, patch).result.ok
        ):
            return certain
        return everything

    def contents(self) -> Contents:
        """What the files that the patches change are to hold, without markers."""
        patches = [patch for patch, _ in self._made]
        trials = self._shelf.trials(self.subject)
        paths = [path for tried in trials.together(patches).values() for path in tried.result.files]
        return {path: trials.workspace(patches).read(path) for path in paths}
