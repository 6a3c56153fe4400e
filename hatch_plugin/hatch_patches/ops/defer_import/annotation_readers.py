"""Doubts where a function whose annotations lose a name is handed to code that may read them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from hatch_patches.analysis.evaluation.changes import CONTAINER_CHANGES
from hatch_patches.analysis.evaluation.contexts import Class, Context, Function, Value
from hatch_patches.analysis.evaluation.handovers import Handover, handovers, users_of
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.library import Library, is_standard
from hatch_patches.analysis.names.annotations import annotated_statement, is_evaluated_on_demand
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes, written_name
from hatch_patches.analysis.names.variables import below
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable

# The ways in which the standard library gives annotations out; from 3.14, the others evaluate too.
_READS = r"get_type_hints|get_annotations|annotationlib|eval_str|__annotations__|\.annotation\b"
_READS += r"|ForwardRef|singledispatch\w*\.register"
_READS_ON_DEMAND = rf"{_READS}|signature\b|getfullargspec|create_autospec"
_HARMLESS_METHODS = {*CONTAINER_CHANGES, "get", "submit", "map", "setter", "getter", "deleter"}


class _Annotated(NamedTuple):
    """A function with a moving name in an annotation."""

    function: Scope
    variable: Variable
    readers: str
    """A regular expression for the code that would evaluate it."""


def annotation_readers(deferral: Deferral) -> Iterator[Problem]:
    """For each such function, the first place that may evaluate its annotations."""
    if not (annotated := _annotated(deferral)):
        return
    library, calls = deferral.installed, deferral.installed_calls
    evaluator = calls.evaluator

    def among(values: Iterable[Value]) -> list[_Annotated]:
        """Those that are still in question. A class stands for its constructor."""
        methods = [
            evaluator.attribute(v, "__init__") if isinstance(v, Class) else [v] for v in values
        ]
        scopes = [f.scope for functions in methods for f in functions if isinstance(f, Function)]
        return [annotated[scope] for scope in dict.fromkeys(scopes) if scope in annotated]

    names = {name for function in annotated for name in function.name.split(".")}
    for scope in chain(*users_of(library, deferral.scopes, names).values()):
        for handover in handovers(calls, scope):
            for found in among(handover.given):
                if _may_read(handover, found.readers, library, evaluator):
                    reader = f"`{written_name(handover.site.node) or 'this call'}`"
                    yield _doubt(handover.site, reader, annotated.pop(found.function))
        for node in scope.nodes:
            if isinstance(node, ast.Attribute) and node.attr == "__annotations__":
                for found in among(evaluator.objects(node.value, evaluator.context(scope))):
                    yield _doubt(Scoped(node, scope), "this", annotated.pop(found.function))


def _annotated(deferral: Deferral) -> dict[Scope, _Annotated]:
    scopes, found = deferral.scopes, {}
    for variable in deferral.variables:
        for read in variable.typed:
            function = annotated_statement(scopes, read.node)
            if isinstance(function, Def) and not type_checking_guard(scopes, function):
                is_code = not isinstance(read.node, ast.Constant)
                on_demand = is_evaluated_on_demand(scopes, read, deferral.package.python)
                readers = _READS_ON_DEMAND if is_code and on_demand else _READS
                scope = read.scope.child(function)
                found[scope] = _Annotated(scope, variable, readers)
    return found


def _may_read(handover: Handover, readers: str, library: Library, evaluator: Evaluator) -> bool:
    """Code that cannot be seen may read annotations. Little of Python's own does."""
    if handover.entered:
        return any(
            _is_kept(handover, inside, evaluator)
            and _may_look_inside(inside.scope.file, readers, library)
            for inside in handover.entered
        )
    if not handover.names:
        callee = handover.callee
        return not isinstance(callee, ast.Attribute) or callee.attr not in _HARMLESS_METHODS
    if "inspect.signature" in handover.names and re.search(_READS, handover.site.scope.file.text):
        return True
    return any(not is_standard(name) or re.search(readers, name) for name in handover.names)


def _may_look_inside(keeper: Scopes, readers: str, library: Library) -> bool:
    """A framework keeps a function in one file, and may look into it in another."""
    if not library.is_own(keeper.source.module) or re.search(readers, keeper.text):
        return True
    return library.mentions("get_type_hints(")


def _is_kept(handover: Handover, inside: Context, evaluator: Evaluator) -> bool:
    """Whether a callee does more with what it is given than call it."""
    parent = inside.scope.file.parent
    for name, values in inside.arguments.items():
        if any(value in handover.given for value in evaluator.contents(values)):
            reads = [read for scope in below(inside.scope) for read in scope.reads.get(name, ())]
            is_called = [getattr(parent[read], "func", None) is read for read in reads]
            if name not in inside.scope.bindings or not all(is_called):
                return True
    return False


def _doubt(site: Scoped, reader: str, annotated: _Annotated) -> Problem:
    function, variable, _ = annotated
    return doubt(
        "annotation-may-be-read",
        f"{function.dotted}:{variable.name}",
        site.scope.file.source.path,
        site.node.lineno,
        f"{reader} may evaluate the annotations of `{function.name}`, "
        f"in which {variable.label} would no longer be found",
        f"first take {variable.label} out of the annotation with another edit, or {LEAVE_OUT}",
    )
