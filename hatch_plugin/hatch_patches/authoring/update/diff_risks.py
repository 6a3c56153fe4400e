"""The ways in which a diff can fit a new release, or merge cleanly with it, and still be wrong."""

from __future__ import annotations

from collections.abc import Iterable

from hatch_patches.model.patch import Edit, Patch
from hatch_patches.ops.apply_diff.parsing import Hunk, parse_diff
from hatch_patches.targets.files import Files


def diffs_of(patch: Patch) -> list[Edit]:
    return [edit for edit in patch.edits if edit.op == "apply-diff"]


def _hunks(edits: Iterable[Edit]) -> list[Hunk]:
    sections = (section for edit in edits for section in parse_diff(edit.attachment or b""))
    return [hunk for section in sections for hunk in section.hunks]


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape").replace("\r\n", "\n")


def has_lookalike(edit: Edit, old: Files, paths: Iterable[str]) -> bool:
    """Whether a hunk's lines, before or after it, stand at a second place in the old release.

    If upstream changes the right place, the hunk then fits the other, or seems to be made there.
    """
    texts = ["\n" + _text(old.original(path)) for path in paths]
    for hunk in _hunks([edit]):
        before, after = ("".join(hunk.side(sign)).replace("\r\n", "\n") for sign in "-+")
        if before and any(
            text.count(f"\n{before}") + bool(after and after not in before and after in text) > 1
            for text in texts
        ):
            return True
    return False
