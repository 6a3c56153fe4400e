"""Finds the code that needs a name which a module no longer binds."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator

from hatch_patches.analysis.annotations import is_unevaluated
from hatch_patches.analysis.exports import any_star_may_bind, exports
from hatch_patches.analysis.imports import STAR
from hatch_patches.analysis.references import references
from hatch_patches.analysis.scopes import Scopes, is_deletion
from hatch_patches.analysis.submodules import has_submodule
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.shared.misses import parsed
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

_ALWAYS_THERE = {*dir(builtins), "__file__", "__path__", "__class__", "__builtins__"} - {"_"}
_HINT = "add an edit to the same patch that removes this use or binds the name again"


def _is_bound(scopes: Scopes, name: str, package: Package) -> bool:
    """Whether the module may have this variable."""
    places = scopes.bindings(name, scopes.module)
    return not all(is_deletion(place.node) for place in places) or any_star_may_bind(
        scopes, name, package
    )


def failing_uses(source: Source, names: Iterable[str], package: Package) -> dict[str, int]:
    """Those of the names that the file uses and does not bind, each with the line of a use."""
    scopes, lines = Scopes(source), {}
    for name in names:
        if not _is_bound(scopes, name, package):
            uses = scopes.bindings(name, scopes.module)  # These can only be `del`.
            if name not in _ALWAYS_THERE:
                uses += [
                    place
                    for place in scopes.global_reads(name)
                    if not is_unevaluated(scopes, place)
                ]
            if uses:
                lines[name] = min(use.node.lineno for use in uses)
    return lines


def unbound(name: str, source: Source, line: int, hint: str = _HINT) -> Problem:
    message = f"`{name}` would be used here, and nothing would bind it"
    return Problem(
        State.REFUSED,
        message,
        hint,
        source.path,
        line,
        source.line(line).strip(),
        code="unbound-name",
    )


def still_needed(names: set[str], before: Source, package: Package) -> Iterator[Problem]:
    """The uses, in the file and in its siblings, that lose one of these names."""
    after = package.source(before.path)
    old, new = Scopes(before), Scopes(after)
    if STAR in names:
        names = names | {node.id for node in ast.walk(after.tree) if isinstance(node, ast.Name)}
    failing = failing_uses(after, sorted(names), package)
    for name in sorted(failing.keys() - failing_uses(before, failing, package)):
        yield unbound(name, after, failing[name])

    lost = [
        name
        for name in sorted(names - {STAR})
        if old.bindings(name, old.module)
        and not _is_bound(new, name, package)
        and not has_submodule(after, name, package)
    ]
    if not lost or new.bindings("__getattr__", new.module):
        return
    listed = declared.listed if (declared := exports(new)) else {}
    users = [(name, after.path, listed[name]) for name in lost if name in listed]
    for name, path, line in [*users, *references(after, [*lost, STAR], package)]:
        if name != STAR:
            message = f"`{name}` is still taken from `{after.module}`, which would lack it"
            yield Problem(State.REFUSED, message, _HINT, path, line, code="exported-name")
        elif not declared:
            for sibling in parsed([path], package):
                for word, use_line in failing_uses(sibling, lost, package).items():
                    yield unbound(word, sibling, use_line)
