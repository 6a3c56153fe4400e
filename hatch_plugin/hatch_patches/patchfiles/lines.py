"""Finds the line of a place in a patch file, which the TOML parser does not keep."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from hatch_patches.model.keys import BadValue
from hatch_patches.model.places import Place
from hatch_patches.patchfiles.document import read_text

# Strings and comments are matched only so that nothing inside them is.
_TOKEN = re.compile(
    r"""^[ \t]*\[\[[ \t"']*(?P<table>[\w-]+)[ \t"']*\]\]"""
    r"""|^[ \t]*["']?(?P<key>[\w-]+)["']?[ \t]*="""
    r'|"""(?:\\.|[^\\])*?"""'
    r"|'''.*?'''"
    r"""|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*""",
    re.MULTILINE | re.DOTALL,
)


def line_of(file: Path, place: Place) -> int:
    """The key's line; for a key that is not there, its table's; failing that, 1."""
    if place.line:
        return place.line
    try:
        text = read_text(file)
    except BadValue:
        return 1
    seen: Counter[str] = Counter()
    table, offset = "", 0
    for token in _TOKEN.finditer(text):
        if token["table"]:
            table = token["table"]
            seen[table] += 1
        is_inside = (table, seen[table]) == (place.table, place.number)
        is_inline_table = not table and token["key"] == place.table
        if (is_inside and (token["table"] or token["key"] == place.key)) or is_inline_table:
            offset = token.start()
    return text.count("\n", 0, offset) + 1
