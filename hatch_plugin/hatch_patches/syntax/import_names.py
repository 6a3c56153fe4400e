"""Drops names from an import statement, keeping its layout and comments.

An import holds no string and no nested bracket, so a regex can take it apart.
"""

from __future__ import annotations

import re
from collections.abc import Collection

_GAP = r"(?:[ \t\f\r\n\\]|#[^\r\n]*(?![^\r\n]))"
_WORD = r"[^ \t\f\r\n\\#,()]+(?![^ \t\f\r\n\\#,()])"
_HEAD = re.compile(rf"(?s)(?P<head>.*?\bimport\b{_GAP}*(?P<opening>\()?)(?P<gap>{_GAP}*)")
_NAME = re.compile(
    rf"(?P<name>{_WORD}(?:{_GAP}+{_WORD})*)(?P<before>{_GAP}*)(?P<comma>,?)(?P<after>{_GAP}*)"
)
_LINES = re.compile(r"(?s)(?P<first>[^\r\n]*)(?P<end>\r\n?|\n)(?P<rest>.*)")


def without_names(statement: str, dropped: Collection[int]) -> str:
    """The statement without the names at these positions. At least one name must stay."""
    start = _HEAD.match(statement)
    assert start
    found = list(_NAME.finditer(statement, start.end()))
    # gaps[i] is the white space in front of names[i]; the last one ends the list.
    names, gaps = [], [start["gap"]]
    for index, alias in enumerate(found):
        has_comment = "#" in alias["before"] or not alias["comma"]
        gap = (alias["before"] if has_comment else "") + alias["after"]
        if index in dropped:
            gaps[-1] = _joined(gaps[-1], gap, is_last=alias is found[-1])
        else:
            names.append(alias["name"])
            gaps.append(gap)
    listed = ",".join(gap + name for gap, name in zip(gaps, names, strict=False))
    closing = f"{found[-1]['comma']}{gaps[-1]})" if start["opening"] else ""
    return start["head"] + listed + closing


def _joined(before: str, after: str, *, is_last: bool) -> str:
    """One gap for the two around a dropped name, with the comments of both."""
    if not _breaks_line(before):
        return after if is_last or _breaks_line(after) else before
    if not _breaks_line(after) or not (lines := _LINES.match(after)):
        return before
    comment = lines["first"].lstrip(" \t\f")
    above = before + comment + lines["end"] if "#" in comment else before.rstrip(" \t\f")
    return above + lines["rest"]


def _breaks_line(gap: str) -> bool:
    """Whether it has a line end that only brackets allow."""
    return bool(re.search(r"#|(?<![\\\r])[\r\n]", gap))
