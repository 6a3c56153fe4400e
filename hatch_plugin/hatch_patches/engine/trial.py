"""The engine's plan and preflight over any files, for commands that write no environment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hatch_patches.engine.preflight import not_loaded, preflight
from hatch_patches.model.ledger import Applied
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.stack import Stack, plan_stack
from hatch_patches.targets.files import Contents, Files


class Trial(NamedTuple):
    results: Mapping[str, Result]
    """By id: `pending`, `fixed`, `drifted` or `refused`. An applied patch is here if it broke."""
    contents: Contents
    """The files of the pending patches, markers included."""
    stack: Stack

    @property
    def problems(self) -> list[Problem]:
        return [problem for result in self.results.values() for problem in result.problems]

    @property
    def warnings(self) -> list[Problem]:
        return [warning for result in self.results.values() for warning in result.warnings]


def try_patches(
    files: Files, patches: Sequence[Patch], applied: Mapping[str, Applied] | None = None
) -> Trial:
    """What `apply` would make of these patches, gates aside, among the `applied` ones."""
    given = {patch.id: patch.for_release(files.version) for patch in patches}
    wanted = {patch_id: entry.patch for patch_id, entry in (applied or {}).items()} | given
    recorded = {key: entry for key, entry in (applied or {}).items() if key not in given}
    stack = plan_stack(Originals.of(files), recorded, wanted)

    paths = sorted({path for patch_id in given for path in stack.attempts[patch_id].files})
    contents, problems = stack.contents(paths)
    deleted = {path for path, data in contents.items() if data is None}
    problems += [*not_loaded(files, paths, deleted), *preflight(files, contents).problems]

    results = {}
    for patch_id, attempt in stack.attempts.items():
        refusals = tuple(problem for problem in problems if problem.path in attempt.files)
        if patch_id in given or attempt.problems:
            patch = wanted[patch_id]
            refusals += tuple(patch.unsettled(attempt.doubts))
            results[patch_id] = Result(
                patch,
                files.name,
                files.version,
                State.REFUSED if refusals else attempt.state,
                attempt.files,
                attempt.note,
                attempt.problems or refusals,
                ok=not (attempt.problems or refusals),
                warnings=attempt.warnings,
                accepted=tuple(filter(patch.accepts, attempt.doubts)),
            )
    return Trial(results, contents, stack)
