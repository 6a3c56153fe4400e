"""Whether code expects that a name may be missing: by a `try`, or by a test of its environment."""

from __future__ import annotations

import ast
import re
from itertools import pairwise

from hatch_patches.analysis.names.conditions import asks_environment, conditions, is_dead, outcome
from hatch_patches.analysis.names.handlers import Handler, handlers_around, handlers_of
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Try

_LOOKUP_ERRORS = {"ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "TypeError"}


def is_guarded(scopes: Scopes, node: ast.AST, package: Package) -> bool:
    """Whether a node may fail or be skipped on purpose. A test that the target passes is none."""
    tests = [test for test, _ in conditions(scopes, node) if outcome(scopes, test, package) is None]
    scope = scopes.around(scopes.statement(node))
    if is_dead(scopes, node, package) or any(asks_environment(test, scope) for test in tests):
        return True
    around = list(scopes.ancestors(node))
    handlers = [handler for holder in around for handler in handlers_of(holder)]
    if any(_expects_lookup(h, 0) and not set(around).isdisjoint(h.body) for h in handlers):
        return True
    return any(map(_asks_for_attribute, tests)) or any(
        _expects_lookup(handler, len(handler.guarded)) and _falls_back(handler)
        for handler in handlers_around(scopes, node)
    )


def is_probed(scopes: Scopes, node: ast.expr, package: Package) -> bool:
    """Whether the guard around an expression is about that very thing, and not just around it."""
    words = re.findall(r"\w+", ast.unparse(node))

    def is_about_it(*parts: ast.AST) -> bool:
        return any(re.search(rf"\b({words[0]}|{words[-1]})\b", ast.unparse(p)) for p in parts)

    tests = [test for test, _ in conditions(scopes, node)]
    if is_dead(scopes, node, package) or is_about_it(*filter(_asks_for_attribute, tests)):
        return True
    is_alone = isinstance(scopes.parent[node], ast.Expr | ast.Assign)
    return is_guarded(scopes, node, package) and any(
        is_alone or is_about_it(*(holder.handlers if part in holder.body else holder.body))
        for part, holder in pairwise(scopes.ancestors(node))
        if isinstance(holder, Try)
    )


def _asks_for_attribute(test: ast.expr) -> bool:
    return bool(re.search(r"\b(hasattr|dir)\(", ast.unparse(test)))


def _expects_lookup(handler: Handler, statements: int) -> bool:
    """Whether it names a failed lookup, or catches everything around hardly any statements."""
    is_broad = handler.catches(Exception) and statements <= 2
    return bool(is_broad or _LOOKUP_ERRORS.intersection(handler.kinds))


def _falls_back(handler: Handler) -> bool:
    """Whether it goes on after a block that is short or imports. A long one has other reasons."""
    imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in handler.guarded)
    return not handler.raises and (imports or len(handler.guarded) <= 3)
