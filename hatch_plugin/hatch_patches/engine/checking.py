"""Runs the patches' checks, and then makes sure that they have left the patches in effect."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.checks import run_checks
from hatch_patches.engine.request import Request
from hatch_patches.engine.survey import survey
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State


def checked(request: Request, results: Sequence[Result]) -> list[Result]:
    """The results, each failed if a check of its patch fails, or any check has undone it."""
    to_check = [result for result in results if result.ok and result.is_in_effect]
    checks = dict.fromkeys(check for result in to_check for check in result.definition.checks)
    if not checks:
        return list(results)
    problems = {check: run_checks([check], request.environment.interpreter) for check in checks}
    by_id = {
        result.id: [
            problem._replace(check=number)
            for number, check in enumerate(result.definition.checks, 1)
            for problem in problems[check]
        ]
        for result in to_check
    }
    for patch_id, problem in _upset_by_checks(request, results).items():
        by_id.setdefault(patch_id, []).append(problem)
    return [
        result._replace(state=State.FAILED, note="", problems=tuple(found), ok=False)
        if (found := by_id.get(result.id))
        else result
        for result in results
    ]


def _upset_by_checks(request: Request, results: Sequence[Result]) -> dict[str, Problem]:
    """A problem for each patch that a second survey does not find as the results have it."""
    # A pruned patch is in neither the patch files nor the ledger, so no survey knows its id.
    expected = [r for r in results if r.ok and (r.definition.file or r.state is State.ORPHANED)]
    ids = [result.id for result in expected if result.definition.file] if request.ids else ()
    again = survey(request.afresh()._replace(ids=ids, prune=False, force=False, is_writing=True))
    found = {(result.id, result.package): result for result in again.before}
    return {
        result.id: Problem(
            State.FAILED,
            f"a check has changed files: the patch was {result.state}, and is {now.state}",
            "a check must only read; if importing the package rewrites its files, patch that too",
            detail="\n".join(filter(None, [now.note, *(p.headline for p in now.problems)])),
            code="check-changed-files",
        )
        for result in expected
        if (now := found.get((result.id, result.package))) and now.state is not result.state
    }
