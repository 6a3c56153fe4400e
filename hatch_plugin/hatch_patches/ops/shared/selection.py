"""Which files an edit's `files` patterns select."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase


def select(patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    """The paths that gitignore-style patterns match, each pattern anchored at the top."""
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    prefixes = tuple(re.split(r"[*?\[]", pattern)[0] for pattern in wanted)
    candidates = [path for path in paths if path.startswith(prefixes)]
    if set(patterns) == set(candidates):
        return candidates  # Each is taken for a plain path, even one with a `[` in it.

    # One at a time, so that the last match wins: in git, `!a/tests` does not undo `a/**`.
    selected: set[str] = set()
    for pattern in patterns:
        parts = pattern.removeprefix("!").replace("[^", "[!").split("/")
        matched = {path for path in candidates if _matches(parts, path.split("/"))}
        selected = selected - matched if pattern.startswith("!") else selected | matched
    return [path for path in candidates if path in selected]


def _matches(parts: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a pattern's parts match a path's names, or those of a folder that holds it."""
    depths = [0]
    for part in parts:
        if part == "**":
            depths = list(range(depths[0], len(names)))
        else:
            depths = [at + 1 for at in depths if at < len(names) and fnmatchcase(names[at], part)]
        if not depths:
            return False
    return True
