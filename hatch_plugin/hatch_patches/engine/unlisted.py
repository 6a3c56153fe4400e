"""Notices files that an edit's patterns pass over only because RECORD does not list them."""

from __future__ import annotations

from collections.abc import Iterator

from hatch_patches import ops
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, refused, warning
from hatch_patches.model.report import counted
from hatch_patches.ops.shared.selection import select
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


def passed_over(environment: Environment, installed: Installed, patch: Patch) -> Iterator[Problem]:
    """A refusal if RECORD is plainly cut short. Otherwise they may be a user's: a warning."""
    distribution = installed.distribution
    paths: set[str] = set()
    for edit in patch.edits:
        patterns = edit.values.get("files", ())
        if not distribution.files.issuperset(patterns):
            selected = select(patterns, distribution.unlisted_files)
            python_only = ops.get(edit.op).python_only
            paths.update(path for path in selected if path.endswith(".py") or not python_only)
    paths -= installed.ledger.files.keys()
    for neighbour in environment.neighbours(distribution, sorted(paths)) if paths else ():
        paths.difference_update(neighbour.record)
    if not paths:
        return

    first, others = min(paths), len(paths) - 1
    what = f"this file and {counted(others, 'other')}" if others else "this file"
    message = f"`files` matches {what}, which RECORD does not list"
    if distribution.record.ends_in_mid_row or distribution.record_path not in distribution.record:
        message += ", and RECORD is cut short"
        yield refused("record-damaged", first, message, f"reinstall {installed.name}")
    else:
        hint = (
            f"if it is {installed.name}'s, reinstall that; if not, leave it out with a `!` pattern"
        )
        yield warning("unlisted-file", first, None, f"{message}, so it is not patched", hint)
