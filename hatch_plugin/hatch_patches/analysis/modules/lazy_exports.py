"""The names that a lazy module offers: one that lists them in strings, and loads each on use."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.names.binders import bound_by
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Source, is_string

_WRITERS = ("globals", "locals", "vars", "exec", "setattr")
_PLAIN_CALLS = ("set", "frozenset", "tuple", "list", "dict", "sorted", "items", "keys", "values")


def lazy_exports(scopes: Scopes, stub: Source | None = None) -> frozenset[str] | None:
    """All that the module may hand out on demand, and some more. None if there is no telling.

    It knows a `__getattr__` that looks in tables, `lazy_loader` with its `stub`, and the
    `_LazyModule` of transformers and its kin. May raise Refusal.
    """
    source = scopes.source
    for node in scopes.module.nodes:
        match node:
            # It gives the module its `__getattr__`, or takes its place in `sys.modules`.
            case ast.Assign([target], ast.Call(function, arguments, keywords)) if isinstance(
                target, ast.Subscript
            ) or "__getattr__" in bound_by([target]):
                tables = [*arguments, *(keyword.value for keyword in keywords)]
                if last_name(function) == "attach_stub":
                    return frozenset(i.bound for i in all_imports(stub)) if stub else None
                if last_name(function).lstrip("_") in ("attach", "LazyModule"):
                    is_written = all(_is_written_out(scopes, table) for table in tables)
                    return _quoted_names(source) if is_written else None
    functions = scopes.module.bindings.get("__getattr__", [])
    match functions:
        case [ast.FunctionDef(args=ast.arguments(args=[parameter]), body=body, decorator_list=[])]:
            is_open = any(name in scopes.module.reads for name in _WRITERS)
            if not is_open and _serves_only_listed(scopes, body, parameter.arg):
                return _quoted_names(source)
    return None


def _quoted_names(source: Source) -> frozenset[str]:
    """The last part of each dotted name that is a string of the file."""
    return frozenset(re.findall(r"""["'.:](\w+)["']""", source.text))


def _serves_only_listed(scopes: Scopes, body: list[ast.stmt], name: str) -> bool:
    """Whether a block returns only after finding `name` among strings that the file spells out."""
    for statement in body:
        match statement:
            case ast.If(ast.Compare(ast.Name(left), [test], [table]), inner, orelse) if (
                left == name
            ):
                if not _is_written_out(scopes, table):
                    return False
                if isinstance(test, ast.NotIn | ast.NotEq) and isinstance(inner[-1], ast.Raise):
                    return not any(_returns(inner))
                is_lookup = isinstance(test, ast.In | ast.Eq)
                if not is_lookup or (orelse and not _serves_only_listed(scopes, orelse, name)):
                    return False
                if orelse:
                    return True
            case ast.Raise():
                return True
            case _ if any(_returns([statement])):
                return False
    return False


def _returns(body: list[ast.stmt]) -> Iterator[bool]:
    return (isinstance(node, ast.Return) for statement in body for node in ast.walk(statement))


def _is_written_out(scopes: Scopes, table: ast.expr, seen: tuple[str, ...] = ()) -> bool:
    """Whether the strings that an expression holds all stand in the file."""
    bound = {n.id for n in ast.walk(table) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    for node in ast.walk(table):
        match node:
            case ast.Call(function) if last_name(function) not in (*_PLAIN_CALLS, "globals"):
                return False
            case ast.JoinedStr() | ast.BinOp(left=ast.Constant()) | ast.BinOp(right=ast.Constant()):
                return False
            case ast.Name(name) if name not in (*bound, *seen, *_PLAIN_CALLS, "globals"):
                values = list(_values_of(scopes, name))
                if not values and (name == "__all__" or not name.startswith("__")):
                    return False
                if not all(v and _is_written_out(scopes, v, (*seen, name)) for v in values):
                    return False
    return True


def _values_of(scopes: Scopes, name: str) -> Iterator[ast.expr | None]:
    """What is assigned to a variable of the module or put into it; None for anything unknown."""
    for node, _ in scopes.bindings(name, scopes.module):
        statement = scopes.parent.get(node)
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            yield statement.value
        else:
            yield None
    for node, scope in scopes.global_reads(name):
        match statement := scopes.statement(node):
            case ast.Assign([ast.Subscript(holder, key)], value) if holder is node:
                yield from (key, value)
            case ast.Expr(ast.Call(ast.Attribute(holder), arguments)) if node in ast.walk(holder):
                yield from arguments
            case ast.Expr() if scope is scopes.module and not is_string(statement):
                yield None
