"""Turns changed files into the edits of a draft."""

from __future__ import annotations

import re

from hatch_patches.drafts.draft import Draft, source_name
from hatch_patches.drafts.stacking import Stacked, make_edits
from hatch_patches.drafts.writing import Table
from hatch_patches.model.errors import PatchesError
from hatch_patches.ops.write_file import file_digest
from hatch_patches.plan.diff import unified_diff
from hatch_patches.plan.workspace import Workspace
from hatch_patches.targets.files import Contents

_DIFF, _COPIES = ".diff", ".files/"
_NO_PART_OF_A_CHANGE = re.compile(rb"(?m)^(?:[^-+ @\\]|--- .*\t.)")
"""A line of a commit's message, a header of git's, or a file's date."""


def with_changes(blank: Draft, changes: Contents, context: int = 3) -> Draft:
    """The draft with one diff, and a copy of each file that no diff gives. Raises PatchesError.

    Whether `apply` would accept it is for the caller to try.
    """
    before, bare = Stacked(blank.files).workspace, blank._replace(keys={}, checks=())

    def diff_gives(path: str, data: bytes | None) -> bool:
        try:
            after = _after(_with_edits(bare, {path: data}, {}, context), before)
        except PatchesError:
            return False
        return after is not None and after.read(path) == data

    diffed = {path: data for path, data in changes.items() if diff_gives(path, data)}
    copied = {path: data for path, data in changes.items() if path not in diffed}
    draft = _with_edits(blank, diffed, copied, context)
    if after := _after(draft, before):
        for path in (path for path, data in changes.items() if after.read(path) != data):
            message = f"a patch cannot make this change to {path}"
            raise PatchesError(message, "undo it", exit_code=1, code="off-limits")
    return draft


def is_generated(name: str, data: bytes) -> bool:
    """Whether a source is as `with_changes` makes them, and holds nothing but the change."""
    return _COPIES in name or (name.endswith(_DIFF) and not _NO_PART_OF_A_CHANGE.search(data))


def _after(draft: Draft, before: Workspace) -> Workspace | None:
    after, fitting = make_edits(draft.patch().edits, before)
    return after if len(fitting) == len(draft.edits) else None


def _with_edits(blank: Draft, diffed: Contents, copied: Contents, context: int) -> Draft:
    original = blank.files.original
    sources: dict[str, bytes] = {}
    edits: list[Table] = []
    if diffed:
        parts = [unified_diff(path, original(path), diffed[path], context) for path in diffed]
        sources[name := source_name(blank.id, _DIFF)] = b"".join(parts)
        edits.append({"op": "apply-diff", "source": name})
    for path, data in copied.items():
        if data is None:
            message = f"{path} is deleted, but a patch can delete only text files"
            raise PatchesError(message, "put it back, or leave it there empty")
        # Until a patch file names it, a copy of a TOML file would be loaded as a patch.
        suffix = ".copy" if ".toml" in path.lower() else ""
        sources[name := source_name(blank.id, f"{_COPIES}{path}{suffix}")] = data
        pin = {} if (old := original(path)) is None else {"digest": file_digest(old)}
        edits.append({"op": "write-file", "path": path, "source": name, **pin})
    return blank._replace(edits=edits, sources=sources)
