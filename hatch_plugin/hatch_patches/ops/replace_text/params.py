"""The keys of replace-text."""

from __future__ import annotations

import re

from hatch_patches.model.keys import FLAG, SECONDS, STRING, Params, optional, required
from hatch_patches.ops.shared.base import COUNT, FILES

ESCAPES = re.compile(r"(?:\\x[0-9a-fA-F]{2})+")


class ReplaceText(Params):
    files = FILES
    find = required("find", STRING, "The exact text. A line end matches LF, CRLF or CR.")
    with_ = required("with", STRING, 'The new text, or "". It gets the file\'s line ends.')
    escapes = optional(
        "escapes", FLAG, "Reads `\\xNN` in `find` and `with` as that byte.", default=False
    )
    regex = optional(
        "regex", FLAG, "`find` is a Python regex, and `with` may use its groups.", default=False
    )
    timeout = optional("timeout", SECONDS, "Seconds that a regex may take on one file.", default=5)
    count = COUNT


def decoded(escapes: str, encoding: str) -> str:
    """The text that a match of `ESCAPES` stands for, in a file of this encoding."""
    data = bytes.fromhex(escapes.replace("\\x", ""))
    try:
        return data.decode(encoding, "surrogateescape")
    except UnicodeError:  # Half a character of UTF-16, which no text can hold.
        return data.decode("ascii", "surrogateescape")
