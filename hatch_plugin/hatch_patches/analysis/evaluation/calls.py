"""The call graph: which functions visibly run at import, or when another one does."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from hatch_patches.analysis.evaluation.contexts import (
    Class,
    Context,
    Function,
    Instance,
    Opaque,
    Passed,
    Value,
)
from hatch_patches.analysis.evaluation.special_methods import special_calls
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Comprehension, Def, Scope, Scopes, written_name

_RUNS_NO_CODE = ast.Name | ast.Constant | ast.expr_context
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__", "__attrs_post_init__")
_CALL_THEIR_ARGUMENTS = frozenset(
    [f"builtins.{name}" for name in ("map", "filter", "sorted", "min", "max")]
    + ["functools.reduce", "itertools.starmap", "re.sub", "re.subn"]
)


class Edge(NamedTuple):
    """A node, and a context that runs when it is evaluated."""

    node: ast.AST
    callee: Context


class Calls:
    """It is worked out as it is asked for, within the modules that the evaluator can read."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._edges: dict[Context, list[Edge]] = {}
        self._functions = cache(_functions)

    def at_import(self, file: Scopes) -> list[Edge]:
        """What a module's own statements run directly when it is imported."""
        edges = self.edges(self.evaluator.context(file.module))
        return [edge for edge in edges if not never_at_import(file, edge.node)]

    def reached(self, starts: Iterable[Edge], depth: int = sys.maxsize) -> dict[Context, ast.AST]:
        """Every context that these lead to, each with the node of the first start that does."""
        found: dict[Context, ast.AST] = {}
        for node, start in starts:
            pending = [(start, 1)]
            for context, distance in pending:
                if context not in found:
                    found[context] = node
                    edges = self.edges(context) if distance < depth else ()
                    pending += [(edge.callee, distance + 1) for edge in edges]
        return found

    def run_by_calling(self, values: Iterable[Value]) -> list[Context]:
        """Every context that runs if these are called, with arguments that are not known."""
        starts = (context for value in values for context in self.call(value, Passed()))
        return list(self.reached(Edge(start.scope.node, start) for start in starts))

    def edges(self, context: Context) -> list[Edge]:
        """The calls that a context's own code makes, implicit ones too."""
        if context not in self._edges:
            self._edges[context] = [
                Edge(node, callee)
                for node in context.scope.nodes
                if not isinstance(node, _RUNS_NO_CODE)
                for callee in self.run_by(node, context)
            ]
        return self._edges[context]

    def run_by(self, node: ast.AST, context: Context) -> Iterator[Context]:
        """The contexts that evaluating one node runs directly."""
        evaluator, functions = self.evaluator, self._functions(context.scope.file)
        for owner, name in special_calls(node):
            if name in functions and (name != "__getattr__" or self._is_missed(node, context)):
                yield from self._methods(owner, context, name)
        if isinstance(node, ast.Call):
            for callee in evaluator.objects(node.func, context):
                if isinstance(callee, Function | Class | Instance):
                    yield from self.call(callee, evaluator.passed(node, context), node, context)
                elif callee in _CALL_THEIR_ARGUMENTS:
                    given = evaluator.passed(node, context)
                    for values in [*given.positional[:2], given.named.get("key", ())]:
                        yield from self._enter(evaluator.resolved(values), Passed())
        elif isinstance(node, ast.Attribute) and functions.get(node.attr):
            yield from self._methods(node.value, context, node.attr)
        elif isinstance(node, Comprehension):
            yield evaluator.context(context.scope.child(node), context)
        elif isinstance(node, ast.ClassDef) or (isinstance(node, Def) and node.decorator_list):
            defined = evaluator.definition(node, context)
            if isinstance(defined, Class):
                yield from self._class_creation(defined)
            for decorator in node.decorator_list:
                for callee in evaluator.objects(decorator, context):
                    yield from self.call(callee, Passed([(defined,)]))

    def call(
        self,
        callee: Value,
        given: Passed,
        node: ast.expr | None = None,
        context: Context | None = None,
    ) -> Iterator[Context]:
        """The contexts that calling a value runs directly. `node` is the call, in its `context`."""
        evaluator = self.evaluator
        if isinstance(callee, Class):
            made, mro = Instance(callee, node, context or callee.outer), evaluator.mro(callee)
            for name in _CONSTRUCTORS:
                yield from self._enter(evaluator.member(mro, name, made), given)
            for base in (base for base in mro if isinstance(base, Class)):
                yield from self._enter(self._factories(base), Passed())
        elif isinstance(callee, Instance):
            methods = evaluator.member(evaluator.mro(callee.of), "__call__", callee)
            yield from self._enter(methods, given)
        else:
            yield from self._enter([callee], given)

    def _factories(self, owner: Class) -> Iterator[Value]:
        """The functions that make the defaults of a class's fields."""
        for node in owner.scope.nodes:
            if isinstance(node, ast.keyword) and node.arg in ("default_factory", "factory"):
                body = self.evaluator.context(owner.scope, owner.outer)
                yield from self.evaluator.objects(node.value, body)

    def _enter(self, values: Iterable[Value], given: Passed) -> list[Context]:
        return [
            self.evaluator.enter(value, given) for value in values if isinstance(value, Function)
        ]

    def _is_missed(self, attribute: ast.AST, context: Context) -> bool:
        return all(isinstance(value, Opaque) for value in self.evaluator.values(attribute, context))

    def _methods(self, owner: ast.expr, context: Context, name: str) -> Iterator[Context]:
        """The contexts of the method `name` of whatever `owner` may be."""
        evaluator = self.evaluator
        for value in evaluator.values(owner, context):
            if isinstance(value, Instance):
                methods = evaluator.member(evaluator.mro(value.of), name, value)
                yield from self._enter(methods, Passed())
            elif isinstance(value, Class) and name == "__class_getitem__":
                yield from self._enter(evaluator.attribute(value, name), Passed())

    def _class_creation(self, made: Class) -> Iterator[Context]:
        """What a `class` statement runs: its body, hooks of its bases, its metaclass."""
        evaluator = self.evaluator
        yield (body := evaluator.context(made.scope, made.outer))
        mro = evaluator.mro(made)
        yield from self._enter(evaluator.member(mro[1:], "__init_subclass__", made), Passed())
        if any(isinstance(base, str) and base.startswith("enum.") for base in mro):
            yield from self.call(made, Passed())
        for node in made.scope.nodes:
            if isinstance(node, ast.Assign):
                yield from self._methods(node.value, body, "__set_name__")
        for base in (base for base in mro if isinstance(base, Class)):
            if written := metaclass_of(base.scope.node):
                for metaclass in evaluator.objects(written, base.outer):
                    yield from self.call(metaclass, Passed())


def run_at_import(file: Scopes, calls: Calls | None = None) -> dict[Scope, ast.AST]:
    """A file's scopes that visibly run at import, each with the module's node that starts it."""
    calls = calls or Calls(Evaluator())
    reached = reversed(calls.reached(calls.at_import(file)).items())
    return {context.scope: node for context, node in reached}


def _functions(file: Scopes) -> dict[str, bool]:
    """The names of a file's functions, each with whether one of that name is a property."""
    found: dict[str, bool] = {}
    for node in file.source.block_of:
        if isinstance(node, Def):
            names = map(written_name, node.decorator_list)
            found[node.name] = found.get(node.name) or any(n.endswith("property") for n in names)
    return found


def metaclass_of(node: ast.AST) -> ast.expr | None:
    """The `M` of `class C(metaclass=M)`."""
    keywords = node.keywords if isinstance(node, ast.ClassDef) else []
    return next((keyword.value for keyword in keywords if keyword.arg == "metaclass"), None)
