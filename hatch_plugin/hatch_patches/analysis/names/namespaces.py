"""Where code reads variables by name: through `globals()`, `locals()`, `eval` or a frame."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice

from hatch_patches.analysis.evaluation.frames import Class, Function, Instance, Value
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Comprehension, Scoped, Scopes, word


def global_lookups(evaluator: Evaluator, name: str) -> list[Scoped]:
    """The expressions, such as `globals()`, through which code may reach a module's variable."""
    scopes = evaluator.scopes
    return [
        place
        for place in _namespaces(evaluator)
        if not type_checking_guard(scopes, place.node)
        and _may_reach(scopes, place.node, name)
        and not _collects_own_instances(evaluator, place)
    ]


def evals_of(scopes: Scopes, name: str) -> list[Scoped]:
    """The reads of `eval` and `exec` that may run code which names a module's variable."""
    reads = _builtin_reads(scopes, "eval", "exec")
    return [read for read in reads if _may_run(scopes, read.node, name)]


def locals_listings(evaluator: Evaluator) -> list[Scoped]:
    """The expressions, such as `locals()`, whose user would notice one more local variable."""
    scopes = evaluator.scopes
    listings = [*_bare_calls(scopes, "locals", "vars", "dir"), *_own_frames(evaluator, "f_locals")]
    return [place for place in listings if not _ignores_extra_names(scopes, place.node)]


def is_global_override(scopes: Scopes, node: ast.AST) -> bool:
    """Whether a node is part of `a = globals().get("a", a)`, as `defer-import` writes it."""
    match scopes.statement(node):
        case ast.Assign(
            targets=[ast.Name(id=name)],
            value=ast.Call(
                func=ast.Attribute(value=ast.Call(), attr="get"),
                args=[ast.Constant(value=key), ast.Name(id=default)],
            ),
        ):
            return name == key == default
    return False


def _builtin_reads(scopes: Scopes, *names: str) -> Iterator[Scoped]:
    """The reads of these builtins, as `name` or as `builtins.name`."""
    for name in names:
        bindings = scopes.module.bindings.get(name, ())
        if not any(isinstance(node, ast.FunctionDef) for node in bindings):
            yield from scopes.global_reads(name)
    for read, scope in scopes.reads("builtins"):
        holder = scopes.parent[read]
        if isinstance(holder, ast.Attribute) and holder.attr in names:
            yield Scoped(holder, scope)


def _bare_calls(scopes: Scopes, *names: str) -> Iterator[Scoped]:
    """The calls of these builtins without arguments."""
    for read, scope in _builtin_reads(scopes, *names):
        call = scopes.parent[read]
        if isinstance(call, ast.Call) and call.func is read and not call.args:
            yield Scoped(call, scope)


def _namespaces(evaluator: Evaluator) -> Iterator[Scoped]:
    """The expressions that give the module's variables, or the module itself."""
    scopes = evaluator.scopes
    for read, scope in _builtin_reads(scopes, "globals"):
        holder = scopes.parent[read]
        if isinstance(holder, ast.Call) and holder.func is read:
            yield Scoped(holder, scope)
        elif isinstance(holder, ast.Assign):
            yield Scoped(read, scope)
    yield from _own_frames(evaluator, "f_globals", "__globals__")
    for place in _bare_calls(scopes, "locals", "vars", "dir"):
        if place.scope is scopes.module:
            yield place
    yield from _self_imports(evaluator)
    for scope in scopes.mentioning(r"__name__|__module__|getmodule"):
        for node in scope.nodes:
            match node:
                case (
                    ast.Subscript(slice=ast.Name(id="__name__") | ast.Attribute(attr="__module__"))
                    | ast.Call(
                        args=[ast.Name(id="__name__") | ast.Attribute(attr="__module__"), *_]
                    )
                    | ast.Call(func=ast.Name(id="getmodule") | ast.Attribute(attr="getmodule"))
                ) if evaluator.scopes.source.module in evaluator.names(Scoped(node, scope)):
                    yield Scoped(node, scope)


def _own_frames(evaluator: Evaluator, *attributes: str) -> Iterator[Scoped]:
    """Where one of these attributes is taken from a frame or a function of the file."""
    for scope in evaluator.scopes.mentioning("|".join(attributes)):
        for node in scope.nodes:
            if isinstance(node, ast.Attribute) and node.attr in attributes:
                owners = evaluator.at(Scoped(node.value, scope))
                if any(map(_is_of_this_file, owners)):
                    yield Scoped(node, scope)


def _self_imports(evaluator: Evaluator) -> Iterator[Scoped]:
    """Where the file, having imported itself, does more than take one of its own attributes."""
    scopes, module = evaluator.scopes, evaluator.scopes.source.module
    imports = all_imports(scopes.source)
    for variable in (imported.bound for imported in imports if imported.full_name == module):
        for node, scope in scopes.reads(variable):
            while isinstance(holder := scopes.parent[node], ast.Attribute):
                if holder.attr == "__dict__":
                    break
                node = holder
            if module in evaluator.names(Scoped(node, scope)):
                yield Scoped(node, scope)


def _collects_own_instances(evaluator: Evaluator, namespace: Scoped) -> bool:
    """Whether it is in `[v for v in globals().values() if isinstance(v, C)]`, with a local `C`."""
    match list(islice(evaluator.scopes.ancestors(namespace.node), 1, 4)):
        case [ast.Attribute(attr="values"), ast.Call(), holder] if isinstance(
            holder, Comprehension
        ):
            loop = holder.generators[0]
        case _:
            return False
    match loop:
        case ast.comprehension(
            target=ast.Name(id=item),
            ifs=[ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name(id=tested), kind]), *_],
        ) if item == tested:
            kinds = evaluator.at(Scoped(kind, namespace.scope))
            return bool(kinds) and all(isinstance(value, Class) for value in kinds)
    return False


def _is_of_this_file(value: Value) -> bool:
    """Whether it is one of the file's functions, or the frame of one rather than its caller's."""
    if isinstance(value, Instance) and value.of in ("sys._getframe", "inspect.currentframe"):
        return not value.call or all(ast.unparse(depth) == "0" for depth in value.call.args)
    return isinstance(value, Function)


def _may_reach(scopes: Scopes, namespace: ast.AST, name: str) -> bool:
    """Whether what is done with an expression from `_namespaces` may touch this name."""
    holder = scopes.parent[namespace]
    key: ast.AST | None = None
    match holder:
        case ast.Subscript(slice=key, ctx=context):
            stores = isinstance(context, ast.Store)
        case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]):
            stores = False
        case ast.Attribute(attr="get" | "pop" | "setdefault" | "update" as method):
            call = scopes.parent[holder]
            key = call.args[0] if isinstance(call, ast.Call) and call.args else None
            stores = method in ("setdefault", "update")
        case ast.Attribute(attr="__dict__"):
            return _may_reach(scopes, holder, name)
        case ast.Attribute(attr=attribute):
            return attribute in (name, "keys", "values", "items", "copy", "__getitem__")
        case ast.Call(
            func=ast.Name(id="getattr" | "hasattr" | "setattr" as how), args=[_, key, *_]
        ):
            stores = how == "setattr"
        case ast.Call(func=ast.Name(id="__import__")):
            return False
        case _:
            return True
    if is_global_override(scopes, namespace) or not re.fullmatch(_keys(key), name):
        return False
    # A computed key that is only assigned to is this name only if the file spells it somewhere.
    return not stores or _is_spelled(scopes, name)


def _keys(key: ast.AST | None) -> str:
    """A regular expression for the strings that an expression may give."""
    match key:
        case ast.Constant(value=text):
            return re.escape(str(text))
        case ast.JoinedStr(values=parts):
            return "".join(map(_keys, parts))
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return _keys(left) + _keys(right)
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(text))):
            return re.escape(text.partition("%")[0]) + ".*"
    return ".*"


def _is_spelled(scopes: Scopes, name: str) -> bool:
    """Whether the name is a keyword argument, or a word of a string that is no docstring."""
    for scope in scopes.mentioning(word(name)):
        for node in scope.nodes:
            if isinstance(node, ast.keyword) and node.arg == name:
                return True
            if not isinstance(node, ast.Constant) or isinstance(scopes.parent[node], ast.Expr):
                continue
            if name in re.split(r"[\s,]+", str(node.value)):
                return True
    return False


def _may_run(scopes: Scopes, read: ast.AST, name: str) -> bool:
    """Whether `eval` or `exec` may run code that names a variable of the module."""
    call = scopes.parent[read]
    if not isinstance(call, ast.Call) or call.func is not read or not call.args:
        return True
    code, *namespaces = call.args
    namespaces += [keyword.value for keyword in call.keywords if keyword.arg == "globals"]
    if namespaces and not isinstance(namespaces[0], ast.Constant):
        return False
    return not isinstance(code, ast.Constant) or name in str(code.value)


def _ignores_extra_names(scopes: Scopes, call: ast.AST) -> bool:
    """Whether a listing of variables is only formatted into text, or asked for one key."""
    holder = scopes.parent[call]
    match scopes.parent[holder] if isinstance(holder, ast.keyword) else holder:
        case ast.BinOp(op=ast.Mod()) | ast.Call(func=ast.Attribute(attr="format" | "format_map")):
            return True
        case ast.Compare(left=ast.Constant()) | ast.Subscript(slice=ast.Constant()):
            return True
        case ast.Call(func=ast.Name(id="__import__")):
            return True
    return False
