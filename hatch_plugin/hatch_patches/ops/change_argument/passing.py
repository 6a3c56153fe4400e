"""Whether a call passes a parameter in some way other than by its keyword."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from hatch_patches.syntax.search import all_definitions
from hatch_patches.syntax.source import Definition, Source

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class PassedArguments:
    """The calls of one file. It goes through each scope once, however many calls there are."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._given: dict[ast.AST, set[tuple[str, object]]] = {}

    def passes_otherwise(self, name: str, statement: ast.stmt, call: ast.Call) -> bool:
        """Whether the call visibly passes this parameter by position, or through `**`."""
        for unpacked in (keyword.value for keyword in call.keywords if keyword.arg is None):
            if name in _keys(unpacked):
                return True
            if isinstance(unpacked, ast.Name) and (unpacked.id, name) in self._around(statement):
                return True
        return name in self._positional_names(call)

    def open_mappings(self, name: str, statement: ast.stmt, call: ast.Call) -> list[ast.expr]:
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

    @cached_property
    def _functions(self) -> dict[str, list[tuple[str, _Function]]]:
        """The file's functions with their dotted names, by each way to write a call of them."""
        functions = defaultdict(list)
        for dotted, node in all_definitions(self.source):
            if not isinstance(node, ast.ClassDef):
                names = dotted.split(".")
                own = {dotted, dotted.removesuffix(".__init__")}
                callees = {callee for callee in own if not callee.startswith("self.")}
                callees.update(".".join(["self", *names[n:]]) for n in range(1, len(names)))
                for callee in callees:
                    functions[callee].append((dotted, node))
        return functions

    def _positional_names(self, call: ast.Call) -> list[str]:
        """The parameters that the call fills by position, if the file defines what it calls."""
        callee = ast.unparse(call.func)
        found = self._functions.get(callee, [])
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
