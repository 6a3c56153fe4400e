"""What an environment carries, from its ledgers alone."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.engine.request import Request
from hatch_patches.engine.survey import survey
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Report, Result
from hatch_patches.model.state import State
from hatch_patches.targets.environment import Environment


def inventory(environment: Environment, also: Sequence[Patch] = ()) -> Report:
    """Every patch that a ledger knows, and `also` these.

    A patch is `applied` only if its files are as it left them.
    """
    found = survey(Request(environment, also, allow_editable=True, projects=environment.names))
    return Report(
        str(environment),
        tuple(map(_carried, found.before)),
        errors=tuple(error.message for error in found.errors),
        error_code=next((error.code for error in found.errors), None),
    )


def _carried(result: Result) -> Result:
    """With no patch file given, every patch that is in effect is an orphan to the survey."""
    if result.state is State.ORPHANED:
        return result._replace(state=State.APPLIED, note="")
    return result._replace(ok=True)
