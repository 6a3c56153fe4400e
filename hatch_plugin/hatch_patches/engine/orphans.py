"""Which of a ledger's patches nobody asks for any more."""

from __future__ import annotations

import os
from collections.abc import Sequence

from hatch_patches.engine.request import Request
from hatch_patches.in_target.guard.state import SHIPPED_FOLDER
from hatch_patches.model.patch import Patch
from hatch_patches.targets.installed import Installed


def orphans_in(request: Request, installed: Installed, given: Sequence[Patch]) -> list[str]:
    """The ids of the applied patches that the run is about, and has no file for."""
    ids = {patch.id for patch in given}
    return [
        patch_id
        for patch_id, applied in installed.ledger.applied.items()
        if patch_id not in ids
        and (patch_id in request.ids if request.ids else not _is_anothers(request, applied.patch))
    ]


def _is_anothers(request: Request, patch: Patch) -> bool:
    """Whether the patch belongs to a project that the run is not about."""
    if request.is_build and patch.project and patch.project not in request.projects:
        return True
    return any(
        os.path.isfile(project.info / SHIPPED_FOLDER / f"{patch.id}.toml")
        for project in request.environment.distributions
        if project.name not in request.projects
    )
