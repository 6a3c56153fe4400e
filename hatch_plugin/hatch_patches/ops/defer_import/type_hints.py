"""Refuses where code may evaluate an annotation that Python itself leaves alone."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from hatch_patches.analysis.evaluation.calls import metaclass_of
from hatch_patches.analysis.names.annotations import annotated_statement, is_evaluated_on_demand
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, written_name
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import Deferral, Variable

_IGNORES_ANNOTATIONS = re.compile(
    r"builtins\.(property|staticmethod|classmethod)"
    r"|functools\.(wraps|cache|lru_cache|cached_property|total_ordering|singledispatch\w*)"
    r"|(abc|atexit|contextlib|dataclasses|enum|typing|typing_extensions|warnings)\.\w+"
)
_EVALUATORS = re.compile(r"\b(get_type_hints|get_annotations|eval_str)\b")
_EVALUATORS_ON_DEMAND = re.compile(r"\b(__annotations__|__annotate__|annotationlib)\b")


def evaluated(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    for read in variable.typed:
        if reason := _why_evaluated(deferral, read):
            yield deferral.refusal(
                read.node,
                f"{variable.label} is in an annotation that may be evaluated: {reason}",
                "first take it out of the annotation with another edit, or use `guard-import`",
                code="evaluated-annotation",
            )


def _why_evaluated(deferral: Deferral, read: Scoped) -> str | None:
    scopes, scope = deferral.scopes, read.scope
    statement = annotated_statement(scopes, read.node)
    is_local = isinstance(scope.node, Def) and not isinstance(statement, Def)
    if is_local or type_checking_guard(scopes, read.node):
        return None
    if not statement:
        return "it is part of a type that is built at import"
    if match := _EVALUATORS.search(scopes.text):
        return f"the file uses `{match.group()}`"
    is_code = isinstance(read.node, ast.Name)
    is_on_demand = is_code and is_evaluated_on_demand(scopes, read, deferral.package.python)
    if is_on_demand and (match := _EVALUATORS_ON_DEMAND.search(scopes.text)):
        return f"the file uses `{match.group()}`"
    if not isinstance(statement, Def):
        return f"it is a field of class `{scope.name}`" if scope.outer else None
    if reason := _why_inspected(deferral, statement, scope):
        return reason
    if isinstance(scope.node, ast.ClassDef) and scope.outer:
        return _why_inspected(deferral, scope.node, scope.outer)
    return None


def _why_inspected(deferral: Deferral, definition: Def | ast.ClassDef, scope: Scope) -> str | None:
    """Names a decorator, metaclass or function that gets a definition and may look inside it."""
    receivers = list(definition.decorator_list)
    if metaclass := metaclass_of(definition):
        receivers.append(metaclass)
    for read in () if scope.function else scope.reads.get(definition.name, ()):
        holder = deferral.scopes.parent[read]
        holder = deferral.scopes.parent[holder] if isinstance(holder, ast.keyword) else holder
        if isinstance(holder, ast.Call) and holder.func is not read:
            receivers.append(holder.func)
    for receiver in receivers:
        if isinstance(receiver, ast.Attribute) and receiver.attr in ("setter", "getter", "deleter"):
            continue
        callee = receiver.func if isinstance(receiver, ast.Call) else receiver
        names = deferral.evaluator.names(Scoped(callee, scope))
        if not names or not all(map(_IGNORES_ANNOTATIONS.fullmatch, names)):
            return f"`{written_name(receiver)}` is given `{definition.name}`"
    return None
