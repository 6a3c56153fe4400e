"""Writes amended patch files, with their comments, layout and line ends."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array

from hatch_patches.drafts.amending import PatchFile, sources_of
from hatch_patches.drafts.folder import write
from hatch_patches.drafts.writing import Table, plain_text, render, saved_like
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch

_DROPPED = "dropped-edit-"
_DROPPED_TABLE = re.compile(
    r"""(?m)^(?P<blank>\n?)[ \t]*\[\[[ \t]*["']?edit["']?[ \t]*\]\][ \t]*(?P<remark>#.*\n)?\n?"""
    rf"""(?P<comments>(?:[ \t]*(?:#.*)?\n)*).*"{_DROPPED}(?P<index>\d+)".*\n"""
)


def resave(files: Iterable[PatchFile], neighbours: Sequence[Patch]) -> list[Path]:
    """Writes the files and their new sources, and returns what it wrote. Raises PatchesError.

    `neighbours` are all the patches, from `loaded_to_amend`.
    """
    users = Counter(path for patch in neighbours for path in _source_paths(patch))
    contents = {}
    for file in files:
        stored, needed = _source_paths(file.stored), _source_paths(file.patch)
        changed = {path: data for path, data in needed.items() if stored.get(path) != data}
        for path in changed.keys() & stored.keys():
            if users[path] > 1:
                raise PatchesError(f"another patch uses {path} too", "give each its own copy")
        for path in stored.keys() - needed.keys():
            if users[path] == 1 and path.name.lower().endswith((".toml", ".toml.txt")):
                message = f"{path} would no longer be a source, and so be loaded as a patch"
                raise PatchesError(message, "give it another suffix, in its edit too")
        contents[file.path] = {**changed, file.path: _amended_bytes(file)}
    write(contents)
    return [path for written in contents.values() for path in written]


def unused_sources(file: PatchFile, neighbours: Sequence[Patch]) -> list[Path]:
    """The files that the patch named before, and that no patch names now."""
    patches = [file.patch, *(other for other in neighbours if other.id != file.stored.id)]
    return sorted(set(_source_paths(file.stored)).difference(*map(_source_paths, patches)))


def _source_paths(patch: Patch) -> dict[Path, bytes]:
    assert patch.file
    return {patch.file.parent / name: data for name, data in sources_of(patch).items()}


def _amended_bytes(file: PatchFile) -> bytes:
    data = file.path.read_bytes()
    before = plain_text(data)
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
    return saved_like(data, after)


def _amended_text(text: str, file: PatchFile) -> str:
    document: Any = tomlkit.parse(text)
    keys, new_checks = dict(file.document), []
    if not isinstance(document.get("check"), Array):
        new_checks = keys.pop("check", [])[len(document.get("check", ())) :]
    _set_keys(document, keys, after="versions")
    amended = _with_tables if isinstance(document["edit"], AoT) else _with_inline_tables
    return amended(document, file) + render({"check": new_checks}).decode()


def _with_tables(document: Any, file: PatchFile) -> str:
    edits, in_place_of = document["edit"], {}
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

    def replacement(table: re.Match[str]) -> str:
        text = (table["remark"] or "") + table["comments"] + in_place_of[table["index"]]
        return table["blank"] + text if text else ""

    return _DROPPED_TABLE.sub(replacement, tomlkit.dumps(document))


def _set_keys(table: Any, wanted: Table, after: str) -> None:
    """New keys go on the lines below `after`: tomlkit would put them under the next comment."""
    present = table.unwrap()
    for key, value in wanted.items():
        if key in present and key != "edit" and (stored := present[key]) != value:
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


def _with_inline_tables(document: Any, file: PatchFile) -> str:
    """For `edit = [{ op = ... }]`."""
    edits = document["edit"]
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
    return str(tomlkit.dumps(document))
