"""The text of the patch files that commands write for their users."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tomlkit

Table = Mapping[str, Any]


def render(document: Table) -> bytes:
    """TOML as people write it: the keys of the whole patch, then a table for each edit."""
    sections = {name: document[name] for name in ("edit", "check") if name in document}
    parts = [_table({name: value for name, value in document.items() if name not in sections})]
    parts += [f"[[{name}]]\n{_table(table)}" for name in sections for table in sections[name]]
    return "\n".join(parts).encode(errors="backslashreplace")


def _table(table: Table) -> str:
    return "".join(f"{name} = {_value(value)}\n" for name, value in table.items())


def _value(value: Any) -> str:
    # In a string of several lines, TOML would turn CRLF into LF, and drop a first line end.
    if isinstance(value, str) and "\n" in value and "\r" not in value and value[0] != "\n":
        return tomlkit.string(value, multiline=True).as_string().replace('"""', '"""\n', 1)
    return str(tomlkit.item(value).as_string())
