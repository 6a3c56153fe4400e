"""Which patches one release is to get, and which of them lie beneath the next."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

from hatch_patches.drafts.stacking import Stacked, Tried, covers
from hatch_patches.model.patch import Gate, Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.targets.files import Files
from hatch_patches.upgrade.update.release_cache import ReleaseCache
from hatch_patches.upgrade.update.target_releases import TargetRelease

Groups = Sequence[tuple[TargetRelease, Sequence[Patch]]]
"""Each release of an update, with its package's patches."""


class Applicability(NamedTuple):
    """What a patch's gate says of a release."""

    is_wanted: bool
    """Whether the patch is for the release, or is to be carried to it."""
    is_certain: bool = False
    """Whether its other gates match in every environment that gets the release."""
    is_possible: bool = False
    """Whether they match in any."""
    is_outdated: bool = False
    note: str = ""
    problems: Sequence[Problem] = ()


def applicability(patch: Patch, target: TargetRelease, ids: Collection[str]) -> Applicability:
    """`ids` are the patches that were asked for by name, which overrides `if-newer = "skip"`."""
    if not target.version and (why := target.pin.why_no_release):
        return Applicability(False, problems=[Problem(State.MISSING, *why, code="not-a-release")])
    verdicts = target.destination.verdicts(patch.gate, target.pin)
    unbounded = target.destination.verdicts(_conditions(patch), target.pin)
    matches = [not verdict.closed_because for verdict in unbounded]
    found = Applicability(False, all(matches), any(matches))
    if any(not verdict.closed_because and not verdict.stops(patch) for verdict in verdicts):
        return found._replace(is_wanted=True)
    if any(verdict.is_newer for verdict in verdicts):
        if patch.id in ids or not (ids or patch.if_newer == "skip"):
            return found._replace(is_wanted=True)
        note = 'the release is newer, and `if-newer` is "skip"; name the patch to carry it'
        return found._replace(is_outdated=patch.if_newer != "skip", note=note)
    problems = next(filter(None, (verdict.stops(patch) for verdict in verdicts)), [])
    causes = verdicts if found.is_possible else unbounded
    note = causes[0].closed_because if causes else "no environment gets this release"
    return found._replace(note=note, problems=problems)


def _conditions(patch: Patch) -> Gate:
    """The gate, for any version of the package."""
    return patch.gate._replace(versions=("*",), fixed_in=())


class PatchQueue:
    """One release's patches. It grows by one at a time, in id order.

    The methods that need a release's files raise Unavailable.
    """

    def __init__(self, target: TargetRelease, cache: ReleaseCache) -> None:
        self.target, self.cache = target, cache
        self._made: list[Patch] = []
        self._certain: set[str] = set()
        self._earlier: list[Patch] = []
        """The patches so far that an older release may have had."""
        self.stuck: dict[str, None] = {}
        """The ids of those that this release needs, and cannot have."""
        self._releases: dict[tuple[str, str], Stacked] = {}
        self._stacks: dict[Hashable, tuple[int, Stacked]] = {}

    def add(self, patch: Patch, gate: Applicability, *, is_made: bool = True) -> None:
        patch = patch._replace(skip_if_gone=False)
        self._earlier.append(patch)
        if is_made:
            self._made.append(patch)
        if gate.is_certain:
            self._certain.add(patch.id)

    def leave_out(self, patch: Patch) -> None:
        self._earlier.append(patch._replace(skip_if_gone=False))
        self.stuck[patch.id] = None

    def pass_over(self, patch: Patch, gate: Applicability) -> None:
        if gate.is_outdated:
            self.leave_out(patch)
        elif gate.is_possible:
            self.add(patch, gate, is_made=False)

    @property
    def release(self) -> Stacked:
        """The release with no patch."""
        return self._bare(self.cache.files(self.target))

    @property
    def patched(self) -> Stacked:
        """The release with every patch so far."""
        return self._stacked(self.release, "all", self._made, lambda _: True)

    def beneath(self, patch: Patch) -> Stacked:
        """What to try this patch on.

        A lock file may stand for environments that get different patches for the same lines.
        """
        conditions = _conditions(patch)
        certain = self._stacked(
            self.release,
            conditions,
            self._made,
            lambda other: other.id in self._certain or _conditions(other) == conditions,
        )
        if certain.attempt(patch).fits or not self.patched.attempt(patch).fits:
            return certain
        return self.patched

    def base(self, patch: Patch) -> Tried | None:
        """The patch on the nearest other release that it covers and fits."""
        patch = patch._replace(skip_if_gone=False)
        for files in self.cache.covered(patch, self.target):
            for stacked in (self._older(files, ()), self._bare(files)):
                if (tried := stacked.attempt(patch)).is_made:
                    return tried
        return None

    def blocker(self, base: Tried) -> str:
        """The first of the stuck patches that this one cannot do without; else empty."""
        patch, files = base.result.definition, base.before.files
        if not base.before.changed or self._older(files, self.stuck).attempt(patch).is_made:
            return ""
        beneath = [other for other in self._earlier if covers(other, files.version)]
        for patch_id in self.stuck:
            beneath = [other for other in beneath if other.id != patch_id]
            if not self._bare(files).with_patches(beneath).attempt(patch).is_made:
                return patch_id
        return ""

    def _bare(self, files: Files) -> Stacked:
        return self._releases.setdefault((files.name, files.version), Stacked(files))

    def _older(self, files: Files, without: Collection[str]) -> Stacked:
        def is_beneath(other: Patch) -> bool:
            return other.id not in without and covers(other, files.version)

        return self._stacked(self._bare(files), bool(without), self._earlier, is_beneath)

    def _stacked(
        self, bare: Stacked, name: Hashable, patches: Sequence[Patch], keep: Callable[[Patch], bool]
    ) -> Stacked:
        """The release with the patches to `keep`. A later call of that `name` goes on from here."""
        done, stacked = self._stacks.get((bare, name), (0, bare))
        stacked = stacked.with_patches(filter(keep, patches[done:]))
        self._stacks[bare, name] = len(patches), stacked
        return stacked
