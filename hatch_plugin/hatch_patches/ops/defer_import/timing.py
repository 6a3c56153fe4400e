"""Refuses where a name is needed at a time when it cannot, or should not, be imported."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import pairwise

from hatch_patches.analysis.evaluation.contexts import Class, Instance
from hatch_patches.analysis.modules.imports import Imported
from hatch_patches.analysis.names.guards import main_guard
from hatch_patches.analysis.names.scopes import Comprehension, Def, Scoped
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable

_NO_TIME_TO_IMPORT = {
    "__del__": "which may run at exit, when Python can no longer import",
    "find_spec": "which every import calls, so it would call itself",
    "find_module": "which every import calls, so it would call itself",
}
_PARTS = {
    "decorator_list": "a decorator",
    "bases": "a base class",
    "keywords": "a class keyword",
    "returns": "an annotation",
    "annotation": "an annotation",
    "type_params": "a type parameter",
}


def needed_at_import(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that is read outside any function."""
    for use in variable.uses:
        if not deferral.host_of(use) and not main_guard(deferral.scopes, use.node):
            part = _where_at_import(deferral, use)
            advice = "first move that use into a function with another edit"
            if part == "an annotation":
                advice = (
                    "unless a framework such as FastAPI reads this file's annotations, "
                    "first add `from __future__ import annotations` with `add-import`"
                )
            yield deferral.refusal(
                use.node,
                f"{variable.label} is needed at import, in {part}",
                f"{advice}, or {LEAVE_OUT}",
                code="needed-at-import",
            )


def _where_at_import(deferral: Deferral, use: Scoped) -> str:
    """The kind of code that a use stands in, in words for a message."""
    if isinstance(use.scope.node, ast.Lambda):
        return "a lambda outside any function"
    if isinstance(use.scope.node, Comprehension):
        return "a comprehension outside any function"
    for part, holder in pairwise(deferral.scopes.ancestors(use.node)):
        if isinstance(part, ast.stmt):
            break
        if isinstance(holder, Def | ast.ClassDef | ast.arg | ast.AnnAssign):
            for name, words in _PARTS.items():
                value = getattr(holder, name, None)
                if part is value or (isinstance(value, list) and part in value):
                    return words
            if isinstance(holder, Def):
                return "a default value"
    return f"the body of class `{use.scope.name}`" if use.scope.outer else "the module's body"


def called_at_import(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name whose function the module calls while it is imported."""
    for host in variable.hosts:
        if node := deferral.run_at_import.get(host):
            yield deferral.refusal(
                node,
                f"{variable.label} is needed at import: `{host.name}` uses it, and is called here",
                f"first remove or delay that call with another edit, or {LEAVE_OUT}",
                code="needed-at-import",
            )


def still_loaded(deferral: Deferral, imports: list[Imported]) -> Iterator[Problem]:
    """Refuses to count an import as deferred already, if importing the module makes it anyway."""
    for variable in deferral.variables:
        yield from needed_at_import(deferral, variable)
        yield from called_at_import(deferral, variable)
    for imported in imports:
        host = deferral.scopes.around(imported.statement).function
        if host and (node := deferral.run_at_import.get(host)):
            yield deferral.refusal(
                node,
                f"`{imported.module}` is still loaded at import: `{host.name}` imports it, and "
                "is called here",
                "first remove or delay that call with another edit, or leave the file out",
                code="needed-at-import",
            )


def called_when_imports_fail(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that `__del__` or an import hook uses."""
    scopes, evaluator = deferral.scopes, deferral.evaluator
    for name, why in _NO_TIME_TO_IMPORT.items():
        for node in deferral.source.block_of if name in scopes.text else ():
            if isinstance(node, ast.ClassDef):
                made = Class(scopes.inside(node), evaluator.context(scopes.around(node)))
                methods = evaluator.attribute(Instance(made, None, made.outer), name)
                for use, by in deferral.uses_under(variable, methods):
                    message = f"{variable.label} is used {by}, {why}"
                    yield deferral.refusal(use, message, LEAVE_OUT, code="cannot-import-there")
