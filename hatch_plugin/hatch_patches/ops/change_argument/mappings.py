"""Whether a mapping that a call unpacks with `**` holds a keyword: yes, no, or None for perhaps."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, position


def holds(mapping: ast.expr, key: str, scope: Scope) -> bool | None:
    match mapping:
        case ast.Dict(keys):
            return _any(_is(item, key) for item in keys)
        case ast.Call(ast.Name("dict"), args, keywords):
            return _given(args, keywords, key, scope)
        case ast.Name():
            return _variable_holds(mapping, key, scope)
    return None


def _variable_holds(read: ast.Name, key: str, scope: Scope) -> bool | None:
    """By all that binds or fills the variable, since the key was last sure to be taken out."""
    file, owner = scope.file, scope.owner(read.id)
    uses = [use for use in file.reads(read.id) if use.scope.owner(read.id) is owner]
    bindings = file.bindings(read.id, owner)
    answers: list[bool | None] = [] if bindings else [None]
    for place in sorted([*bindings, *uses], key=lambda place: position(place.node)):
        is_before = place.scope is scope and position(place.node) < position(read)
        if _takes_out(place, key):
            is_sure = is_before and file.precedes(file.statement(place.node), read)
            answers = [] if is_sure else [None if answer else answer for answer in answers]
        elif place.node is not read and (answer := _puts_in(place, key)) is not False:
            answers.append(answer if is_before else None)
    return _any(answers)


def _takes_out(place: Scoped, key: str) -> bool:
    parent = place.scope.file.parent
    match holder := parent[place.node]:
        case ast.Subscript(_, item, ast.Del()):
            return bool(_is(item, key))
        case ast.Attribute(_, "pop") if isinstance(call := parent[holder], ast.Call):
            return any(_is(item, key) for item in call.args[:1])
    return False


def _puts_in(place: Scoped, key: str) -> bool | None:
    node, scope = place
    holder = scope.file.parent[node]
    if isinstance(node, ast.arg):
        assert isinstance(scope.node, Def | ast.Lambda)
        args = scope.node.args
        is_taken = key in (parameter.arg for parameter in (*args.args, *args.kwonlyargs))
        return False if node is args.kwarg and is_taken else None
    if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load):
        value = holder.value if isinstance(holder, ast.Assign | ast.AnnAssign) else None
        return holds(value, key, scope) if value and not isinstance(value, ast.Name) else None
    match holder, scope.file.parent.get(holder):
        case ast.Subscript(_, item, ast.Store()), _:
            return _is(item, key)
        case ast.Attribute(_, "setdefault"), ast.Call(_, [item, *_]):
            return _is(item, key)
        case ast.Attribute(_, "update"), ast.Call(_, mappings, keywords):
            return _given(mappings, keywords, key, scope)
    return False


def _given(
    args: list[ast.expr], keywords: list[ast.keyword], key: str, scope: Scope
) -> bool | None:
    """For the arguments of `dict` or `update`."""
    mappings = (None if isinstance(arg, ast.Name) else holds(arg, key, scope) for arg in args)
    return _any([*mappings, *(word.arg == key if word.arg else None for word in keywords)])


def _is(item: ast.expr | None, key: str) -> bool | None:
    return item.value == key if isinstance(item, ast.Constant) else None


def _any(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return True in found or (None if None in found else False)
