"""Moves an optional import, with its fallback, into a function that runs once."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.modules.optional_imports import OptionalImport
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Scope, position
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.ops.defer_import.hooks import LOADER_PREFIX
from hatch_patches.ops.defer_import.spelling import builtin, listed
from hatch_patches.syntax.layout import reindent


def rebound(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that is also bound outside the block, or a block that reads such a name."""
    scopes, optional = deferral.scopes, variable.optional
    assert optional
    hint = f"{LEAVE_OUT}, or first change that line with another edit"
    for node, _ in scopes.bindings(variable.name, scopes.module):
        statement = scopes.statement(node)
        is_declaration = isinstance(statement, ast.AnnAssign) and not statement.value
        if not (
            optional.holds(scopes, node) or is_declaration or type_checking_guard(scopes, node)
        ):
            message = f"`{variable.name}` is rebound outside its `try`"
            yield deferral.refusal(node, message, hint, code="rebound-name")
    for name, reads in scopes.module.reads.items():
        if name not in optional.names and any(optional.holds(scopes, read) for read in reads):
            for node, scope in scopes.bindings(name, scopes.module):
                is_later = scope is not scopes.module or position(node) > position(optional.block)
                if is_later and not isinstance(node, ast.ExceptHandler):
                    message = f"the `try` of `{variable.name}` reads `{name}`, which is rebound"
                    yield deferral.refusal(node, message, hint, code="rebound-name")


def tested_in_sys_modules(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses where the file asks `sys.modules` whether the import has worked."""
    assert variable.optional
    modules = [f"{imported.full_name}." for imported in variable.optional.imports]
    for node in ast.walk(deferral.source.tree) if "modules" in deferral.source.text else ():
        match node:
            case (
                ast.Compare(left=ast.Constant(value=key), comparators=[table])
                | ast.Subscript(value=table, slice=ast.Constant(value=key))
                | ast.Call(func=ast.Attribute(value=table), args=[ast.Constant(value=key), *_])
            ) if (
                isinstance(key, str)
                and ast.unparse(table).removesuffix(".keys()") in ("sys.modules", "modules")
                and any(module.startswith(f"{key}.") for module in modules)
                and not variable.optional.holds(deferral.scopes, node)
            ):
                message = f"`{ast.unparse(node)}` would no longer tell whether the import works"
                hint = f"first make that a test of the name with another edit, or {LEAVE_OUT}"
                yield deferral.refusal(node, message, hint, code="dynamic-lookup")


def loader(deferral: Deferral, optional: OptionalImport) -> str:
    """The function that takes the block's place."""
    namespace = builtin(deferral, deferral.scopes.module, "globals") + "()"
    function = _loader_name(deferral, optional)
    flags = [] if optional.signs.issuperset(optional.names) else [f"{function}_done"]
    # The defaults come last, so that no other thread takes one for the answer.
    body = [deferral.source.segment(optional.block)]
    for default in optional.defaults:
        for name in map(ast.unparse, default.targets):
            body.append(
                f'if "{name}" not in {namespace}:\n    {name} = {ast.unparse(default.value)}'
            )
    if deferral.keep_attributes and (flags or len(optional.names) > 1):
        present = f"for _name in [{listed(optional.names)}] if _name in {namespace}"
        body.insert(0, f"_assigned = {{_name: {namespace}[_name] {present}}}")
        body.append(f"{namespace}.update(_assigned)")
    body = [f"global {', '.join([*optional.names, *flags])}", *body]
    body += [f"{flag} = True" for flag in flags]
    return reindent("\n".join([f"def {function}():", *body]), "    ") + "\n"


def load(deferral: Deferral, scope: Scope, variable: Variable) -> str:
    """The code that runs a variable's block, unless that has been done."""
    optional = variable.optional
    assert optional
    function = _loader_name(deferral, optional)
    sign = variable.name if variable.name in optional.signs else f"{function}_done"
    return f'if "{sign}" not in {builtin(deferral, scope, "globals")}():\n    {function}()'


def _loader_name(deferral: Deferral, optional: OptionalImport) -> str:
    name = LOADER_PREFIX + optional.imports[0].bound
    while f"{name}(" in deferral.scopes.text or deferral.scopes.reads(name):
        name += "_"
    return name
