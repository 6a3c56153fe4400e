"""Whether a call passes a parameter in some way other than by its keyword."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from hatch_patches.analysis.evaluation.contexts import Class, Function, Instance
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.model.state import State
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Definition, Source

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class PassedArguments:
    """The calls of one file. It goes through each scope once, however many calls there are."""

    def __init__(self, source: Source, package: Package) -> None:
        self.source, self._package = source, package
        self._given: dict[ast.AST, set[tuple[str, object]]] = {}

    def clashes(
        self, name: str, statement: ast.stmt, call: ast.Call, *, is_added: bool
    ) -> Iterator[Problem]:
        """Why the call, given this keyword, would or may pass the parameter twice."""
        path, line, callee = self.source.path, call.lineno, ast.unparse(call.func)
        hint = "rewrite this call with `replace-code`"
        filled = self._fills_by_position(name, statement, call)
        is_own = all(self._package.read(file) is not None for file in filled)
        is_certain = is_own and set(filled.values()) == {True}
        is_there = any(keyword.arg == name for keyword in call.keywords)
        if is_certain or is_there or self._unpacks(name, statement, call):
            message = f"the call passes `{name}` already, and would then pass it twice"
            yield Problem(State.REFUSED, message, hint, path, line, code="name-clash")
        elif file := next((file for file in filled if filled[file]), None):
            message = f"as {file} defines `{callee}`, the call passes `{name}` by position already"
            yield doubt("passed-twice", f"{callee}({name})", path, line, message, hint)
        elif is_added:
            for mapping in map(ast.unparse, self._open_mappings(name, statement, call)):
                message = f"`**{mapping}` may hold `{name}`, which the call would then pass twice"
                hint = f"use `replace-code`, and `**{{{name!r}: ..., **{mapping}}}`"
                yield doubt("passed-twice", f"{callee}(**{mapping})", path, line, message, hint)

    def _unpacks(self, name: str, statement: ast.stmt, call: ast.Call) -> bool:
        """Whether the call visibly passes this keyword through `**`."""
        for unpacked in (keyword.value for keyword in call.keywords if keyword.arg is None):
            if name in _keys(unpacked):
                return True
            if isinstance(unpacked, ast.Name) and (unpacked.id, name) in self._around(statement):
                return True
        return False

    def _open_mappings(self, name: str, statement: ast.stmt, call: ast.Call) -> list[ast.expr]:
        """The call's `**` mappings, but for those that are seen not to hold this keyword."""
        scope = self._scope_of(statement)
        unpacked = (keyword.value for keyword in call.keywords if keyword.arg is None)
        return [mapping for mapping in unpacked if not _lacks(mapping, name, scope, call)]

    def _scope_of(self, statement: ast.stmt) -> ast.AST:
        scope: ast.AST = statement
        while isinstance(scope, ast.stmt) and not isinstance(scope, Definition):
            scope = self.source.block_of[scope].owner
        return scope

    def _around(self, statement: ast.stmt) -> set[tuple[str, object]]:
        """Each variable and key that the code around a statement puts in a mapping."""
        scope = self._scope_of(statement)
        if scope not in self._given:
            self._given[scope] = {pair for node in ast.walk(scope) for pair in _gives(node)}
        return self._given[scope]

    def _fills_by_position(self, name: str, statement: ast.stmt, call: ast.Call) -> dict[str, bool]:
        """For each file with a function that the call may be of, whether it passes the name so."""
        count = sum(not isinstance(argument, ast.Starred) for argument in call.args)
        filled: dict[str, bool] = {}
        for function in self._callees(statement, call) if count else ():
            scope, node = function.scope, function.scope.node
            assert isinstance(node, _Function | ast.Lambda)
            given = scope.positional[len(node.args.posonlyargs) : count + bool(function.receiver)]
            path = scope.file.source.path
            filled[path] = filled.get(path, False) or name in given
        return filled

    def _callees(self, statement: ast.stmt, call: ast.Call) -> list[Function]:
        evaluator = self._evaluator
        context = evaluator.context(self._scopes.around(statement))
        found = evaluator.objects(call.func, context)
        for cls in [value for value in found if isinstance(value, Class)]:
            found += evaluator.attribute(Instance(cls, call, context), "__init__")
        return [value for value in found if isinstance(value, Function)]

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self.source)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(Library(self._package, lambda _: True, self._scopes).scopes)


def _keys(node: ast.expr) -> list[object]:
    """The keys of `{...}` or `dict(...)`."""
    match node:
        case ast.Dict(keys=keys):
            return [key.value for key in keys if isinstance(key, ast.Constant)]
        case ast.Call(func=ast.Name(id="dict"), keywords=keywords):
            return [keyword.arg for keyword in keywords]
    return []


def _is_spelled_out(node: ast.expr) -> bool:
    """Whether it is a `{...}` or `dict(...)` that shows all of its keys."""
    match node:
        case ast.Dict(keys=keys):
            return all(isinstance(key, ast.Constant) for key in keys)
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords):
            return all(keyword.arg for keyword in keywords)
    return False


def _lacks(mapping: ast.expr, name: str, scope: ast.AST, call: ast.Call) -> bool:
    """Whether the mapping is spelled out, or has had this key taken by a parameter or a `pop`."""
    if not isinstance(mapping, ast.Name):
        return _is_spelled_out(mapping)
    parameters: list[ast.arg] = []
    if isinstance(scope, _Function):
        parameters = [node for node in ast.walk(scope.args) if isinstance(node, ast.arg)]
        named = [parameter.arg for parameter in (*scope.args.args, *scope.args.kwonlyargs)]
        if scope.args.kwarg and scope.args.kwarg.arg == mapping.id and name in named:
            return True
    sources: list[ast.expr] = []
    for node in ast.walk(scope):
        match node:
            case ast.Call(ast.Attribute(ast.Name(mapping.id), "pop"), [ast.Constant(key), *_]):
                if key == name and node.lineno <= call.lineno:
                    return True
            case ast.Call(ast.Attribute(ast.Name(mapping.id), "update"), args):
                sources += args
            case ast.Assign([ast.Name(mapping.id)], value):
                sources.append(value)
    is_parameter = any(parameter.arg == mapping.id for parameter in parameters)
    return bool(sources) and not is_parameter and all(map(_is_spelled_out, sources))


def _gives(node: ast.AST) -> Iterator[tuple[str, object]]:
    """The variables and keys that a node fills: by assignment, `setdefault` or `update`."""
    match node:
        case ast.Assign(targets=[ast.Name(id=mapping), *_], value=value):
            yield from ((mapping, key) for key in _keys(value))
        case ast.Subscript(ast.Name(id=mapping), ast.Constant(value=key), ast.Store()):
            yield mapping, key
        case ast.Call(ast.Attribute(ast.Name(id=mapping), "update"), args, keywords):
            yield from ((mapping, key) for argument in args for key in _keys(argument))
            yield from ((mapping, keyword.arg) for keyword in keywords)
        case ast.Call(
            ast.Attribute(ast.Name(id=mapping), "setdefault"), [ast.Constant(value=key), *_]
        ):
            yield mapping, key
