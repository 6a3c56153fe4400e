"""Writes amended patch files: all or none, and with their comments, layout and line ends."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array

from hatch_patches.drafts.amending import PatchFile, Table, sources_of
from hatch_patches.drafts.writing import render
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.syntax.encoding import detect

_DROPPED = "dropped-edit-"


def resave(files: Iterable[PatchFile], neighbours: Sequence[Patch]) -> list[Path]:
    """Writes the files and their new sources, and returns what it wrote. Raises PatchesError.

    A source that is no longer named is deleted, unless one of the `neighbours` names it.
    """
    files = list(files)
    amended = {file.stored.id: file.patch for file in files}
    contents: dict[Path, bytes | None] = {}
    for file in files:
        others = [
            amended.get(other.id, other) for other in neighbours if other.id != file.stored.id
        ]
        shared = {path for other in others for path in _source_paths(other)}
        needed = _source_paths(file.patch)
        for path in sorted(shared & needed.keys() & _source_paths(file.stored).keys()):
            if needed[path] != _source_paths(file.stored)[path]:
                raise PatchesError(f"another patch uses {path} too", "give each its own copy")
        stored = _source_paths(file.stored)
        contents |= {path: data for path, data in needed.items() if stored.get(path) != data}
        contents[file.path] = _amended_bytes(file)
        contents |= dict.fromkeys(stored.keys() - needed.keys() - shared)
    _replace_all(contents)
    return [path for path, data in contents.items() if data is not None]


def _source_paths(patch: Patch) -> dict[Path, bytes]:
    assert patch.file
    return {patch.file.parent / name: data for name, data in sources_of(patch).items()}


def _amended_bytes(file: PatchFile) -> bytes:
    data = file.path.read_bytes()
    encoding = detect(data)
    text = encoding.decode(data)
    endings = re.findall(r"\r+\n|\r|\n", text) or ["\n"]
    before = re.sub(r"\r+\n|\r", "\n", text)
    try:
        if tomlkit.parse(before).unwrap() != file.stored_document:
            raise PatchesError(f"{file.path} has changed during this run", "run it again")
        after = _amended_text(before.removesuffix("\n") + "\n", file)
        is_right = tomlkit.parse(after).unwrap() == file.wanted_document
    except TOMLKitError:
        is_right = False
    if not is_right:
        hint = "write each edit as an [[edit]] table, and run this again"
        raise PatchesError(f"{file.path} cannot be amended in its present layout", hint)
    return encoding.encode(_with_endings(after, before, endings))


def _with_endings(after: str, before: str, endings: Sequence[str]) -> str:
    """Gives each line of `after` the end that it had in `before`, or else the commonest."""
    known: dict[str, list[str]] = {}
    for line, ending in zip(before.split("\n"), endings, strict=False):
        known.setdefault(line, []).append(ending)
    usual = max(endings, key=endings.count)
    *lines, rest = after.split("\n")
    return "".join(line + (known.get(line) or [usual]).pop(0) for line in lines) + rest


def _amended_text(text: str, file: PatchFile) -> str:
    document: Any = tomlkit.parse(text)
    _set_keys(document, file.document, after="versions")
    edits = document["edit"]
    if not isinstance(edits, AoT):
        _amend_inline(edits, file)
        return str(tomlkit.dumps(document))

    in_place_of = {}
    for index, table in enumerate(edits):
        slots = [slot for slot in file.slots if slot.origin == index]
        added = [render({"edit": [slot.table]}).decode() for slot in slots if slot.is_new]
        if kept := [slot.table for slot in slots if not slot.is_new]:
            last = list(table)[-1]
            _set_keys(table, kept[0], after=last)
            table.item(last).trivia.trail += "".join(added)
        else:  # Deleting the table would take the comments above the next one with it.
            for key in [key for key in table if key != "op"]:
                del table[key]
            table["op"] = f"{_DROPPED}{index}"
            in_place_of[str(index)] = "".join(added).lstrip("\n")
    header = r"""^[ \t]*\[\[[ \t]*["']?edit["']?[ \t]*\]\][ \t]*(#.*\n)?\n?"""
    return re.sub(
        rf"""(?m){header}((?:[ \t]*(?:#.*)?\n)*).*"{_DROPPED}(\d+)".*\n""",
        lambda table: (table[1] or "") + table[2] + in_place_of[table[3]],
        tomlkit.dumps(document),
    )


def _set_keys(table: Any, wanted: Table, after: str) -> None:
    """New keys go on the lines below `after`: tomlkit would put them under the next comment."""
    for key, value in wanted.items():
        if key in table and key != "edit" and (stored := table.unwrap()[key]) != value:
            if isinstance(table[key], Array):
                table[key] = _with_last_comma(table[key])
                table[key].extend(value[len(stored) :])
            else:
                table[key] = value
    trivia = table.item(after).trivia
    for key in [key for key in wanted if key not in table]:
        trivia.trail += trivia.indent + tomlkit.dumps({key: wanted[key]})


def _with_last_comma(strings: Array) -> Array:
    """If a line of comment follows the last item, tomlkit would leave the comma out."""
    text = strings.as_string()
    tokens = re.finditer(r"""#.*|("[^"]*"|'[^']*'|,)""", text)
    last = [token for token in tokens if token[1]][-1:]
    if last and last[0][1] != "," and re.search(r"\n\s*#", text[last[0].end() :]):
        return tomlkit.array(f"{text[: last[0].end()]},{text[last[0].end() :]}")
    return strings


def _amend_inline(edits: Any, file: PatchFile) -> None:
    """For `edit = [{ op = ... }]`."""
    for index in reversed(range(len(edits))):
        slots = [slot for slot in file.slots if slot.origin == index]
        for slot in reversed(slots):
            table = tomlkit.inline_table() if slot.is_new else edits[index]
            if table.unwrap() != slot.table:
                table = tomlkit.inline_table()
                table.update(slot.table)
                if slot.is_new:
                    edits.insert(index + 1, table)
                else:
                    edits[index] = table
        if all(slot.is_new for slot in slots):
            del edits[index]


def _replace_all(contents: Mapping[Path, bytes | None]) -> None:
    """Stages every file before it renames any, and puts the old ones back if that fails."""
    token = uuid.uuid4().hex[:8]
    # A link stays a link; hidden names are never loaded as patches.
    paths = {path.resolve() if data else path: data for path, data in contents.items()}
    staged = {path: path.with_name(f".{path.name}.{token}.new") for path in paths}
    saved = {path: path.with_name(f".{path.name}.{token}.old") for path in paths}
    started = []
    try:
        for path, data in paths.items():
            if os.path.lexists(path):
                shutil.copy2(path, saved[path], follow_symlinks=False)
            if data is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                staged[path].write_bytes(data)
                if path.exists():
                    shutil.copymode(path, staged[path])
        for path, data in paths.items():
            started.append(path)
            if data is None:
                path.unlink()
            else:
                staged[path].replace(path)
    except BaseException as error:
        for changed in started:
            with suppress(OSError):
                if os.path.lexists(saved[changed]):
                    saved[changed].replace(changed)
                else:
                    changed.unlink()
        if not isinstance(error, OSError):
            raise
        message = f"cannot write {path}: {error.strerror}; no patch file has changed"
        hint = "check the folder's permissions and the free space"
        raise PatchesError(message, hint, exit_code=1, code="write-failed") from None
    finally:
        for leftover in (*staged.values(), *saved.values()):
            with suppress(OSError):
                leftover.unlink()
