"""Doubts that the files which a patch was planned on are those that were published."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hatch_patches import ops
from hatch_patches.engine.obstacles import edited_in_place
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, doubt, refused
from hatch_patches.model.report import counted
from hatch_patches.ops.shared.selection import select
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import neighbours_of
from hatch_patches.targets.installed import Installed

if TYPE_CHECKING:
    from hatch_patches.plan.edits import Attempt

_NOT_LISTED = "which RECORD does not list"


def doubts_about_files(installed: Installed, patch: Patch, attempt: Attempt) -> Iterator[Problem]:
    at_fault = [problem.path for problem in attempt.problems if problem.path]
    paths = [*attempt.files, *attempt.evidence, *attempt.missed_in, *at_fault]
    yield from edited_in_place(installed, paths)
    if _is_cut_short(installed.distribution):
        yield from damaged_record(installed, patch)
        return
    for path in _passed_over(installed, patch):
        message = f"`files` matches this file, {_NOT_LISTED}, so it would not be patched"
        hint = (
            f"if it is {installed.name}'s, reinstall that; if not, leave it out with a `!` pattern"
        )
        yield doubt("unlisted-file", path, path, None, message, hint)


def damaged_record(installed: Installed, patch: Patch) -> Iterator[Problem]:
    """A refusal if RECORD is plainly cut short, and the patch misses files for that."""
    if _is_cut_short(installed.distribution) and (paths := _passed_over(installed, patch)):
        what = f"this file and {counted(len(paths) - 1, 'other')}" if paths[1:] else "this file"
        message = f"`files` matches {what}, {_NOT_LISTED}, and RECORD is cut short"
        yield refused("record-damaged", paths[0], message, f"reinstall {installed.name}")


def _is_cut_short(distribution: Distribution) -> bool:
    record = distribution.record
    return record.ends_in_mid_row or distribution.record_path not in record


def _passed_over(installed: Installed, patch: Patch) -> list[str]:
    """The files that the patch's patterns leave out only because no RECORD lists them."""
    distribution = installed.distribution
    paths: set[str] = set()
    for edit in patch.edits:
        patterns = edit.values.get("files", ())
        if not distribution.files.issuperset(patterns):
            selected = select(patterns, distribution.unlisted_files)
            python_only = ops.get(edit.op).python_only
            paths.update(path for path in selected if path.endswith(".py") or not python_only)
    paths -= installed.ledger.files.keys()
    for neighbour in neighbours_of(distribution, sorted(paths)):
        paths.difference_update(neighbour.record)
    return sorted(paths)
