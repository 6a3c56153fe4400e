"""The values that an expression may have, and the contexts in which it is evaluated."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hatch_patches.analysis.names.scopes import Def, Scope
from hatch_patches.syntax.search import has_decorator
from hatch_patches.syntax.source import Definition

_MAX_CONTEXTS_PER_SCOPE = 16  # So that the analysis ends, whatever calls itself.


class Context:
    """A scope as one call runs it, with the context that it was defined in."""

    def __init__(
        self, scope: Scope, outer: Context | None, arguments: Mapping[str, Values]
    ) -> None:
        self.scope, self.outer, self.arguments = scope, outer, arguments


class Global(NamedTuple):
    """What a module keeps once it is imported: a variable of its own, or of one of its classes."""

    module: str
    dotted: str


class Function(NamedTuple):
    scope: Scope
    outer: Context
    receiver: Value | None = None


class Class(NamedTuple):
    scope: Scope
    outer: Context


class Instance(NamedTuple):
    """Any other object."""

    of: Class | str
    """Its class, or the dotted name of what has made it; empty if that is not known."""
    made_by: ast.expr | None
    context: Context
    kept_in: Global | None = None


class Opaque(NamedTuple):
    """An attribute whose definition cannot be seen."""

    owner: Value
    name: str


Value = str | ast.Constant | Function | Class | Instance | Opaque
"""A `str` is the dotted name of something imported; a `Constant` is a string literal."""
Values = tuple[Value, ...]


class Passed(NamedTuple):
    """The values of a call's arguments."""

    positional: Sequence[Values] = ()
    named: Mapping[str, Values] = {}

    def all(self) -> list[Value]:
        return [value for values in (*self.positional, *self.named.values()) for value in values]


def class_or_self(value: Value) -> Value:
    """The class of an instance; any other value as it is."""
    return value.of if isinstance(value, Instance) else value


def origin_of(value: Value) -> str:
    """The imported name that a value stems from, such as `a.B.m` for `a.B().m`; else empty."""
    if isinstance(value, Opaque):
        return (owner := origin_of(value.owner)) and f"{owner}.{value.name}"
    return origin if isinstance(origin := class_or_self(value), str) else ""


def global_of(value: Value) -> Global | None:
    """Where a value is kept. None for one that only a call has."""
    match value:
        case str():
            return Global(value, value)
        case Function() | Class() if not value.outer.scope.function:
            return Global(value.scope.file.source.module, value.scope.dotted)
        case Instance():
            return value.kept_in
        case Opaque():
            return global_of(value.owner)
    return None


def texts(values: Iterable[Value]) -> list[str]:
    """The string literals among the values."""
    return [str(value.value) for value in values if isinstance(value, ast.Constant)]


def kept_in(variable: Global | None, values: Iterable[Value]) -> list[Value]:
    """The values, where the objects that nothing keeps yet are kept by this variable."""
    return [
        value._replace(kept_in=value.kept_in or variable) if isinstance(value, Instance) else value
        for value in values
    ]


def is_decorated_as(function: Scope, decorator: str) -> bool:
    return isinstance(function.node, Def) and has_decorator(function.node, decorator)


def as_method(value: Value, receiver: Value) -> Value:
    """A class's member as `receiver` gives it: a function is bound to its `self` or `cls`."""
    if not isinstance(value, Function) or is_decorated_as(value.scope, "staticmethod"):
        return value
    is_hook = value.scope.name.endswith(".__init_subclass__")
    if is_hook or is_decorated_as(value.scope, "classmethod"):
        return value._replace(receiver=class_or_self(receiver))
    return value._replace(receiver=receiver) if isinstance(receiver, Instance) else value


class Contexts:
    """Gives the calls of a scope that have the same arguments the same context."""

    def __init__(self) -> None:
        self._contexts: dict[object, Context] = {}
        self._counts: Counter[Scope] = Counter()

    def context(self, scope: Scope, outer: Context | None = None, /, **given: Values) -> Context:
        """A context for a scope. Without `outer`, nothing is known of how it came to run."""
        unknown = self.context(scope.outer) if scope.outer else None
        key = (scope, outer or unknown, *given.items())
        if key not in self._contexts:
            if outer and self._counts[scope] >= _MAX_CONTEXTS_PER_SCOPE:
                return self.context(scope)
            self._counts[scope] += 1
            self._contexts[key] = Context(scope, outer or unknown, given)
        return self._contexts[key]

    def enter(self, function: Function, given: Passed) -> Context:
        """The context of a call."""
        receiver = [(function.receiver,)] if function.receiver else []
        passed: list[Values] = [*receiver, *given.positional]
        names, node = function.scope.positional, function.scope.node
        values = dict(zip(names, passed, strict=False))
        if isinstance(node, Def | ast.Lambda) and (rest := node.args.vararg):
            values[rest.arg] = tuple(Passed(passed[len(names) :]).all())
        known = {name: value for name, value in {**values, **given.named}.items() if value}
        return self.context(function.scope, function.outer, **known)

    def definition(self, node: Definition, context: Context) -> Function | Class:
        kind = Class if isinstance(node, ast.ClassDef) else Function
        return kind(context.scope.child(node), context)
