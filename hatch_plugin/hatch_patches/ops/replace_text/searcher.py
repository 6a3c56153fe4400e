"""The script with which a `Worker` runs a regex."""

from __future__ import annotations

import re


def matches(pattern: str, template: str, text: str) -> list[tuple[int, int, str]]:
    """The start, the end and the replacement of each match."""
    found = re.finditer(pattern, text, re.MULTILINE)
    return [(match.start(), match.end(), match.expand(template)) for match in found]


def occurs(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.MULTILINE))
