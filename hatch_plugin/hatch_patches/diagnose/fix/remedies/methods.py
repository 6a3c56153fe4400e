"""The remedy for a method that an object has lost, where the table says what replaces it."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Place, Scopes
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import prelude, replacing
from hatch_patches.diagnose.fix.editing.moves import Move, spelled
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import find_fault
from hatch_patches.diagnose.fix.remedy import Remedy
from hatch_patches.diagnose.fix.sandbox import Sandbox
from hatch_patches.diagnose.fix.uses import (
    files_with,
    meanings,
    places_with,
    runs_at,
    sources_with,
)
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import search

_MODULE = re.compile(r"(^|\.)([a-z_0-9]+|c?ElementTree)$")


def lost_methods(sandbox: Sandbox, raised: Raised) -> Iterator[Remedy]:
    """No source says what class an object has. So where the distribution defines an attribute of
    this name itself, only the uses that are spelled like the one that failed are changed."""
    name = raised.name
    if not (move := table.method_move(raised.classes, name) or _stated(raised)):
        return

    def look(scopes: Scopes, line: int, package: Package) -> list[Place]:
        return [
            place for place in _reads(scopes, name, package) if runs_at(scopes, place.node, line)
        ]

    if not (found := find_fault(sandbox, raised, look)):
        return
    fault, failed = found
    package = fault.package
    is_own_too = any(sources_with(package, rf"def {name}\b|\b{name} *=[^=]"))
    receivers = {ast.unparse(place.node.value) for place in failed} - {"self"}

    def is_alike(scopes: Scopes, read: ast.Attribute) -> bool:
        if hasattr(list, name):  # A list's method gives None, so only another's result is kept.
            return isinstance(scopes.parent[read], ast.Call) and not isinstance(
                scopes.parent[scopes.parent[read]], ast.Expr | ast.Lambda
            )
        return not is_own_too or ast.unparse(read.value) in receivers

    edits: list[Table] = []
    for scopes in files_with(package, rf"\.{name}\b"):
        wanted = [
            place
            for place in _reads(scopes, name, package)
            if place in failed
            or (not is_probed(scopes, place.node, package.python) and is_alike(scopes, place.node))
        ]
        edits += _edits(scopes, move, wanted)
    if any(edit["files"] == fault.site.path for edit in edits):
        provider = Provider(sandbox, move.old.lstrip("_"))
        change = f"With {provider}, {move}."
        triggers = provider.triggers("<=" if move.is_backport else ">=")
        yield Remedy(fault.site, name, [change], edits, triggers, [move.evidence])


def _stated(raised: Raised) -> Move | None:
    """The other attribute that the error itself offers, as the only one."""
    is_about_it = raised.classes and messages.subject_of(raised.message).endswith(raised.name)
    match messages.replacements_in(raised.message) if is_about_it and raised.name else None:
        case [str(new)] if new.isidentifier() and raised.classes[0] != "builtins.module":
            return Move(f"{raised.classes[0]}.{raised.name}", f"$X.{new}", "the error's message")
    return None


def _edits(scopes: Scopes, move: Move, places: Sequence[Place]) -> list[Table]:
    """For those of the places that have the entry's form: another call is of another method."""
    end = f".{move.old.rpartition('.')[2]}" + (
        "" if move.arguments is None else f"({move.arguments})"
    )
    matches = {match.nodes[0] for match in search(Pattern(f"$X{end}"), scopes.source)}
    nodes = {p.node if move.arguments is None else scopes.parent[p.node]: p for p in places}
    nodes = {node: place for node, place in nodes.items() if node in matches}
    groups: dict[tuple[str, str], list[ast.AST]] = defaultdict(list)
    imports: list[str] = []
    for node, place in nodes.items():
        new = spelled(move.in_modules(), scopes, place.scope)
        # `$X` would also take in `os.path.getsize` and `six.iteritems`.
        receiver = "$X" if len(nodes) == len(matches) else _in_brackets(place.node.value)
        groups[receiver + end, new.code.replace("$X", receiver)].append(node)
        imports += new.imports
    edits = [
        edit
        for (find, code), group in groups.items()
        for edit in replacing(scopes, group, find, code)
    ]
    return edits + [prelude(scopes.source.path, code) for code in dict.fromkeys(imports)]


def _in_brackets(node: ast.expr) -> str:
    """An expression's code, in brackets if an attribute needs that."""
    return ast.unparse(ast.Attribute(node, "_")).removesuffix("._")


def _reads(scopes: Scopes, name: str, package: Package) -> list[Place]:
    """The reads of an attribute, except on what is imported and named like a module."""
    return [
        Place(node, scope)
        for node, scope in places_with(scopes, rf"{name}\b")
        if isinstance(node, ast.Attribute) and node.attr == name and type(node.ctx) is ast.Load
        if not any(_MODULE.search(m.dotted) for m in meanings(scopes, scope, node.value, package))
    ]
