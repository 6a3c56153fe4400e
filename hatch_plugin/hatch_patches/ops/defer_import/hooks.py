"""Recognises the functions, such as `__getattr__`, that earlier edits wrote, in any release."""

from __future__ import annotations

import ast

from hatch_patches.analysis.names.scopes import Scopes

ALIAS = "_kept_attribute"
"""Holds our `__getattr__` where the file goes on to define one of its own."""
LOADER_PREFIX = "_optional_"


def is_loader(node: ast.AST) -> bool:
    """Whether a node is the function that an optional import has been moved into."""
    match node:
        case ast.FunctionDef(name=name, body=[ast.Global(), *_]):
            return name.startswith(LOADER_PREFIX)
    return False


def is_hook(node: ast.AST) -> bool:
    """Whether a node is a `__getattr__` or a `__dir__` that an earlier edit wrote."""
    return bool(branches_of(node) or names_of(node))


def is_reinstatement(statement: ast.AST) -> bool:
    """Whether a statement puts our `__getattr__` back in front of the file's own."""
    return isinstance(statement, ast.Assign) and f": {ALIAS}(name," in ast.unparse(statement)


def own_hooks(scopes: Scopes, name: str) -> list[ast.AST]:
    """The file's bindings of `__getattr__` or `__dir__`, without those that edits wrote."""
    bindings = scopes.module.bindings.get(name, ())
    return [
        node for node in bindings if not is_hook(node) and not is_reinstatement(scopes.parent[node])
    ]


def branches_of(statement: ast.AST) -> list[tuple[ast.If, ast.expr]]:
    """The branch for each name in our `__getattr__`, with the message for its failure.

    Empty for any other statement, and for a hook that another edit has given a new shape.
    """
    match statement:
        case ast.FunctionDef(
            name="__getattr__",
            decorator_list=[],
            body=[*attempts, ast.If(), ast.Return()] | [*attempts, ast.Raise()],
        ):
            pass
        case _:
            return []
    found = []
    for attempt in attempts:
        match attempt:
            case ast.Try(
                handlers=[
                    ast.ExceptHandler(_, "_cause", [ast.Raise(exc=ast.Call(args=[message]))])
                ],
                orelse=[],
                finalbody=[],
            ) if all(isinstance(branch, ast.If) for branch in attempt.body):
                found += [(node, message) for node in attempt.body if isinstance(node, ast.If)]
            case _:
                return []
    return found


def names_of(statement: ast.AST) -> list[str]:
    """The names that our `__dir__` adds; empty for any other statement."""
    match statement:
        case ast.FunctionDef(
            name="__dir__",
            body=[ast.Return(ast.List([ast.Starred(ast.Set([ast.Starred(), *names]))]))],
        ):
            return [str(name.value) for name in names if isinstance(name, ast.Constant)]
    return []


def is_alias(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Name(id="__getattr__")):
            return name == ALIAS
    return False
