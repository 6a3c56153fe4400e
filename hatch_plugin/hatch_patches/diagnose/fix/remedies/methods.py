"""The remedy for a method that an object has lost, by an old release, the table or the error."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Scoped, Scopes
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import Replacement, replacing_all
from hatch_patches.diagnose.fix.editing.moves import Move, spelled
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.evidence.providers import Provider, is_common
from hatch_patches.diagnose.fix.faults import Fault, find_fault
from hatch_patches.diagnose.fix.history.methods import copied_method, sibling_move
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Left, Remedy, Site
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import (
    files_with,
    meanings,
    parsed,
    places_with,
    runs_at,
    sources_with,
)
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import search


def lost_methods(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    name = raised.name
    if not (name and raised.classes) or raised.classes[0] == "builtins.module":
        return

    def look(scopes: Scopes, line: int, package: Package) -> list[Scoped]:
        return [read for read in _reads(scopes, name) if runs_at(scopes, read.node, line)]

    if not (at := find_fault(sandbox, raised, look)):
        return
    fault, failed = at
    old, found = _break_of(sandbox, raised, fault)
    known = table.method_move(raised.classes, name) or _stated(raised)
    move = (found and sibling_move(found, old)) or known
    if not (move := move or (found and copied_method(found, old, fault.site.path))):
        return
    provider = Provider(sandbox, move.old.lstrip("_"))
    # The table has only names that no class near it still has.
    is_shared = _defines(fault.package, name) or (
        move is not known and (is_common(sandbox, name) or _defines(provider.release.package, name))
    )
    receivers = {ast.unparse(read.node.value) for read in failed} - {"self"}
    edits: list[Table] = []
    doubtful = []
    for scopes in files_with(fault.package, rf"\.{name}\b"):
        wanted = [read for read in failed if scopes is fault.scopes]
        for read in _reads(scopes, name):
            if read not in failed and _may_be_lost(raised, scopes, read, fault.package):
                # No source says what class an object has, so a shared name goes by spelling.
                if (
                    not is_shared
                    or hasattr(list, name)
                    or ast.unparse(read.node.value) in receivers
                ):
                    wanted.append(read)
                else:
                    site = fault.site._replace(path=scopes.source.path, line=read.node.lineno)
                    doubtful.append(sandbox.place(site))
        edits += _edits(scopes, move, wanted)
    warning = f"`.{name}` may be another class's, and is not mended, at {', '.join(doubtful[:5])}"
    if any(edit["files"] == fault.site.path for edit in edits):
        yield Remedy(
            fault.site,
            name,
            [f"With {provider}, {move}."],
            edits,
            provider.triggers(found),
            [move.evidence],
            left={name: Left(warning)} if doubtful else {},
            copies=move.copies,
        )


def _break_of(sandbox: FixSandbox, raised: Raised, fault: Fault) -> tuple[str, Break | None]:
    """The attribute's full name in the first class that a provider defines, and its break."""
    for kind in raised.classes:
        provider, dotted = Provider(sandbox, kind), f"{kind}.{raised.name}"
        if provider.distribution not in (None, fault.site.distribution):
            if found := provider.last_with_name(dotted):
                sandbox.history.report(raised, found, f"`{dotted}`")
            return dotted, found
    return "", None


def other_losses(sandbox: FixSandbox, site: Site, found: Break) -> Iterator[tuple[str, Left]]:
    """The attributes that a package reads, that a class of the old release had, and that the
    installed one does not so much as mention. No run has met them."""
    package = sandbox.package(site.distribution)
    sources = [source for source in sources_with(package, "") if not is_test(source.module)]
    for name in sorted(
        {word for source in sources for word in re.findall(r"\.(\w+)", source.text)}
    ):
        old = () if found.new.package.modules_with([name]) else found.old.modules_with(name)
        scopes = (scope for module in old for scope in module.scopes.mentioning(name))
        if any(isinstance(scope.node, ast.ClassDef) and name in scope.bindings for scope in scopes):
            functions = [
                scope.dotted
                for file in parsed(source for source in sources if name in source.text)
                for node, scope in _reads(file, name)
                if not (is_probed(file, node, package) or meanings(file, scope, node, package))
            ]
            if functions and not (is_common(sandbox, name) or _defines(package, name)):
                yield name, Left(f"{found.new} has no `.{name}` either", functions)


def _defines(package: Package, name: str) -> bool:
    """Whether it has a function, a variable or an attribute of `self` so named."""
    return any(sources_with(package, rf"def {name}\b|(?:self\.|(?<![\w.])){name} *=[^=]"))


def _may_be_lost(raised: Raised, scopes: Scopes, read: Scoped, package: Package) -> bool:
    """False for a read that is guarded, or that is seen to be of something else."""
    if is_probed(scopes, read.node, package):
        return False
    if imported := meanings(scopes, read.scope, read.node.value, package):
        return table.ends(imported[0].dotted) in map(table.ends, raised.classes)
    call = scopes.parent[read.node]
    # A list's method gives None, so only another's result is kept.
    is_kept = isinstance(call, ast.Call) and type(scopes.parent[call]) not in (ast.Expr, ast.Lambda)
    return is_kept or not hasattr(list, raised.name)


def _stated(raised: Raised) -> Move | None:
    """The other attribute that the error itself offers, as the only one."""
    is_about_it = messages.subject_of(raised.message).endswith(raised.name)
    match messages.replacements_in(raised.message) if is_about_it else None:
        case [str(new)] if new.isidentifier():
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
    for node, place in nodes.items():
        code, needs = spelled(move.in_modules(), scopes, place.scope)
        # `$X` would also take in `os.path.getsize` and `six.iteritems`.
        holder = "$X" if len(nodes) == len(matches) else _in_brackets(place.node.value)
        changes.append(Replacement(scopes, node, holder + end, code.replace("$X", holder), needs))
    return replacing_all(changes)


def _in_brackets(node: ast.expr) -> str:
    """An expression's code, in brackets if an attribute needs that."""
    return ast.unparse(ast.Attribute(node, "_")).removesuffix("._")


def _reads(scopes: Scopes, name: str) -> list[Scoped]:
    return [
        Scoped(node, scope)
        for node, scope in places_with(scopes, rf"{name}\b")
        if isinstance(node, ast.Attribute) and node.attr == name and type(node.ctx) is ast.Load
    ]
