"""The text of the patch files that commands write for their users."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from packaging.version import InvalidVersion, Version

from hatch_patches.model.versions import published

Table = Mapping[str, Any]


def exactly(version: str) -> str:
    """The specifier for one version, whether or not it follows PEP 440."""
    try:
        return f"=={Version(version)}"
    except InvalidVersion:
        return f"==={version}"


def gated_document(
    package: str,
    version: str,
    reason: str,
    edits: Sequence[Table],
    checks: Sequence[Table] = (),
    keys: Table | None = None,
) -> dict[str, Any]:
    """A patch for just this version, the only one that it is known to fit.

    `keys` are further keys of the whole patch, such as `when` or `upstream`.
    """
    gate = {"package": package, "versions": exactly(published(version))}
    document = {**gate, **(keys or {}), "reason": reason}
    return document | {"edit": list(edits)} | ({"check": list(checks)} if checks else {})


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
