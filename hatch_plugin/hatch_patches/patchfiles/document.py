"""Reads one patch file, and its `source` files, as people really save them."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

from hatch_patches.model.keys import BadValue
from hatch_patches.model.places import Place
from hatch_patches.syntax.encoding import detect

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_PATCH_MIB = 1
MAX_SOURCE_MIB = 16
MAX_KEY_DEPTH = 100

_HINT_BY_MISTAKE = (
    ("^```", "delete the Markdown fences around the TOML"),
    ("[“”\u2018\u2019]", "the line has typographic quotes: retype them as plain ones"),
    ("[\xa0\u200b\u2002-\u200a\ufeff]", "the line has a no-break or invisible space: retype it"),
    (r"\\", "inside \"...\" a backslash starts an escape: use '...', or / in a path"),
    (r"^\s*\[(edit|check)\]", "write it with double brackets, as [[edit]] or [[check]]"),
    (r"=\s*(True|False)\s*$", "write true and false in lower case"),
    (r"""=\s*[^\s"'\[]""", "put quotes around the value"),
)


parse_toml = tomllib.loads


def read_limited(file: Path, mebibytes: int) -> bytes:
    try:
        if file.exists() and not file.is_file():
            raise BadValue("is not a regular file", "name a file")
        with file.open("rb") as stream:
            data = stream.read((mebibytes << 20) + 1)
    except OSError as error:
        hint = "check its name and permissions, and that it was copied into the image"
        raise BadValue(f"cannot be read: {error.strerror}", hint) from None
    if len(data) > mebibytes << 20:
        raise BadValue(f"is larger than the limit of {mebibytes} MiB", "split it")
    return data


def read_text(file: Path) -> str:
    return re.sub(r"\r+\n|\r", "\n", _decode(read_limited(file, MAX_PATCH_MIB)))


def read_document(file: Path) -> dict[str, Any]:
    text = read_text(file)
    too_deep = BadValue("is nested too deeply", "a patch file needs two levels at most")
    # The parser takes quadratic time and memory on a long dotted key.
    if re.search(rf"""(?m)^[\[ \t]*(?:[\w"' \t-]+\.){{{MAX_KEY_DEPTH}}}""", text):
        raise too_deep
    try:
        return parse_toml(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        lines, at = text.split("\n"), re.search(r"at line (\d+)", str(error))
        place = Place(line=int(at[1]) if at else len(lines))
        line = lines[place.line - 1]
        hints = (hint for pattern, hint in _HINT_BY_MISTAKE if re.search(pattern, line))
        hint = next(hints, "correct the TOML; a value of several lines goes between '''")
        shown = f"\n  {line.strip()[:200]}" if line.strip() else ""
        raise BadValue(f"is not valid TOML: {error}{shown}", hint, place) from None


def _decode(data: bytes) -> str:
    encoding = detect(data)
    try:
        text = encoding.decode(data, "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"is not valid {encoding.name.upper()}: see line {line}"
        raise BadValue(message, "save it as UTF-8") from None
    if "\0" in text:
        raise BadValue("is binary, or UTF-16 with no byte order mark", "save it as UTF-8")
    return text
