"""Whether a call passes a parameter in some way other than by its keyword."""

from __future__ import annotations

import ast

from hatch_patches.syntax.fitting import expression
from hatch_patches.syntax.pattern import same
from hatch_patches.syntax.search import all_definitions
from hatch_patches.syntax.source import Definition, Source


def passes_otherwise(name: str, source: Source, statement: ast.stmt, call: ast.Call) -> bool:
    """Whether the call visibly passes this parameter by position, or through `**`."""
    scope: ast.AST = statement
    while isinstance(scope, ast.stmt) and not isinstance(scope, Definition):
        scope = source.block_of[scope].owner
    for unpacked in (keyword.value for keyword in call.keywords if keyword.arg is None):
        given = [unpacked]
        if isinstance(unpacked, ast.Name):
            if any(_gives(node, unpacked.id, name) for node in ast.walk(scope)):
                return True
            given = [
                node.value
                for node in ast.walk(scope)
                if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == unpacked.id
            ]
        if any(name in _keys(node) for node in given):
            return True
    return name in _positional_names(source, call)


def _keys(node: ast.expr) -> list[object]:
    """The keys of `{...}` or `dict(...)`."""
    match node:
        case ast.Dict(keys=keys):
            return [key.value for key in keys if isinstance(key, ast.Constant)]
        case ast.Call(func=ast.Name(id="dict"), keywords=keywords):
            return [keyword.arg for keyword in keywords]
    return []


def _gives(node: ast.AST, mapping: str, name: str) -> bool:
    """Whether a node puts the name in the mapping: by assignment, `setdefault` or `update`."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return same([node.value, node.slice], [expression(mapping), expression(repr(name))])
    if not isinstance(node, ast.Call):
        return False
    if same(node.func, expression(f"{mapping}.update")):
        given = [key for argument in node.args for key in _keys(argument)]
        return name in [*given, *(keyword.arg for keyword in node.keywords)]
    return same(
        [node.func, *node.args[:1]], [expression(f"{mapping}.setdefault"), expression(repr(name))]
    )


def _positional_names(source: Source, call: ast.Call) -> list[str]:
    """The parameters that the call fills by position, if the file defines what it calls."""
    callee = ast.unparse(call.func)
    method = callee.removeprefix("self") if callee.startswith("self.") else None
    found = [
        (dotted, node)
        for dotted, node in all_definitions(source)
        if not isinstance(node, ast.ClassDef)
        and (dotted.endswith(method) if method else dotted in (callee, f"{callee}.__init__"))
    ]
    if len(found) != 1 or found[0][1].decorator_list:
        return []
    dotted, function = found[0]
    parameters = [*function.args.posonlyargs, *function.args.args]
    if dotted != callee:  # A method or a constructor, which gets `self` first.
        parameters = parameters[1:]
    count = sum(not isinstance(argument, ast.Starred) for argument in call.args)
    return [
        parameter.arg
        for parameter in parameters[:count]
        if parameter not in function.args.posonlyargs
    ]
