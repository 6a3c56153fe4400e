"""Reads that Python does not evaluate, and the code that may evaluate them after all."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from hatch_patches.analysis.calls import guard_of
from hatch_patches.analysis.scopes import Def, Place, Scope, Scopes, word
from hatch_patches.analysis.values import written_name
from hatch_patches.model.problems import Problem

if TYPE_CHECKING:
    from hatch_patches.ops.defer_import.deferral import Deferral, Variable

_IGNORES_ANNOTATIONS = re.compile(
    r"builtins\.(property|staticmethod|classmethod)"
    r"|functools\.(wraps|cache|lru_cache|cached_property|total_ordering|singledispatch\w*)"
    r"|(abc|atexit|contextlib|dataclasses|enum|typing|typing_extensions|warnings)\.\w+"
)
_EVALUATORS = re.compile(r"\b(get_type_hints|get_annotations|eval_str)\b")
_GENERIC = re.compile(r"[A-Z]+[a-z]\w*|list|dict|tuple|set|frozenset|type")


def _annotated(scopes: Scopes, node: ast.AST) -> ast.stmt | None:
    """The function or the assignment in one of whose annotations a node stands."""
    for part, holder in pairwise(scopes.ancestors(node)):
        if isinstance(part, ast.stmt):
            break
        if part is getattr(holder, "annotation", None) or part is getattr(holder, "returns", None):
            return scopes.statement(holder)
    return None


def _postpones(scopes: Scopes) -> bool:
    origins = [scopes.parent[node] for node in scopes.module.bindings.get("annotations", ())]
    return any(isinstance(one, ast.ImportFrom) and one.module == "__future__" for one in origins)


def is_unevaluated(scopes: Scopes, read: Place) -> bool:
    if guard_of(scopes, read.node, "TYPE_CHECKING"):
        return True
    statement = _annotated(scopes, read.node)
    is_local = isinstance(statement, ast.AnnAssign) and isinstance(read.scope.node, Def)
    return bool(statement) and (is_local or _postpones(scopes))


def quoted_reads(scopes: Scopes, dotted: str) -> Iterator[Place]:
    """The strings that name a global as a type: in annotations, and as in `Optional["T"]`."""
    pattern = word(dotted)
    for scope in scopes.mentioning(pattern):
        if scope.owner(dotted.partition(".")[0]) is scopes.module:
            for node in scope.nodes:
                is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
                if is_text and re.search(pattern, ast.unparse(node)) and _is_type(scopes, node):
                    yield Place(node, scope)


def _is_type(scopes: Scopes, node: ast.AST) -> bool:
    holder = scopes.parent[node]
    is_first = getattr(holder, "elts", [node])[0] is node
    while isinstance(holder, ast.Tuple | ast.List | ast.BinOp):
        holder = scopes.parent[holder]
    if isinstance(holder, ast.Subscript):
        generic = written_name(holder.value).rpartition(".")[2]
        if generic == "Literal" or (generic == "Annotated" and not is_first):
            return False
        return bool(_GENERIC.fullmatch(generic) or _annotated(scopes, node))
    return not isinstance(holder, ast.Call | ast.keyword) and bool(_annotated(scopes, node))


def evaluated(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    for read in variable.typed:
        if reason := _why_evaluated(deferral, read):
            yield deferral.refusal(
                read.node,
                f"{variable.label} is in an annotation that may be evaluated: {reason}",
                "first take it out of the annotation with another edit, or use `guard-import`",
            )


def _why_evaluated(deferral: Deferral, read: Place) -> str | None:
    scopes, scope = deferral.scopes, read.scope
    statement = _annotated(scopes, read.node)
    is_local = isinstance(scope.node, Def) and not isinstance(statement, Def)
    if is_local or guard_of(scopes, read.node, "TYPE_CHECKING"):
        return None
    if not statement:
        return "it is part of a type that is built at import"
    if match := _EVALUATORS.search(scopes.text):
        return f"the file uses `{match.group()}`"
    if not isinstance(statement, Def):
        return f"it is a field of class `{scope.name}`" if scope.outer else None
    if reason := _inspected(deferral, statement, scope):
        return reason
    if isinstance(scope.node, ast.ClassDef) and scope.outer:
        return _inspected(deferral, scope.node, scope.outer)
    return None


def _inspected(deferral: Deferral, definition: Def | ast.ClassDef, scope: Scope) -> str | None:
    """What is handed a function or a class when it is defined, and may look inside."""
    takers = list(definition.decorator_list)
    takers += [one.value for one in getattr(definition, "keywords", ()) if one.arg == "metaclass"]
    for read in () if scope.function else scope.reads.get(definition.name, ()):
        holder = deferral.scopes.parent[read]
        holder = deferral.scopes.parent[holder] if isinstance(holder, ast.keyword) else holder
        if isinstance(holder, ast.Call) and holder.func is not read:
            takers.append(holder.func)
    for taker in takers:
        if getattr(taker, "attr", None) in ("setter", "getter", "deleter"):
            continue
        callee = taker.func if isinstance(taker, ast.Call) else taker
        names = deferral.evaluator.names(Place(callee, scope))
        if not names or not all(map(_IGNORES_ANNOTATIONS.fullmatch, names)):
            return f"`{written_name(taker)}` is given `{definition.name}`"
    return None
