"""What a patch's gate comes to, and whether a run may go by that."""

from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State


class Verdict(NamedTuple):
    closed_because: str = ""
    """Empty if the gate matches."""
    doubts: Sequence[Problem] = ()
    """The near misses and slips of the pen on which the answer turns."""
    problem: Problem | None = None
    """Set if there is no telling."""
    is_newer: bool = False
    """Whether the gate is closed only because the release has moved past `versions`."""

    def stops(self, patch: Patch, options: Sequence[str] = ()) -> list[Problem]:
        """Why a run may not go by this answer. `options` lead `patches update` to the release."""
        if self.problem:
            return [self.problem]
        return [*patch.unsettled(self.doubts), *filter(None, [_outdated(patch, self, options)])]


def _outdated(patch: Patch, verdict: Verdict, options: Sequence[str]) -> Problem | None:
    """The problem of a newer release, unless `if-newer` is "skip"."""
    if not verdict.is_newer or patch.if_newer == "skip":
        return None
    import shlex  # Slow to import, for `verify`.

    message = f"{verdict.closed_because}, and is newer, so it does not get the patch"
    command = shlex.join(["patches", "update", patch.id, *options])
    hint = (
        f"`{command}` carries the patch to this release, or retires it; "
        '`if-newer = "skip"` says that newer releases are to go without'
    )
    return Problem(State.OUTDATED, message, hint, code="outdated")
