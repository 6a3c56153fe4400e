"""What a run has been asked to do."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hatch_patches.model.patch import Patch
from hatch_patches.targets.environment import Environment


class Request(NamedTuple):
    environment: Environment
    """Open and locked."""
    patches: Sequence[Patch]
    """Every patch that was loaded. An applied patch that is not among them is an orphan."""
    ids: Sequence[str] = ()
    """The patches that the run is about; empty for all."""
    allow_empty: bool = False
    allow_editable: bool = False
    projects: Collection[str] = ()
    """The projects whose patches these are. What another project ships is no orphan."""
    is_build: bool = False
    """Whether a project is being built, so that others may be too, and not be installed yet."""
    keep_orphans: bool = False
    revert: bool = False
    prune: bool = False
    force: bool = False
    is_writing: bool = False
    """Whether any open journal is this run's own, and so no sign of an interruption."""

    def is_about(self, patch_id: str) -> bool:
        return not self.ids or patch_id in self.ids

    def afresh(self) -> "Request":
        """The same request, with nothing remembered of what the environment's files hold."""
        return self._replace(environment=self.environment.afresh())
