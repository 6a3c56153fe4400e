"""Writes a unified diff that `git apply` and `patch -p1` can read."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator

from hatch_patches.ops.apply_diff.blocks import PYTHON_FILES
from hatch_patches.ops.apply_diff.headings import Headings
from hatch_patches.plan.matching import LineMatcher

_HEADING_WIDTH = 120


def unified_diff(path: str, before: bytes | None, after: bytes | None, context: int = 3) -> bytes:
    """The diff of one file. `before` is None for a new file, and `after` for a deleted one."""
    if before == after:
        return b""
    name = os.fsencode(f"{path}\t" if " " in path else path)  # The tab tells `patch` where it ends.
    old = b"/dev/null" if before is None else b"a/" + name
    new = b"/dev/null" if after is None else b"b/" + name
    if b"\0" in (before or b"") + (after or b""):
        return b"Binary files %s and %s differ\n" % (old, new)
    first, second = (io.BytesIO(data or b"").readlines() for data in (before, after))
    return b"--- %s\n+++ %s\n" % (old, new) + b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in _hunks(path, first, second, context)
    )


def _hunks(path: str, old: list[bytes], new: list[bytes], context: int) -> Iterator[bytes]:
    """The lines of the hunks. Each names its function, so that it never lands in another."""
    headings = Headings(_decoded(old)) if path.endswith(PYTHON_FILES) else None
    for group in LineMatcher(old, new).get_grouped_opcodes(context):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = group[0], group[-1]
        header = f"@@ -{_range(start, end)} +{_range(new_start, new_end)} @@"
        if headings:
            _, low, high, first, last = next(step for step in group if step[0] != "equal")
            heading = headings.heading(start, low, _decoded(old[low:high] + new[first:last]))
            header = f"{header} {heading[:_HEADING_WIDTH]}".rstrip()
        yield header.encode(errors="surrogateescape") + b"\n"
        for kind, low, high, first, last in group:
            if kind == "equal":
                yield from (b" " + line for line in old[low:high])
            else:
                yield from (b"-" + line for line in old[low:high])
                yield from (b"+" + line for line in new[first:last])


def _decoded(lines: list[bytes]) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in lines]


def _range(start: int, end: int) -> str:
    """A side with no lines is numbered by the line before it."""
    return str(end) if end - start == 1 else f"{min(start + 1, end)},{end - start}"
