"""Reads replacements.toml: documented replacements that no evidence would show."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hatch_patches.authoring.fix.moves import Move
from hatch_patches.patchfiles.document import read_document

_COMPATIBILITY_MODULE = re.compile(r".+\._?(?:six|compat|py3compat)(?=\.)")


@cache
def _document() -> dict[str, Any]:
    return dict(read_document(Path(__file__).with_name("replacements.toml")))


def entries(kind: str) -> Iterator[Move]:
    """All the `names`, `methods` or `keywords`."""
    for group in _document()["group"]:
        for key, new in group.get(kind, {}).items():
            old, is_call, arguments = key.removesuffix(")").partition("(")
            fields = tuple(group.get("fields", {}).get(old, {}).items())
            pattern = arguments if is_call else None
            yield Move(old, new, group["source"], pattern, fields, group.get("backport", False))


@cache
def _by_name(kind: str) -> dict[str, Move]:
    return {move.old: move for move in entries(kind)}


def name_move(dotted: str) -> Move | None:
    """The entry for a module or for one of its names."""
    names, (module, _, name) = _by_name("names"), dotted.rpartition(".")
    # Each project's helpers for Python 2 have the names and the meaning of six's.
    as_six = _COMPATIBILITY_MODULE.sub("six", dotted)
    if move := names.get(dotted) or (names.get(as_six) if as_six != dotted else None):
        return None if dotted.startswith("six.") else move._replace(old=dotted)
    if move := names.get(f"{module}.*"):
        return move._replace(old=dotted, new=move.new.replace("*", name))
    return None


def method_move(classes: Sequence[str], name: str) -> Move | None:
    """The entry for an attribute of one of these classes, which may lie in private modules."""
    wanted = {(_ends(full_name), name) for full_name in classes}
    for move in entries("methods"):
        owner, _, method = move.old.rpartition(".")
        if (_ends(owner), method) in wanted:
            return move
    return None


def keyword_move(callee: str, keyword: str) -> Move | None:
    """The entry for a function by its full name, or for `.method`. An empty `new` drops it."""
    top, name = _ends(callee)
    moves = (move for move in entries("keywords") if move.arguments == keyword)
    return next(
        (m for m in moves if _ends(m.old)[1] == name and top in ("", _ends(m.old)[0])), None
    )


def distribution_for(module: str) -> str | None:
    """What to install for a top-level module, where that has another name."""
    name: str | None = _document()["install"].get(module)
    return name


def _ends(dotted: str) -> tuple[str, str]:
    return dotted.partition(".")[0], dotted.rpartition(".")[2]
