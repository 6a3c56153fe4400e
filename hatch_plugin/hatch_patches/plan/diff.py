"""Writes a unified diff that `git apply` and `patch -p1` can read."""

from __future__ import annotations

import difflib
import io
import os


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
    lines = list(difflib.diff_bytes(difflib.unified_diff, first, second, old, new, n=context))
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines or [b"--- %s\n" % old, b"+++ %s\n" % new]
    )
