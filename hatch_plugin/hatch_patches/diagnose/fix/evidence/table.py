"""Reads replacements.toml: documented replacements that no evidence would show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hatch_patches.checks.postmortem import Answer
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.in_target.postmortem import facts
from hatch_patches.patchfiles.document import read_document


@cache
def _document(name: str = "replacements") -> dict[str, Any]:
    return dict(read_document(Path(__file__).with_name(f"{name}.toml")))


def entries(kind: str) -> Iterator[Move]:
    """All the `names`, `methods`, `keywords`, `calls` or `interfaces`."""
    for group in _document()["group"]:
        for key, value in group.get(kind, {}).items():
            old, is_call, arguments = key.removesuffix(")").partition("(")
            entry: dict[str, Any] = {"new": value} if isinstance(value, str) else value
            move = Move(old, "", group["source"], is_for_coroutines=entry.get("async", False))
            if kind == "keywords":
                yield move.for_keyword(arguments, entry["new"])
            else:
                yield _leading_to(entry["new"], move)._replace(
                    arguments=arguments if is_call else None,
                    sign=entry.get("error") or entry.get("unless", ""),
                )


def _leading_to(new: str, move: Move) -> Move:
    name = new.partition("(")[0]
    source = _document("stand_ins").get(name) if name.startswith("_") else None
    return move._replace(new=new, stand_in=(name, source) if source else ("", ""))


@cache
def _by_name(kind: str) -> dict[str, Move]:
    return {move.old: move for move in entries(kind)}


def name_move(dotted: str) -> Move | None:
    """The entry for a module or for one of its names."""
    names, (module, _, name) = _by_name("names"), dotted.rpartition(".")
    if dotted in names:
        return names[dotted]
    if move := names.get(f"{module}.*"):
        return move._replace(old=dotted, new=move.new.replace("*", name))
    return None


def members_of(top: str) -> set[str]:
    """The names of a top-level module that have entries."""
    return {name.split(".")[1] for name in _by_name("names") if name.startswith(f"{top}.")}


def method_move(classes: Sequence[str], name: str) -> Move | None:
    """The entry for an attribute of one of these classes, which may lie in private modules."""
    wanted = {(ends(full_name), name) for full_name in classes}
    for move in entries("methods"):
        owner, _, method = move.old.rpartition(".")
        if (ends(owner), method) in wanted:
            return move
    return None


def distribution_for(module: str) -> str | None:
    """What to install for a top-level module, where that has another name."""
    name: str | None = _document()["install"].get(module)
    return name


def first_python_without(dotted: str) -> str:
    """The version that removed a name of the standard library; empty if it is not known."""
    version: str = _document()["removed"].get(dotted.partition(".")[0], "")
    return version


def facts_of_stand_in(move: Move) -> Answer | None:
    """What a move's new name is, if it is a stand-in. Defining one loads no other package."""
    name, source = move.stand_in
    defined: dict[str, Any] = {}
    exec(source, defined)
    return Answer(**facts(defined[name])) if name == move.new else None


def ends(dotted: str) -> tuple[str, str]:
    """A name's package and its last part: the modules between them vary."""
    return dotted.partition(".")[0], dotted.rpartition(".")[2]
