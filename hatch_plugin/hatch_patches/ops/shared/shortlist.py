"""Picks the files in which a drift message looks for the nearest code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from hatch_patches.syntax.package import Package

_FEW_BYTES = 600_000
_SHORTLISTED_BYTES = 300_000
_MOST_PIECES = 16


def shortlist(wanted: str, paths: Sequence[str], package: Package) -> Sequence[str]:
    """All of a few files. Of many, those with the lines that are most like `wanted`, in order.

    Comparing every piece of a large package's code would take many times as long as parsing it.
    """
    sizes = {path: len(package.read(path) or b"") for path in paths}
    if sum(sizes.values()) <= _FEW_BYTES or len(paths) == 1:
        return paths
    words = _squeezed(re.sub(r"\$+\w*", "\n", wanted).encode(errors="replace")).split()
    pieces = [word[at : at + 3] for word in words for at in range(max(len(word) - 2, 1))]
    pieces = list(dict.fromkeys(pieces))
    pieces = pieces[:: len(pieces) // _MOST_PIECES + 1]
    likeness = {path: _likeness(pieces, package.read(path) or b"") for path in paths}
    chosen, room = set(), _SHORTLISTED_BYTES
    for path in sorted(paths, key=lambda path: -likeness[path]):
        if room <= 0:
            break
        chosen.add(path)
        room -= sizes[path]
    return [path for path in paths if path in chosen]


def _squeezed(code: bytes) -> bytes:
    return code.translate(bytes.maketrans(b"'", b'"'), b" \t")


def _likeness(pieces: Sequence[bytes], data: bytes) -> int:
    """The most pieces that one line holds."""
    data = _squeezed(data)
    lines = set(data.decode("latin-1").split("\n"))
    present = [piece.decode("latin-1") for piece in pieces if piece in data]
    counts = Counter([line for piece in present for line in lines if piece in line])
    return max(counts.values(), default=0)
