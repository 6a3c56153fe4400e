"""Warns where a function whose annotations lose a name is handed to code that may read them."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.frames import Class, Function
from hatch_patches.analysis.evaluation.handovers import Handover, Handovers, handovers
from hatch_patches.analysis.evaluation.objects import Code, Context, Data, Object, Objects
from hatch_patches.analysis.evaluation.values import written_name
from hatch_patches.analysis.names.annotations import annotated_statement, is_evaluated_on_demand
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Def, Scope
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable

_READERS = re.compile(
    r".*\b(get_type_hints|get_annotations|singledispatch\w*\.register)|annotationlib\..*"
)
_READERS_ON_DEMAND = re.compile(r"inspect\.(signature|getfullargspec)|.*\.create_autospec")
_MAX_DEPTH = 4
_CONTAINER_METHODS = ("append", "add", "extend", "get", "setdefault", "pop", "submit", "map")
_HANDED = Data(None, "the function")
"""Stands for the function while a callee is followed."""


class _Annotated(NamedTuple):
    """A function with a moving name in an annotation."""

    function: Scope
    variable: Variable
    on_demand: bool
    """Whether merely asking for the annotations evaluates them, as from Python 3.14."""


def annotation_readers(
    deferral: Deferral, search: Handovers, objects: Objects
) -> Iterator[Problem]:
    """For each such function, the first call that may evaluate its annotations."""
    annotated, module = _annotated(deferral), deferral.source.module
    names = {scope.name.partition(".")[0] for scope in annotated}
    for file in search.files(names) if names else ():
        pattern = "|".join(map(re.escape, search.spellings(file, names)))
        for handover in handovers(file, pattern):
            for function in _signatures(search, file, handover.argument, handover.scope):
                found = annotated.get(function)
                if found and _Reader(objects, found.on_demand).may_read(file, handover):
                    callee = f"`{written_name(handover.call) or 'this call'}`"
                    yield _doubt(file, module, handover.argument, callee, annotated.pop(function))
        for node, scope in _attribute_reads(file):
            for function in _signatures(search, file, node.value, scope):
                if function in annotated:
                    yield _doubt(file, module, node, "this", annotated.pop(function))


def _annotated(deferral: Deferral) -> dict[Scope, _Annotated]:
    scopes, found = deferral.scopes, {}
    for variable in deferral.variables:
        for read in variable.typed:
            function = annotated_statement(scopes, read.node)
            if isinstance(function, Def) and not type_checking_guard(scopes, function):
                on_demand = is_evaluated_on_demand(scopes, read, deferral.package.python)
                is_quoted = isinstance(read.node, ast.Constant)
                scope = read.scope.child(function)
                found[scope] = _Annotated(scope, variable, on_demand and not is_quoted)
    return found


def _attribute_reads(file: Calls) -> Iterator[tuple[ast.Attribute, Scope]]:
    for scope in file.scopes.mentioning("__annotations__"):
        for node in scope.nodes:
            if isinstance(node, ast.Attribute) and node.attr == "__annotations__":
                yield node, scope


def _signatures(search: Handovers, file: Calls, node: ast.expr, scope: Scope) -> Iterator[Scope]:
    """The home file's functions whose annotations may describe a call of an expression."""
    evaluator = search.home.evaluator
    for value in search.values(file, node, file.evaluator.frame(scope)):
        functions = evaluator.attribute(value, "__init__") if isinstance(value, Class) else [value]
        yield from (function.scope for function in functions if isinstance(function, Function))


class _Reader:
    """Follows a function into the callees that have source. Any other may read annotations."""

    def __init__(self, objects: Objects, on_demand: bool) -> None:
        self._objects, self._on_demand = objects, on_demand

    def may_read(self, file: Calls, handover: Handover) -> bool:
        context = self._objects.context_of(file.scopes, handover.scope)
        return self._call_reads(handover.call, handover.argument, context, 0)

    def _call_reads(self, call: ast.Call, argument: ast.AST, context: Context, depth: int) -> bool:
        objects = self._objects
        callee = objects.at(call.func, context)
        if isinstance(call.func, ast.Call) and not callee:  # As in `app.get("/")(function)`.
            callee = objects.at(call.func.func, context)
            if not isinstance(callee, str):
                return True
        if isinstance(callee, Code) and callee.is_class:
            callee = objects.attribute(Data(None, "", callee), "__init__")
        if not isinstance(callee, Code):
            looks_inside = callee == "inspect.signature" and ".annotation" in context.file.text
            return looks_inside or self._is_suspect(callee, call)
        if depth >= _MAX_DEPTH:
            return True
        positional: list[Object | None] = [
            _HANDED if given is argument else None for given in call.args
        ]
        named = {word.arg: _HANDED for word in call.keywords if word.arg and word.value is argument}
        inside = objects.enter(callee, positional, **named)
        parameters = [name for name, value in inside.arguments.items() if value is _HANDED]
        if not parameters or parameters[0] not in inside.scope.bindings:
            return True  # It goes into `*args` or `**kwargs`.
        return self._body_reads(parameters[0], inside, depth + 1)

    def _body_reads(self, name: str, context: Context, depth: int) -> bool:
        file = context.file
        for read in context.scope.reads.get(name, ()):
            holder = file.parent[read]
            holder = file.parent[holder] if isinstance(holder, ast.keyword) else holder
            if isinstance(holder, ast.Call) and holder.func is read:
                continue
            if not self._objects.library.is_own(context.module):
                return True  # A framework keeps the function here, and looks into it elsewhere.
            if isinstance(holder, ast.Call) and self._call_reads(holder, read, context, depth):
                return True
            # What is kept, or looked into, may be read by any code of that file.
            if self._mentions_reader(file.text):
                return True
        closures = (context.scope.child(node) for node in context.scope.inner)
        return any(
            self._body_reads(name, self._objects.inside(scope, context), depth)
            for scope in closures
            if name not in scope.bindings
        )

    def _mentions_reader(self, text: str) -> bool:
        words = (
            "get_type_hints|get_annotations|eval_str|__annotations__|ForwardRef|\\.annotation\\b"
        )
        return bool(re.search(words + (r"|signature\(" if self._on_demand else ""), text))

    def _is_suspect(self, callee: Object | None, call: ast.Call) -> bool:
        """Whether something without source may read annotations. Little of Python's own does."""
        if not isinstance(callee, str):
            return written_name(call).rpartition(".")[2] not in _CONTAINER_METHODS or (
                isinstance(call.func, ast.Call)
            )
        if callee.partition(".")[0] not in sys.stdlib_module_names:
            return True
        if callee == "inspect.signature" and any(word.arg == "eval_str" for word in call.keywords):
            return True
        is_on_demand = self._on_demand and _READERS_ON_DEMAND.fullmatch(callee)
        return bool(is_on_demand or _READERS.fullmatch(callee))


def _doubt(file: Calls, module: str, node: ast.expr, reader: str, annotated: _Annotated) -> Problem:
    function, variable, _ = annotated
    return doubt(
        "annotation-may-be-read",
        f"{module}.{function.name}:{variable.name}",
        file.scopes.source.path,
        node.lineno,
        f"{reader} may evaluate the annotations of `{function.name}`, "
        f"in which {variable.label} would no longer be found",
        f"first take {variable.label} out of the annotation with another edit, or {LEAVE_OUT}",
    )
