"""Makes a draft from what was edited in place, by comparing with the published wheel."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hatch_patches.author.backport import Added
from hatch_patches.author.neighbours import check_beside, patched
from hatch_patches.drafts.changes import with_changes
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.merging import Labels, merge
from hatch_patches.drafts.scratch import COMPILED, LITTER
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.encoding import is_binary
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.files import Files
from hatch_patches.targets.installed import Installed

_MARKER = re.compile(rb"(?m)(?:^|(?<=\A\xef\xbb\xbf))[ \t]*# patches: \S+ [0-9a-f]{12}(\r?\n|\Z)")


def capture(
    blank: Draft, installed: Installed, environment: Environment, neighbours: Sequence[Patch]
) -> Added:
    """`blank.files` are the published wheel's. Raises PatchesError."""
    wheel, distribution = blank.files, installed.distribution
    info = installed.metadata_path.partition("/")[0] + "/"
    others = [other for other in environment.distributions if other.info != distribution.info]
    is_same_build = distribution.read(f"{info}WHEEL") == wheel.original(f"{info}WHEEL")

    def why_not(path: str, before: bytes | None, after: bytes | None) -> str:
        is_listed = path in distribution.files or path in installed.ledger.files
        owners = (other for other in others if path in other.files)
        if any(not is_listed or other.record.vouches_for(path, after) for other in owners):
            return "another package's"
        if before is None and (LITTER.search(path) or path.endswith(".py-e")):  # BSD's `sed -i -e`.
            return "backup"
        if COMPILED.search(path):
            return "compiled code"
        if after is None and before and is_binary(before):
            return "deleted binary file"
        if not is_same_build and (is_listed or before is not None):
            return _why_not_of_another_build(installed, path, before, after)
        return ""

    changes, left_out = {}, {}
    for path in _paths(installed, wheel, info):
        before, after = wheel.original(path), _without_our_patches(installed, path)
        if before != after:
            if why := why_not(path, before, after):
                left_out[path] = why
            else:
                changes[path] = after
    left_out = {
        path: why
        for path, why in left_out.items()
        if why != "another package's" or path in distribution.files
    }
    if not changes:
        message = f"no edit to {installed.name} {installed.version} was found in {environment}"
        lines = [message, *(f"  left out: {path} ({why})" for path, why in left_out.items())]
        hint = "run your edits first; or pass a diff, with `-` for stdin"
        raise PatchesError("\n".join(lines[:20]), hint, exit_code=1, code="no-change")
    draft, _ = with_changes(blank, changes, list(neighbours))
    check_beside(draft, wheel, neighbours)
    return Added(draft, left_out, [])


def _paths(installed: Installed, wheel: Files, info: str) -> Iterator[str]:
    """Every file that may differ. The metadata folder is the installer's, but for METADATA."""
    unlisted = installed.distribution.unlisted_files
    for path in sorted({*wheel.original_paths(), *installed.original_paths(), *unlisted}):
        is_metadata = path == installed.metadata_path == wheel.metadata_path
        if is_metadata or not (path.startswith(info) or re.match(r"[^/]+\.dist-info/", path)):
            yield path


def _why_not_of_another_build(
    installed: Installed, path: str, before: bytes | None, after: bytes | None
) -> str:
    """Why a difference from a wheel other than the installed one is no edit; empty if it is one."""
    record = installed.distribution.record
    if path not in installed.ledger.files:
        if (path not in record and after is None) or record.vouches_for(path, after):
            return "another build"
        is_known = record.vouches_for(path, before) is not False
    else:
        is_known = installed.is_edited_in_place(path) or installed.original(path) == before
    if not is_known:
        message = f"{path} was edited, but the published wheel does not have its original"
        hint = "install the published wheel and make the edit again; or pass the edit as a diff"
        raise PatchesError(message, hint, exit_code=1, code="unavailable")
    return ""


def _without_our_patches(installed: Installed, path: str) -> bytes | None:
    """What a file would hold now if no patch had been applied to it."""
    if path not in installed.ledger.files:
        return installed.distribution.read(path)
    if path not in installed.modified:
        return installed.original(path)
    applied = installed.ledger.applied
    as_patched = patched(installed, [entry.patch for entry in applied.values()])
    now = installed.current[path]
    as_edited = replace(as_patched, paths={path}, read=lambda _: now and _MARKER.sub(b"", now))
    old, edited, new = (
        Workspace(Originals.of(side)) for side in (as_patched, as_edited, installed)
    )
    merged = merge(old, edited, new, [path], Labels("original", "patched", "edited"))
    if merged.conflicts:
        patch_id = next(patch_id for patch_id, entry in applied.items() if path in entry.files)
        hint = (
            f"put the edit into that patch: `patches edit {installed.name} --patch {patch_id}`, "
            "make it in the copy, then `patches commit`"
        )
        message = f"{path} was edited where {patch_id} has changed it"
        raise PatchesError(message, hint, exit_code=1, code="upsets-applied-patch")
    return merged.changes.get(path, installed.original(path))
