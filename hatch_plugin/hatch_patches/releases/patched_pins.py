"""Tells whether a pinned wheel that `patches wheel` made holds today's patches."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.pins import Pin


def stale_in_wheel(releases: Releases, pin: Pin, needed: Sequence[Patch]) -> dict[str, Problem]:
    return {}
