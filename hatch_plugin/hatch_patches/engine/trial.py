"""The engine's plan and preflight over any files, for commands that write no environment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hatch_patches.engine.file_doubts import doubts_about_files
from hatch_patches.engine.obstacles import not_loaded
from hatch_patches.engine.preflight import preflight
from hatch_patches.model.ledger import Applied
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, gravest
from hatch_patches.model.report import Result
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.stack import Stack, plan_stack
from hatch_patches.targets.files import Contents, Files
from hatch_patches.targets.installed import Installed

if TYPE_CHECKING:
    from hatch_patches.plan.workspace import Workspace


class Trial(NamedTuple):
    results: Mapping[str, Result]
    """By id: `pending`, `fixed`, or as its problems say. An applied patch is here if it broke."""
    contents: Contents
    """The files of the pending patches, markers included."""
    stack: Stack

    @property
    def problems(self) -> list[Problem]:
        return [problem for result in self.results.values() for problem in result.problems]


def try_patches(
    files: Files,
    patches: Sequence[Patch],
    applied: Mapping[str, Applied] | None = None,
    *,
    installed: Installed | None = None,
    allow_editable: bool = True,
    on: Workspace | None = None,
) -> Trial:
    """What `apply` would make of these patches, gates aside, among the `applied` ones.

    Where `files` are a release's or a copy's, `installed` is the place that they are meant for.
    `on` is the workspace of an earlier trial's attempt, to plan from in place of the originals.
    """
    given = {patch.id: patch.for_release(files.version) for patch in patches}
    wanted = {patch_id: entry.patch for patch_id, entry in (applied or {}).items()} | given
    recorded = {key: entry for key, entry in (applied or {}).items() if key not in given}
    stack = plan_stack(on.originals if on else Originals.of(files), recorded, wanted, on)

    paths = sorted({path for patch_id in given for path in stack.attempts[patch_id].files})
    contents, in_the_way = stack.contents(paths)
    deleted = {path for path, data in contents.items() if data is None}
    in_the_way += not_loaded(files, paths, deleted)
    in_the_way += preflight(files, contents, installed, allow_editable=allow_editable).problems

    results = {}
    for patch_id, attempt in stack.attempts.items():
        patch = wanted[patch_id]
        found = [*attempt.problems, *attempt.doubts]
        if patch_id in given or found:
            found += [problem for problem in in_the_way if problem.path in attempt.files]
            if patch_id in given and isinstance(files, Installed):
                found += doubts_about_files(files, patch, attempt)
            problems = tuple(patch.unsettled(found))
            state = gravest(problems) if problems else attempt.state
            where = files.name, files.version
            result = Result(
                patch, *where, state, attempt.files, attempt.note, problems, not problems
            )
            results[patch_id] = result.noting([*attempt.warnings, *filter(patch.accepts, found)])
    return Trial(results, contents, stack)
