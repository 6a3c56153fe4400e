"""Whether a read of a name may raise NameError."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from enum import IntEnum

from hatch_patches.analysis.modules.attributes import starred
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.conditions import conditions
from hatch_patches.analysis.names.flow import UNBOUND
from hatch_patches.analysis.names.handlers import handlers_around
from hatch_patches.analysis.names.scopes import Scoped, Scopes, is_deletion
from hatch_patches.analysis.names.variables import Variables, name_of, site_in
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

_ASKS_IF_BOUND = re.compile(r"in (globals|locals|vars|dir)\(\)")


class Lack(IntEnum):
    """On which paths a read finds its variable unbound."""

    SOMETIMES = 1
    ALWAYS = 2


def lack_of(variables: Variables, read: Scoped, *, follow_calls: bool = False) -> Lack | None:
    """None if the read finds a value, or expects not to. Star imports are left to the caller.

    With `follow_calls`, a function that runs at import finds only what is bound by then.
    """
    name, is_global = name_of(read), variables.owner(read) is variables.module
    if is_global and variables.is_builtin(name) and not is_deletion(read.node):
        return None
    reach = variables.reach(read)
    if None not in reach:
        is_later = is_global and not site_in(variables.module, read)
        if not (follow_calls and is_later and variables.is_too_early(read)):
            return None
    elif is_global and variables.is_assigned_at_import(name):
        return None
    if _is_expected(variables, read):
        return None
    if reach == UNBOUND:
        return Lack.ALWAYS
    tests = _tests(variables, read.node)
    # `if fast: import x` and a later `if fast: x.run()` go together.
    if tests and any(_goes_with(variables, node, tests) for node in reach if node):
        return None
    return Lack.SOMETIMES


def _is_expected(variables: Variables, read: Scoped) -> bool:
    """Whether the code catches NameError, or first asks if the name is there."""
    caught = list(handlers_around(variables.scopes, read.node))
    is_probe = isinstance(variables.scopes.parent[read.node], ast.Expr)
    return (
        (is_probe and bool(caught))
        or any({"NameError", "UnboundLocalError"}.intersection(found.kinds) for found in caught)
        or any(_ASKS_IF_BOUND.search(test) for test, _ in _tests(variables, read.node))
        or _is_loaded_on_demand(variables.scopes, read)
    )


def _is_loaded_on_demand(scopes: Scopes, read: Scoped) -> bool:
    """Whether `if "x" not in globals(): load()` comes first, where `load` declares the name."""
    declaring = {scope.name for _, scope in scopes.global_statements.get(name_of(read), ())}
    for statement in (read.scope.function or scopes.module).nodes if declaring else ():
        match statement:
            case ast.If(
                test=ast.Compare(ops=[ast.NotIn()]), body=[ast.Expr(ast.Call(ast.Name(loader)))]
            ) if loader in declaring and scopes.precedes(statement, read.node):
                return True
    return False


def _tests(variables: Variables, node: ast.AST) -> set[tuple[str, bool]]:
    """The conditions of a node as text, with `not`, `and` and `or` taken apart."""
    found, pending = set(), list(conditions(variables.scopes, node))
    for test, holds in pending:
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            pending.append((test.operand, not holds))
        elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == holds:
            pending += [(value, holds) for value in test.values]
        else:
            found.add((ast.unparse(test), holds))
    return found


def _goes_with(variables: Variables, binding: ast.AST, tests: set[tuple[str, bool]]) -> bool:
    """Whether the tests are those of a binding, or ask for a flag that is set beside it."""
    scopes = variables.scopes
    own = _tests(variables, binding)
    if own and own <= tests:
        return True
    owner, body = scopes.source.block_of[scopes.statement(binding)]
    beside = [owner] if isinstance(owner, ast.Try) else body
    words = {word for test, _ in tests for word in re.findall(r"\w+", test)}
    return any(
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in words
        for statement in (beside if owner is not scopes.module.node else ())
        for node in ast.walk(statement)
    )


def failing_uses(source: Source, names: Iterable[str], package: Package) -> dict[str, int]:
    """Those of the globals that the file uses and does not bind, each with the line of a use."""
    variables, lines = Variables(Scopes(source), package), {}
    for name in names:
        failing = [
            use.node.lineno
            for use in variables.uses(name)
            if variables.owner(use) is variables.module
            and variables.is_evaluated(use)
            and lack_of(variables, use) is Lack.ALWAYS
        ]
        if failing and starred(Library(package), variables.scopes, name) is False:
            lines[name] = min(failing)
    return lines
