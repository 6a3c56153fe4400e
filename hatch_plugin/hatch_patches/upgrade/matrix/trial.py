"""Tries one patch of several on one release."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.engine.trial import try_patches
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Result
from hatch_patches.model.versions import in_range
from hatch_patches.targets.files import Files


def try_patch(files: Files, patch: Patch, others: Sequence[Patch]) -> Result:
    """Alone first: other patches may be for environments in which this one is skipped."""
    alone = try_patches(files, [patch]).results[patch.id]
    beneath = [
        other
        for other in others
        if other.id < patch.id and in_range(other.gate.versions, files.version)
    ]
    if alone.ok or not beneath:
        return alone
    stacked = try_patches(files, [*beneath, patch]).results[patch.id]
    if not stacked.ok:
        return alone
    return stacked._replace(note=stacked.note or "on top of the patches before it")
