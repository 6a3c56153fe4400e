"""The text of the files that commands write for their users."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import tomlkit

from hatch_patches.syntax.encoding import detect

Table = Mapping[str, Any]

_LINE_END = re.compile(r"\r+\n|\r|\n")


def render(document: Table) -> bytes:
    """TOML as people write it: the keys of the whole patch, then a table for each edit."""
    sections = {name: document[name] for name in ("edit", "check") if name in document}
    parts = [_table({name: value for name, value in document.items() if name not in sections})]
    parts += [f"[[{name}]]\n{_table(table)}" for name in sections for table in sections[name]]
    return "\n".join(parts).encode(errors="backslashreplace")


def plain_text(data: bytes) -> str:
    """A file's text, with plain line ends."""
    return _LINE_END.sub("\n", detect(data).decode(data))


def saved_like(old: bytes, text: str) -> bytes:
    """Plain text in a file's encoding. Each line gets the end that it had, or the commonest."""
    endings = _LINE_END.findall(detect(old).decode(old)) or ["\n"]
    known: dict[str, list[str]] = {}
    for line, ending in zip(plain_text(old).split("\n"), endings, strict=False):
        known.setdefault(line, []).append(ending)
    usual = max(dict.fromkeys(endings), key=endings.count)
    *lines, rest = text.split("\n")
    ended = "".join(line + (known.get(line) or [usual]).pop(0) for line in lines)
    return detect(old).encode(ended + rest)


def _table(table: Table) -> str:
    return "".join(f"{name} = {_value(value)}\n" for name, value in table.items())


def _value(value: Any) -> str:
    # In a string of several lines, TOML would turn CRLF into LF, and drop a first line end.
    if isinstance(value, str) and "\n" in value and "\r" not in value and value[0] != "\n":
        return tomlkit.string(value, multiline=True).as_string().replace('"""', '"""\n', 1)
    return str(tomlkit.item(value).as_string())
