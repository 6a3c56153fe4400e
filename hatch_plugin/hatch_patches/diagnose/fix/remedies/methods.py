"""The remedy for a method that an object has lost, by an old release, the table or the error."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import partial

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Scoped, Scopes
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import prelude, replacing_all
from hatch_patches.diagnose.fix.editing.moves import Move, spelled
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, find_fault
from hatch_patches.diagnose.fix.history.copying import copied
from hatch_patches.diagnose.fix.history.names import Former
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.history.shims import essence, kinds_of
from hatch_patches.diagnose.fix.remedy import Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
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


def lost_methods(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """No source says what class an object has. So where the distribution defines an attribute of
    this name itself, only the uses that are spelled like the one that failed are changed."""
    name = raised.name
    if not (name and raised.classes) or raised.classes[0] == "builtins.module":
        return

    def look(scopes: Scopes, line: int, package: Package) -> list[Scoped]:
        return [
            place for place in _reads(scopes, name, package) if runs_at(scopes, place.node, line)
        ]

    if not (at := find_fault(sandbox, raised, look)):
        return
    fault, failed = at
    package = fault.package
    found, former = _former(sandbox, raised, fault)
    known = table.method_move(raised.classes, name) or _stated(raised)
    if not (move := (found and former and _followed(found, former)) or known):
        if not (found and former):
            return
        move = _copied(found, former, fault)
    provider = Provider(sandbox, move.old.lstrip("_"))
    # The table has only names that no class near it still has.
    is_elsewhere = move is not known and (provider.is_common(name) or provider.defines(name))
    is_own_too = is_elsewhere or any(sources_with(package, rf"def {name}\b|\b{name} *=[^=]"))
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
        change = f"With {provider}, {move}."
        triggers = provider.triggers(found)
        yield Remedy(
            fault.site, name, [change], edits, triggers, [move.evidence], copies=move.copies
        )


def _former(
    sandbox: FixSandbox, raised: Raised, fault: Fault
) -> tuple[Break | None, Former | None]:
    """The attribute, in the last release in which the object's class or one of its bases had it."""
    for kind in raised.classes:
        provider, dotted = Provider(sandbox, kind), f"{kind}.{raised.name}"
        if provider.distribution and provider.distribution is not fault.site.distribution:
            found = provider.last_with(partial(Release.find, dotted=dotted))
            thing = found and found.old.find(dotted)
            if found and thing:
                sandbox.history.report(found, f"`{dotted}`")
                return found, Former(found, thing._replace(aliases=[dotted, *thing.aliases]))
            break
    return None, None


def _followed(found: Break, former: Former) -> Move | None:
    """The other attribute of the same class that it stood for."""
    old = former.thing.aliases[0]
    kind = found.new.find(old.rpartition(".")[0])
    for name in (*former.same(), *former.likely()):
        new = name.rpartition(".")[2]
        mine, theirs = found.new.member(kind, new), found.new.find(name)
        if mine and theirs and mine.name == theirs.name:
            return Move(old, f"$X.{new}", f"the source of {found.old}")
    return None


def _copied(found: Break, former: Former, fault: Fault) -> Move:
    """The move to a function that does what the method did. Raises Unfit."""
    method = former.thing
    if not isinstance(method.node, ast.FunctionDef) or kinds_of(method) - {"property"}:
        raise Unfit(f"`{method.name}` was no plain method in {found.old}")
    classes = list(found.new.classes(found.new.find(method.aliases[0].rpartition(".")[0])))
    text = "".join(ast.unparse(kind.node) for kind in classes)
    code, own = ast.unparse(essence(found.old, method)), method.node.args.args[0].arg
    for name in re.findall(rf"\b{own}\.(\w+)", code):
        if not (classes and found.new.member(classes[0], name)) and f"self.{name} = " not in text:
            raise Unfit(f"`{method.name}` of {found.old} used `{name}`, which is gone too")
    move = copied(found, method, method.aliases[0], fault.site.path)
    if "property" in kinds_of(method):
        return move._replace(new=f"{move.new}($X)")
    return move._replace(new=f"{move.new}($X, $$$REST)", arguments="$$$REST")


def _stated(raised: Raised) -> Move | None:
    """The other attribute that the error itself offers, as the only one."""
    is_about_it = raised.classes and messages.subject_of(raised.message).endswith(raised.name)
    match messages.replacements_in(raised.message) if is_about_it and raised.name else None:
        case [str(new)] if new.isidentifier() and raised.classes[0] != "builtins.module":
            return Move(f"{raised.classes[0]}.{raised.name}", f"$X.{new}", "the error's message")
    return None


def _edits(scopes: Scopes, move: Move, places: Sequence[Scoped]) -> list[Table]:
    """For those of the places that have the entry's form: another call is of another method."""
    end = f".{move.old.rpartition('.')[2]}" + (
        "" if move.arguments is None else f"({move.arguments})"
    )
    matches = {match.nodes[0] for match in search(Pattern(f"$X{end}"), scopes.source)}
    nodes = {p.node if move.arguments is None else scopes.parent[p.node]: p for p in places}
    nodes = {node: place for node, place in nodes.items() if node in matches}
    changes = []
    imports: list[str] = []
    for node, place in nodes.items():
        new = spelled(move.in_modules(), scopes, place.scope)
        # `$X` would also take in `os.path.getsize` and `six.iteritems`.
        receiver = "$X" if len(nodes) == len(matches) else _in_brackets(place.node.value)
        changes.append((scopes, node, receiver + end, new.code.replace("$X", receiver)))
        imports += new.imports
    return replacing_all(changes) + [
        prelude(scopes.source.path, code) for code in dict.fromkeys(imports)
    ]


def _in_brackets(node: ast.expr) -> str:
    """An expression's code, in brackets if an attribute needs that."""
    return ast.unparse(ast.Attribute(node, "_")).removesuffix("._")


def _reads(scopes: Scopes, name: str, package: Package) -> list[Scoped]:
    """The reads of an attribute, except on what is imported and named like a module."""
    return [
        Scoped(node, scope)
        for node, scope in places_with(scopes, rf"{name}\b")
        if isinstance(node, ast.Attribute) and node.attr == name and type(node.ctx) is ast.Load
        if not any(_MODULE.search(m.dotted) for m in meanings(scopes, scope, node.value, package))
    ]
