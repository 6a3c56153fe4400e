"""Which files an edit's `files` patterns select."""

from __future__ import annotations

import re
from collections.abc import Sequence


def select(patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    """The paths that gitignore-style patterns match, each pattern anchored at the top."""
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    prefixes = tuple(re.split(r"[*?\[]", pattern)[0] for pattern in wanted)
    candidates = [path for path in paths if path.startswith(prefixes)]
    if not candidates or set(patterns) == set(candidates):
        return candidates  # Plain paths, the usual case, need no pathspec, which is slow to import.

    # One at a time, so that the last match wins: in git, `!a/tests` does not undo `a/**`.
    selected: set[str] = set()
    for pattern in patterns:
        matched = matching(pattern, candidates)
        selected = selected - matched if pattern.startswith("!") else selected | matched
    return [path for path in candidates if path in selected]


def matching(pattern: str, paths: Sequence[str]) -> set[str]:
    """The paths that one pattern names, its `!` aside. Raises ValueError or re.error."""
    from pathspec import GitIgnoreSpec

    return set(GitIgnoreSpec.from_lines([f"/{pattern.removeprefix('!')}"]).match_files(paths))
