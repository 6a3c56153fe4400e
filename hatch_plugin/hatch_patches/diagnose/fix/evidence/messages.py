"""Reads what a provider says of a name that it has dropped. Only plain statements count."""

from __future__ import annotations

import re

_QUOTE = r"""[`'"]+"""
_QUOTED = rf"(?::\w+:)?{_QUOTE}~?([A-Za-z_][\w.:]*?)(?:\(\)|=)?{_QUOTE}"
_BARE = r"([A-Za-z_]\w*(?:\.\w+)+|[A-Za-z]*(?:_|[a-z][A-Z])\w*|\w+(?=\(\)))(?:\(\))?"
_NAME = rf"(?:the )?(?:builtin )?(?:{_QUOTED}|{_BARE})(?: builtin| module)?"
_NAMES = rf"{_NAME}(?:,? or {_NAME})?"
_END = r"(?= *(?:[.,;)](?!\w)|$|\n| (?:in|since|and)\b))"
_MOVED = r"(?:renamed (?:to|as)|moved to|replaced (?:by|with)|in favou?r of)"
_STATEMENTS = (
    rf"deprecated alias for {_NAME}",
    rf"\b[Uu]se {_NAMES} instead{_END}",
    rf"[Pp]lease use {_NAMES}{_END}",
    rf"{_MOVED} {_NAMES}{_END}",
    rf"(?:available (?:as|under|at|in|from)|[Ii]mport(?:ed| it)? from) {_NAME}(?: instead)?{_END}",
)


def replacements_in(message: str) -> list[str]:
    """The names that a message about one name offers in its place."""
    if match := re.search(r"\bfrom ([\w.]+) import (\w+)\W*$", message):
        return [f"{match[1]}.{match[2]}"]
    for statement in _STATEMENTS:
        if match := re.search(statement, message):
            return [name.replace(":", ".") for name in match.groups() if name]
    return []


def says_removed(message: str) -> bool:
    """Whether a message says that a name is gone, and gives no hope of finding it elsewhere."""
    is_gone = re.search(r"\b(was|is|has been) removed", message)
    return bool(is_gone) and not re.search(r"removed from|instead|\bmoved|available", message)


def subject_of(message: str) -> str:
    """The name that a message starts by giving up, if it goes on to offer another."""
    name = r"""[`'"]*([\w.]+)(?:\(\))?[`'"]*"""
    kind = r"(?:(?:module|class|function) )?"
    verb = r"(?:is|was|has been|has) (?:now )?(?:deprecated|removed|moved|renamed|replaced)"
    match = re.match(rf"(?:The )?{kind}{name} {kind}{verb}", message.strip())
    return match[1] if match and replacements_in(message) else ""


def renamed_in(text: str, old: str) -> list[str]:
    """The new names that a longer text, such as a docstring, gives for `old`."""
    text = " ".join(text.split())
    name = rf"(?:{_QUOTE}|\b){re.escape(old)}(?:{_QUOTE}|\b)(?: (?:parameter|argument|keyword))?"
    statements = (
        rf"{name} (?:has been|was|is)(?: now)? {_MOVED} {_NAME}{_END}",
        rf"{name} (?:has been|was|is) (?:deprecated|removed)[^.;]*?[.;,] (?:[Pp]lease )?[Uu]se "
        rf"{_NAME} instead",
    )
    matches = (match for statement in statements for match in re.finditer(statement, text))
    return list(dict.fromkeys(new for match in matches for new in match.groups() if new))
