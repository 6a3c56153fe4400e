"""Makes and saves the patch files that commands write for their users."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w
from packaging.version import InvalidVersion, Version

from hatch_patches.model.errors import PatchesError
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
    gate = {"package": package, "versions": exactly(published(version)), "if-newer": "fail"}
    document = {**gate, **(keys or {}), "reason": reason}
    return document | {"edit": list(edits)} | ({"check": list(checks)} if checks else {})


def render(document: Table) -> bytes:
    """TOML as people write it. Left alone, tomli-w would put short tables inline."""
    sections = {name: document[name] for name in ("edit", "check") if name in document}
    parts = [_table({name: value for name, value in document.items() if name not in sections})]
    parts += [f"[[{name}]]\n{_table(table)}" for name in sections for table in sections[name]]
    return "\n".join(parts).encode(errors="backslashreplace")


def _table(table: Table) -> str:
    # In a string of several lines, TOML would turn CRLF into LF.
    return "".join(
        tomli_w.dumps({name: value}, multiline_strings="\r" not in str(value))
        for name, value in table.items()
    )


def save(files: Mapping[Path, bytes], hint: str = "move it away, or choose another folder") -> None:
    """Writes patch files and their sources: none, if one is there with other content."""
    written = []
    try:
        for path, data in files.items():
            if os.path.lexists(path) and path.read_bytes() != data:
                raise PatchesError(f"{path} exists, with other content; nothing is written", hint)
        for path, data in files.items():
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as file:
                    written.append(path)
                    file.write(data)
    except OSError as error:
        for partial in written:
            with suppress(OSError):
                partial.unlink()
        message = f"cannot write {error.filename or path}: {error.strerror}"
        raise PatchesError(message, "choose a folder that you can write to") from None
