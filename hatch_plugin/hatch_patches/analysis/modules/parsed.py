"""Keeps the files that were parsed last, as each edit of a patch reads much the same ones."""

from __future__ import annotations

from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.syntax.source import Source

_KEPT_BYTES = 3_000_000  # As much as one search for side effects may hold anyway.
_kept: dict[tuple[str, bytes], Scopes] = {}


def parsed(source: Source) -> Scopes:
    """Its scopes, or those of an earlier source with the same bytes. Raises Refusal."""
    key = source.path, source.data
    scopes = _kept[key] = _kept.pop(key) if key in _kept else Scopes(source)
    size = sum(len(content) for _, content in _kept)
    while size > _KEPT_BYTES:
        size -= len(_kept.pop(next(iter(_kept))).source.data)
    return scopes
