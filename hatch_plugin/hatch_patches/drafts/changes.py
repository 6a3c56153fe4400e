"""Turns changed files into a draft, and proves that the draft gives those files."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

from hatch_patches.drafts.draft import Draft, source_name, try_drafts
from hatch_patches.drafts.writing import Table
from hatch_patches.engine.trial import try_patches
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.ops.write_file import file_digest
from hatch_patches.plan.diff import unified_diff
from hatch_patches.syntax.encoding import is_binary
from hatch_patches.targets.files import Contents, Files


def real_changes(files: Files, changed: Contents) -> Contents:
    """The changes, without what an editor does to a whole file as it saves."""
    saved = {path: _saved_like(files.original(path), data) for path, data in changed.items()}
    return {path: data for path, data in saved.items() if data != files.original(path)}


def _saved_like(before: bytes | None, after: bytes | None) -> bytes | None:
    """`after`, with the line ends and the byte order mark of `before`."""
    if not before or not after or is_binary(before) or is_binary(after):
        return after
    try:
        if after.startswith(codecs.BOM_UTF16_LE) and b"\0" not in before:
            after = after.decode("utf-16").encode()
    except UnicodeError:
        return after
    if b"\0" in after:
        return after
    after = after.removeprefix(codecs.BOM_UTF8)
    if before.startswith(codecs.BOM_UTF8):
        after = codecs.BOM_UTF8 + after
    endings = set(re.findall(rb"\r?\n", before))
    return re.sub(rb"\r?\n", endings.pop(), after) if len(endings) == 1 else after


def with_changes(blank: Draft, changes: Contents, others: list[Patch]) -> tuple[Draft, list[str]]:
    """The draft with the edits that make these changes, and the patches that would then drift.

    `others` are the patches that it is to be applied with. Raises PatchesError.
    """
    diffed = {path: data for path, data in changes.items() if _fits(blank, {path: data}, {})}
    copied = {path: data for path, data in changes.items() if path not in diffed}
    usual = _proved(blank, diffed, copied)
    if not (collisions := _collisions(usual, others)):
        return usual, []
    # Another patch may have changed a line that the diff holds only as context.
    for context in (2, 1):
        narrow = _fits(blank, diffed, copied, context)
        if narrow and not _collisions(narrow, others):
            return narrow, []
    return usual, collisions


def with_diff(blank: Draft, changes: Contents) -> Draft:
    """The draft with one diff of these changes, which the caller is to prove."""
    draft = _with_edits(blank, changes, {}, context=3)
    # A new top-level module is taken for a changelog, unless `files` names it.
    if any("/" not in path and blank.files.original(path) is None for path in changes):
        return draft._replace(edits=[{**draft.edits[0], "files": list(changes)}])
    return draft


def _with_edits(blank: Draft, diffed: Contents, copied: Contents, context: int) -> Draft:
    original = blank.files.original
    sources: dict[str, bytes] = {}
    edits: list[Table] = []
    if diffed:
        parts = [unified_diff(path, original(path), diffed[path], context) for path in diffed]
        sources[name := source_name(blank.id, ".diff")] = b"".join(parts)
        edits.append({"op": "apply-diff", "source": name})
    for path, data in copied.items():
        if data is None:
            message = f"{path} is deleted, but a patch can delete only text files"
            raise PatchesError(message, "put it back, or leave it there empty")
        sources[name := source_name(blank.id, f".files/{path}")] = data
        pin = {} if (old := original(path)) is None else {"digest": file_digest(old)}
        edits.append({"op": "write-file", "path": path, "source": name, **pin})
    return blank._replace(edits=edits, sources=sources)


def _proved(blank: Draft, diffed: Contents, copied: Contents, context: int = 3) -> Draft:
    """Raises PatchesError unless `apply` would accept the draft and write exactly these files."""
    draft = _with_edits(blank, diffed, copied, context)
    trial = try_drafts([draft])
    if problems := trial.problems:
        raise PatchesError("\n".join(map(str, problems)), exit_code=1, code=problems[0].code)
    for path, data in {**diffed, **copied}.items():
        if trial.stack.workspace.read(path) != data:
            message = f"a patch cannot make this change to {path}"
            raise PatchesError(message, "undo it", exit_code=1, code="off-limits")
    return draft


def _fits(blank: Draft, diffed: Contents, copied: Contents, context: int = 3) -> Draft | None:
    with suppress(PatchesError):
        return _proved(blank, diffed, copied, context)
    return None


def _collisions(draft: Draft, others: list[Patch]) -> list[str]:
    """The patches, the draft included, that no longer fit once it is among the others."""
    if not others:
        return []
    trial = try_patches(draft.files, [*others, draft.patch()])
    return [result.id for result in trial.results.values() if not result.ok]
