"""Refuses where code reaches the module's variables, or a function's, by name."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice

from hatch_patches.analysis.calls import guard_of
from hatch_patches.analysis.frames import Class, Function, Instance, Value
from hatch_patches.analysis.scopes import Place, Scopes, position, word
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import (
    LEAVE_OUT,
    Deferral,
    Variable,
    is_hook,
    is_override,
)
from hatch_patches.ops.defer_import.placement import anchor


def _builtin_reads(scopes: Scopes, *names: str) -> Iterator[Place]:
    for name in names:
        bindings = scopes.module.bindings.get(name, ())
        if not any(isinstance(node, ast.FunctionDef) for node in bindings):
            yield from scopes.global_reads(name)
    for read, scope in scopes.reads("builtins"):
        if getattr(scopes.parent[read], "attr", None) in names:
            yield Place(scopes.parent[read], scope)


def _bare_calls(scopes: Scopes, *names: str) -> Iterator[Place]:
    for read, scope in _builtin_reads(scopes, *names):
        call = scopes.parent[read]
        if isinstance(call, ast.Call) and call.func is read and not call.args:
            yield Place(call, scope)


def looked_up(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    if variable.stays:
        return
    scopes, name = deferral.scopes, variable.name
    suspects = [
        node
        for node, scope in _namespaces(deferral)
        if scope.name.partition(".")[0] != "__dir__"
        and not is_hook(scope.node)
        and not guard_of(scopes, node, "TYPE_CHECKING")
        and _may_reach(scopes, node, name)
        and not _collects_own_instances(deferral, Place(node, scope))
    ]
    suspects += [
        read for read, _ in _builtin_reads(scopes, "eval", "exec") if _may_run(scopes, read, name)
    ]
    for node in suspects:
        yield deferral.refusal(
            node,
            f"`{name}` may be looked up dynamically, through `{ast.unparse(node)}`",
            f"first make that lookup explicit with another edit, or {LEAVE_OUT}",
        )


def _namespaces(deferral: Deferral) -> Iterator[Place]:
    """The expressions that give the module's variables, or the module itself."""
    scopes = deferral.scopes
    for read, scope in _builtin_reads(scopes, "globals"):
        holder = scopes.parent[read]
        if getattr(holder, "func", None) is read:
            yield Place(holder, scope)
        elif isinstance(holder, ast.Assign):
            yield Place(read, scope)
    yield from _own_frames(deferral, "f_globals", "__globals__")
    for place in _bare_calls(scopes, "locals", "vars", "dir"):
        if place.scope is scopes.module:
            yield place
    yield from _self_imports(deferral)
    for scope in scopes.mentioning(r"__name__|__module__|getmodule"):
        for node in scope.nodes:
            match node:
                case (
                    ast.Subscript(slice=ast.Name(id="__name__") | ast.Attribute(attr="__module__"))
                    | ast.Call(
                        args=[ast.Name(id="__name__") | ast.Attribute(attr="__module__"), *_]
                    )
                    | ast.Call(func=ast.Name(id="getmodule") | ast.Attribute(attr="getmodule"))
                ) if deferral.source.module in deferral.evaluator.names(Place(node, scope)):
                    yield Place(node, scope)


def _own_frames(deferral: Deferral, *attributes: str) -> Iterator[Place]:
    """Where one of these attributes is taken from a frame or a function of the file."""
    for scope in deferral.scopes.mentioning("|".join(attributes)):
        for node in scope.nodes:
            if isinstance(node, ast.Attribute) and node.attr in attributes:
                owners = deferral.evaluator.at(Place(node.value, scope))
                if any(map(_is_of_this_file, owners)):
                    yield Place(node, scope)


def _self_imports(deferral: Deferral) -> Iterator[Place]:
    """Where the file, having imported itself, does more than take one of its own attributes."""
    scopes, module = deferral.scopes, deferral.source.module
    for one in (one for one in deferral.imports.values() if one.full_name == module):
        for node, scope in scopes.reads(one.bound):
            while getattr(scopes.parent[node], "attr", "__dict__") != "__dict__":
                node = scopes.parent[node]
            if module in deferral.evaluator.names(Place(node, scope)):
                yield Place(node, scope)


def _collects_own_instances(deferral: Deferral, namespace: Place) -> bool:
    """`[v for v in globals().values() if isinstance(v, C)]`, where the file itself defines `C`."""
    match list(islice(deferral.scopes.ancestors(namespace.node), 1, 4)):
        case [ast.Attribute(attr="values"), ast.Call(), ast.expr() as comprehension]:
            loops = getattr(comprehension, "generators", [None])
        case _:
            return False
    match loops[0]:
        case ast.comprehension(
            target=ast.Name(id=item),
            ifs=[ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name(id=tested), kind]), *_],
        ) if item == tested:
            kinds = deferral.evaluator.at(Place(kind, namespace.scope))
            return bool(kinds) and all(isinstance(one, Class) for one in kinds)
    return False


def _is_of_this_file(value: Value) -> bool:
    """Whether it is one of the file's functions, or the frame of one rather than its caller's."""
    if isinstance(value, Instance) and value.of in ("sys._getframe", "inspect.currentframe"):
        return all(ast.unparse(depth) == "0" for depth in getattr(value.call, "args", ()))
    return isinstance(value, Function)


def _may_reach(scopes: Scopes, namespace: ast.AST, name: str) -> bool:
    holder = scopes.parent[namespace]
    key: ast.AST | None = None
    match holder:
        case ast.Subscript(slice=key, ctx=context):
            stores = isinstance(context, ast.Store)
        case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]):
            stores = False
        case ast.Attribute(attr="get" | "pop" | "setdefault" | "update" as method):
            key = next(iter(getattr(scopes.parent[holder], "args", ())), None)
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
    if is_override(scopes, namespace) or not re.fullmatch(_keys(key), name):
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
    for scope in scopes.mentioning(word(name)):
        for node in scope.nodes:
            if isinstance(node, ast.keyword) and node.arg == name:
                return True
            is_data = isinstance(node, ast.Constant) and not isinstance(
                scopes.parent[node], ast.Expr
            )
            if is_data and name in re.split(r"[\s,]+", str(getattr(node, "value", ""))):
                return True
    return False


def _may_run(scopes: Scopes, read: ast.AST, name: str) -> bool:
    """Whether `eval` or `exec` may run code that names a variable of the module."""
    call = scopes.parent[read]
    if not isinstance(call, ast.Call) or call.func is not read or not call.args:
        return True
    code, *namespaces = [*call.args, *(one.value for one in call.keywords if one.arg == "globals")]
    if namespaces and not isinstance(namespaces[0], ast.Constant):
        return False
    return not isinstance(code, ast.Constant) or name in str(code.value)


def listed_as_local(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """`f(**locals())` would pass the imported name on."""
    scopes = deferral.scopes
    listings = [*_bare_calls(scopes, "locals", "vars", "dir"), *_own_frames(deferral, "f_locals")]
    for call, scope in listings:
        host = scope.function
        if not host or host not in variable.hosts or _ignores_extra_names(scopes, call):
            continue
        if position(call) >= position(anchor(scopes, host, variable.hosts[host])):
            yield deferral.refusal(
                call,
                f"`{ast.unparse(call)}` in `{host.name}` would now include `{variable.name}`",
                LEAVE_OUT,
            )


def _ignores_extra_names(scopes: Scopes, call: ast.AST) -> bool:
    holder = scopes.parent[call]
    match scopes.parent[holder] if isinstance(holder, ast.keyword) else holder:
        case ast.BinOp(op=ast.Mod()) | ast.Call(func=ast.Attribute(attr="format" | "format_map")):
            return True
        case ast.Compare(left=ast.Constant()) | ast.Subscript(slice=ast.Constant()):
            return True
        case ast.Call(func=ast.Name(id="__import__")):
            return True
    return False
