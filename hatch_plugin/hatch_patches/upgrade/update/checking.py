"""Runs a patch's checks on code that is laid over an environment, which stays as it is."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.checks import run_checks
from hatch_patches.checks.overlay import overlaid
from hatch_patches.drafts.stacking import Stacked, Tried
from hatch_patches.model.patch import Check
from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed


def is_needless(
    checks: Sequence[Check], installed: Installed, beneath: Stacked, base: Tried
) -> bool:
    """Whether checks that need the patch in the old release pass without it in the installed one.

    They need it if, in this same environment, they fail on the old release without the patch, and
    pass with it. So a check that passes whatever the code does retires nothing.
    """

    def pass_on(contents: Contents) -> bool:
        with overlaid([(installed, contents)]) as interpreter:
            return not run_checks(checks, interpreter)

    return (
        not any(map(installed.is_edited_in_place, installed.original_paths()))
        and pass_on(beneath.contents)
        and not pass_on(_in_place_of(installed, base.before))
        and pass_on(_in_place_of(installed, base.after))
    )


def _in_place_of(installed: Installed, other: Stacked) -> Contents:
    """The changes that make the installed code another release's."""
    paths = {*installed.original_paths(), *other.workspace.paths()}
    code = (path for path in paths if not path.partition("/")[0].endswith("-info"))
    changed = other.contents
    files = ((path, changed.get(path, other.files.original(path))) for path in sorted(code))
    return {path: data for path, data in files if data != installed.original(path)}
