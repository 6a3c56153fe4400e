"""Turns a scratch copy's changes into a patch, and proves that the patch gives those files."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from hatch_patches.authoring.scratch.folder import Scratch
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.ops.write_file import file_digest
from hatch_patches.patchfiles.definition import BadPatch, read_patch
from hatch_patches.patchfiles.document import MAX_SOURCE_MIB
from hatch_patches.patchfiles.writing import gated_document, render
from hatch_patches.plan.diff import unified_diff
from hatch_patches.plan.edits import plan_patch
from hatch_patches.plan.stack import Stack
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.encoding import is_binary

Changes = Mapping[str, bytes | None]


class Draft(NamedTuple):
    patch: Patch
    files: dict[str, bytes]
    """The patch file, first, and its sources, by their paths in the patches folder."""
    changed: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def default_id(package: str, reason: str) -> str:
    words = re.findall(r"[^\W_]+", reason.lower())[:6]
    return f"{package}/{'-'.join(words)[:60] or 'fix'}"


def _as_before(before: bytes | None, after: bytes | None) -> bytes | None:
    """Undoes what an editor does to a whole file as it saves: other line ends, or a BOM."""
    if not before or not after or is_binary(before) or is_binary(after):
        return after
    try:
        if after.startswith(codecs.BOM_UTF16_LE) and b"\0" not in before:
            after = after.decode("utf-16").encode()
    except UnicodeError:
        return after
    if b"\0" in after:
        return after
    bom = codecs.BOM_UTF8
    after = bom * before.startswith(bom) + after.removeprefix(bom)
    endings = set(re.findall(rb"\r?\n", before))
    return re.sub(rb"\r?\n", endings.pop(), after) if len(endings) == 1 else after


class _Drafter:
    def __init__(self, scratch: Scratch, patch_id: str, reason: str, keys: dict[str, str]) -> None:
        self._scratch, self._id, self._reason, self._keys = scratch, patch_id, reason, keys

    def write(self, diffed: Changes, copied: Changes, context: int = 3) -> Draft:
        """Raises PatchesError unless planning the patch gives exactly these files."""
        scratch, place = self._scratch, PurePosixPath(self._id)
        read = scratch.originals.read
        sources: dict[str, bytes] = {}
        edits: list[dict[str, Any]] = []
        if diffed:
            parts = [unified_diff(path, read(path), diffed[path], context) for path in diffed]
            sources[f"{place.name}.diff"] = b"".join(parts)
            edits.append({"op": "apply-diff", "source": f"{place.name}.diff"})
        for path, data in copied.items():
            if data is None:
                message = f"{path} is deleted, but a patch can delete only text files"
                raise PatchesError(message, "put it back, or leave it there empty")
            sources[name := f"{place.name}.files/{path}"] = data
            pin = {} if (old := read(path)) is None else {"digest": file_digest(old)}
            edits.append({"op": "write-file", "path": path, "source": name, **pin})
        for name in (name for name, data in sources.items() if len(data) > MAX_SOURCE_MIB << 20):
            raise PatchesError(
                f"{name} would be over {MAX_SOURCE_MIB} MiB", "make a smaller change"
            )

        document = gated_document(
            scratch.package, scratch.version, self._reason, edits, (), self._keys
        )
        patch = self._proved(document, sources, {**diffed, **copied})
        files = {str(place.parent / name): data for name, data in sources.items()}
        changed = tuple(sorted([*diffed, *copied]))
        return Draft(patch, {f"{self._id}.toml": render(document)} | files, changed)

    def _proved(self, document: dict[str, Any], sources: dict[str, bytes], goal: Changes) -> Patch:
        try:
            patch = read_patch(self._id, document, sources.__getitem__)
        except (BadPatch, KeyError) as bad:
            raise PatchesError(
                f"the patch would not be valid: {bad}", "use plainer names"
            ) from None
        attempt = plan_patch(patch, Workspace(self._scratch.originals))
        if attempt.problems:
            raise PatchesError("\n".join(map(str, attempt.problems)), exit_code=1)
        for path in (path for path in goal if attempt.workspace.read(path) != goal[path]):
            raise PatchesError(f"a patch cannot make this change to {path}", "undo it", exit_code=1)
        return patch

    def attempt(self, diffed: Changes, copied: Changes, context: int = 3) -> Draft | None:
        try:
            return self.write(diffed, copied, context)
        except PatchesError:
            return None

    def collisions(self, patch: Patch) -> list[str]:
        """The patches, itself included, that no longer fit once it is among the applied ones."""
        stack = Stack(self._scratch.originals, {}, self._scratch.applied | {patch.id: patch})
        return [patch_id for patch_id, attempt in stack.attempts.items() if attempt.problems]


def draft(scratch: Scratch, patch_id: str, reason: str, keys: dict[str, str]) -> Draft:
    read = scratch.originals.read
    changes = {path: _as_before(read(path), data) for path, data in scratch.changes.items()}
    changes = {path: data for path, data in changes.items() if data != read(path)}
    if not changes:
        hint = "edit its files first; other line ends alone do not count"
        raise PatchesError("nothing has changed in the scratch copy", hint, exit_code=1)

    drafter = _Drafter(scratch, patch_id, reason, keys)
    diffed = {path: data for path, data in changes.items() if drafter.attempt({path: data}, {})}
    copied = {path: data for path, data in changes.items() if path not in diffed}
    usual = drafter.write(diffed, copied)
    if not scratch.applied or not (collisions := drafter.collisions(usual.patch)):
        return usual
    # An applied patch may have changed a line that the diff holds only as context.
    for context in (2, 1):
        narrow = drafter.attempt(diffed, copied, context)
        if narrow and not drafter.collisions(narrow.patch):
            return narrow
    warning = (
        f"it changes the same lines as an applied patch, so {', '.join(collisions)} would drift "
        f"beside the others; make one patch of it and {', '.join(scratch.applied)}"
    )
    return usual._replace(warnings=(warning,))
