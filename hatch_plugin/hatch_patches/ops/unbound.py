"""Refuses a patch that leaves code reading a name which nothing binds.

This is asked after the patch's last edit, so the edit that mends a use may come in any order.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from hatch_patches.model.patch import Edit
from hatch_patches.model.problems import Problem, Refusal, State
from hatch_patches.ops.base import Package
from hatch_patches.syntax.imports import imported_by
from hatch_patches.syntax.preamble import is_future
from hatch_patches.syntax.source import Source

if TYPE_CHECKING:
    from hatch_patches.syntax.scopes import Scopes

Confirm = Callable[[Package], Sequence[Problem]]

_ALWAYS_THERE = {*dir(builtins), "__file__", "__path__", "__class__", "__builtins__"} - {"_"}
_HINT = "add an edit to the same patch that removes this use or binds the name again"


def bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these nodes, or any below them, assign, define or import."""
    names = set()
    for node in (node for top in nodes for node in ast.walk(top)):
        if isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(name := getattr(node, "name", None), str):
            names.add(name)
    return names


def _scopes(source: Source) -> Scopes:
    from hatch_patches.syntax.scopes import Scopes

    return Scopes(source)


def _is_deletion(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Del)


def _is_bound(scopes: Scopes, name: str) -> bool:
    """Whether the module may have this variable."""
    places = [*scopes.bindings(name, scopes.module), *scopes.bindings("*", scopes.module)]
    return not all(_is_deletion(place.node) for place in places)


def _is_unevaluated(scopes: Scopes, node: ast.AST) -> bool:
    futures = [imported_by(scopes.source, one) for one in scopes.source.tree.body if is_future(one)]
    return any(one.name == "annotations" for group in futures for one in group) and any(
        inner is getattr(scopes.parent.get(inner), field, None)
        for inner in scopes.ancestors(node)
        for field in ("annotation", "returns")
    )


def failing_uses(source: Source, names: Iterable[str]) -> dict[str, int]:
    """Those of the names that the file uses and does not bind, each with the line of a use."""
    scopes, lines = _scopes(source), {}
    for name in names:
        if _is_bound(scopes, name):
            continue
        uses = [place.node for place in scopes.bindings(name, scopes.module)]
        if name not in _ALWAYS_THERE:
            reads = (place.node for place in scopes.global_reads(name))
            uses += [node for node in reads if not _is_unevaluated(scopes, node)]
        if uses:
            lines[name] = min(node.lineno for node in uses)
    return lines


def _used_as_attributes(source: Source, names: set[str], package: Package) -> Iterator[Problem]:
    """The names that `__all__` or another module's top level still takes from this one."""
    stem = source.module.rpartition(".")[2]
    for path in package.paths():
        data = package.read(path) if path.endswith(".py") else None
        is_near = path.startswith(source.path.rpartition("/")[0])
        if not data or not (is_near or stem.encode() in data):
            continue
        if not any(name.encode() in data for name in names):
            continue
        try:
            other = package.source(path)
            body = other.tree.body
        except Refusal:
            continue  # It cannot be imported, with this patch or without.
        for statement in body:
            taken = [i.name for i in imported_by(other, statement) if i.module == source.module]
            if path == source.path and "__all__" in bound_by([statement]):
                taken = [getattr(node, "value", None) for node in ast.walk(statement)]
            for name in sorted(name for name in names if name in taken):
                message = f"`{name}` is still taken from `{source.module}`, which would lack it"
                detail = other.line(statement.lineno).strip()
                yield Problem(State.REFUSED, message, _HINT, path, statement.lineno, detail)


def keeps_names(before: Source, removed: Sequence[ast.AST]) -> Confirm:
    """For an edit that throws these nodes away: nothing may still need what they bound."""

    def confirm(package: Package) -> list[Problem]:
        names = bound_by(removed)
        if not names or package.read(before.path) is None:
            return []
        after = package.source(before.path)
        old, new = _scopes(before), _scopes(after)
        lost = {name for name in names if _is_bound(old, name) and not _is_bound(new, name)}
        if "*" in names:
            names |= {node.id for node in ast.walk(after.tree) if isinstance(node, ast.Name)}
        failing = failing_uses(after, sorted(names))
        problems = [
            _unbound(name, after, failing[name], _HINT)
            for name in sorted(failing.keys() - failing_uses(before, failing))
        ]
        folder = before.path.removesuffix("__init__.py")
        modules = {
            path.removeprefix(folder).replace(".", "/").partition("/")[0]
            for path in package.paths()
            if before.is_package and path.startswith(folder)
        }
        if lost - modules and not _is_bound(new, "__getattr__"):
            problems += _used_as_attributes(after, lost - modules, package)
        return problems

    return confirm


def knows_value(edit: Edit, key: str, path: str) -> Confirm:
    """For a key that holds an expression: a bare word there was often meant as a string."""

    def confirm(package: Package) -> list[Problem]:
        word = edit[key] or ""
        if not word.isidentifier() or package.read(path) is None:
            return []
        source = package.source(path)
        meant = word.title() if word in ("true", "false", "none") else repr(word)
        hint = f'`{key}` is Python code: write `{key} = "{meant}"`, or import the name'
        return [
            _unbound(word, source, line, hint) for line in failing_uses(source, [word]).values()
        ]

    return confirm


def _unbound(name: str, source: Source, line: int, hint: str) -> Problem:
    message = f"`{name}` would be used here, and nothing would bind it"
    return Problem(State.REFUSED, message, hint, source.path, line, source.line(line).strip())
