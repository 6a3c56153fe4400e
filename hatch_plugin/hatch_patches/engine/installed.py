"""Opens an installed distribution, for a command that makes patches from its files."""

from __future__ import annotations

from hatch_patches.engine.ledgers import open_installed
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.problems import Refusal
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.owners import not_installed
from hatch_patches.write.journal import Journal


def find_installed(environment: Environment, name: str) -> Installed:
    distribution = environment.target([name])
    if distribution is None:
        raise not_installed(environment, name, exit_code=1)
    try:
        if Journal(distribution).interrupted:
            hint = "run `patches apply` or `patches revert` first"
            raise PatchesError(
                f"a run that was writing {name} was interrupted",
                hint,
                exit_code=1,
                code="interrupted",
            )
        return open_installed(distribution, environment.interpreter)
    except Refusal as refusal:
        raise PatchesError(str(refusal.problem), exit_code=1, code=refusal.problem.code) from None


def installed_if_there(environment: Environment | None, name: str) -> Installed | None:
    return find_installed(environment, name) if environment and environment.target([name]) else None
