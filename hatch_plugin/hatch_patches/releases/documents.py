"""Reads the text of a lock, or of an installer's settings, as people really save it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import BadValue
from hatch_patches.patchfiles.document import parse_toml, read_limited
from hatch_patches.releases.urls import public
from hatch_patches.syntax.encoding import detect

Table = Mapping[str, Any]

_MAX_MIB = 64


def bad_file(place: object, message: str, hint: str = "mend it, or lock again") -> PatchesError:
    return PatchesError(f"{place} {public(message)}", hint, code="bad-lock")


def read_text(file: Path) -> str:
    """The text, with plain line ends. Raises PatchesError."""
    try:
        data = read_limited(file, _MAX_MIB)
    except BadValue as bad:
        raise bad_file(file, bad.message, "check its name and permissions") from None
    text = re.sub(r"\r+\n|\r", "\n", detect(data).decode(data, "replace"))
    if "\0" in text:
        raise bad_file(file, "is binary, or UTF-16 with no byte order mark", "save it as UTF-8")
    if marker := re.search(r"(?m)^<{7} ", text):
        line = text.count("\n", 0, marker.start()) + 1
        raise bad_file(f"{file}:{line}", "has a merge conflict marker", "finish the merge")
    return text


def read_toml(file: Path) -> Table:
    """Empty if there is no such file. Raises PatchesError."""
    try:
        return parse_toml(read_text(file)) if file.is_file() else {}
    except (ValueError, RecursionError) as error:
        raise bad_file(file, f"is not valid TOML: {error}", "mend it") from None


def listed(table: Table, key: str) -> tuple[Any, ...]:
    """An optional array. Raises TypeError for a string, which would pass for one of letters."""
    if not isinstance(value := table.get(key, []), list):
        raise TypeError(f"`{key}` is not an array")
    return tuple(value)


@contextmanager
def expecting_its_format(place: object) -> Iterator[None]:
    """Turns what goes wrong in picking a document apart into a PatchesError."""
    try:
        yield
    except KeyError as error:
        raise bad_file(place, f"has an entry without {error}", "mend it") from None
    except (TypeError, AttributeError, ValueError) as error:
        message = f"has a value that its format does not allow: {error}"
        raise bad_file(place, message, "mend it") from None
