"""Runs a patch's checks on code that is laid over an environment, which stays as it is."""

from __future__ import annotations

from hatch_patches.checks import run_checks
from hatch_patches.checks.overlay import overlaid
from hatch_patches.drafts.stacking import Stacked, Tried
from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed
from hatch_patches.upgrade.update.patch_queue import Groups, applicability


def is_needless(base: Tried, beneath: Stacked, groups: Groups) -> bool:
    """Whether checks that need a patch in its `base` release pass without it in the installed one.

    They need it if, in this same environment, they fail on the old release without the patch, and
    pass with it. So a check that passes whatever the code does retires nothing. A check may need
    other patches too, so all that fit are made.
    """
    patch, installed = base.result.definition, beneath.files
    assert isinstance(installed, Installed)
    wanted = {
        target.installed: [other for other in patches if applicability(other, target, ()).is_wanted]
        for target, patches in groups
        if target.installed
    }
    later = [other for other in wanted.pop(installed) if other.id > patch.id]
    others = [(files, Stacked(files).with_patches(its).contents) for files, its in wanted.items()]

    def pass_on(release: Stacked) -> bool:
        contents = _in_place_of(installed, release.with_patches(later))
        with overlaid([(installed, contents), *others]) as interpreter:
            return not run_checks(patch.checks, interpreter)

    is_edited = any(map(installed.is_edited_in_place, installed.original_paths()))
    return not is_edited and pass_on(beneath) and not pass_on(base.before) and pass_on(base.after)


def _in_place_of(installed: Installed, other: Stacked) -> Contents:
    """The changes that make the installed code another release's."""
    paths = {*installed.original_paths(), *other.workspace.paths()}
    code = (path for path in paths if not path.partition("/")[0].endswith("-info"))
    changed = other.contents
    files = ((path, changed.get(path, other.files.original(path))) for path in sorted(code))
    return {path: data for path, data in files if data != installed.original(path)}
