"""What an expression may stand for, as far as its own file shows.

This follows imports, variables, arguments, return values and attributes of `self`. A list or
dict stands for all that it holds. What cannot be seen gives no value.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from hatch_patches.analysis.evaluation.frames import (
    Arguments,
    Class,
    Frame,
    Function,
    Instance,
    Value,
    Values,
    class_or_self,
    classes,
)
from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.names.scopes import Comprehension, Def, Scope, Scoped, Scopes, position
from hatch_patches.syntax.source import Definition

# These bounds make the analysis end, and quickly, on any input.
_MAX_FRAMES_PER_SCOPE = 16
_MAX_DEPTH = 40
_ADDING = ("append", "add", "extend")
_MAX_VALUES = 64

_IMPORTERS = ("importlib.import_module", "sys.modules.get", "builtins.__import__")
_WRAPPERS = re.compile(
    r"functools\..*"
    r"|builtins\.(staticmethod|classmethod|list|tuple|enumerate|reversed|sorted|iter|next)"
)
_GIVES_ITEMS = ("get", "items", "pop", "values")


def written_name(node: ast.AST) -> str:
    """`a.b` for the expressions `a.b` and `a.b(...)`; else as much of its end as is a name."""
    parts = []
    while isinstance(node, ast.Call):
        node = node.func
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        parts.append(node.id)
    return ".".join(reversed(parts))


def decorated_as(scope: Scope, *names: str) -> bool:
    """Whether a definition has a decorator whose last name is one of these."""
    decorators = scope.node.decorator_list if isinstance(scope.node, Definition) else []
    return any(written_name(decorator).rpartition(".")[2] in names for decorator in decorators)


class Evaluator:
    """Evaluates the expressions of one file, and remembers the answers."""

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.top = Frame(scopes.module, None, {})
        self._frames: dict[object, Frame] = {}
        self._counts: Counter[Scope] = Counter()
        self._known: dict[tuple[ast.AST, Frame], Values] = {}
        self._changing: dict[tuple[Scope, str], list[ast.Name]] = {}
        self._depth = 0

    def frame(self, scope: Scope, outer: Frame | None = None, /, **arguments: Values) -> Frame:
        """A frame for a scope. Without `outer`, nothing is known of how it came to run."""
        if not scope.outer:
            return self.top
        key = (scope, outer, *arguments.items())
        if key not in self._frames:
            if outer and self._counts[scope] >= _MAX_FRAMES_PER_SCOPE:
                return self.frame(scope)
            self._counts[scope] += 1
            self._frames[key] = Frame(scope, outer or self.frame(scope.outer), arguments)
        return self._frames[key]

    def at(self, place: Scoped) -> Values:
        """The values of an expression, where the callers of its function are not known."""
        return self.values(place.node, self.frame(place.scope))

    def names(self, place: Scoped) -> list[str]:
        """The dotted names of the imported things that an expression may be."""
        return [value for value in self.at(place) if isinstance(value, str)]

    def values(self, node: ast.AST, frame: Frame) -> Values:
        """What an expression may stand for in a frame."""
        key = node, frame
        if key not in self._known and self._depth < _MAX_DEPTH:
            self._known[key] = ()  # What a cycle finds.
            self._depth += 1
            self._known[key] = tuple(dict.fromkeys(self._evaluate(node, frame)))[:_MAX_VALUES]
            self._depth -= 1
        return self._known.get(key, ())

    def _all(self, nodes: Iterable[ast.AST | None], frame: Frame) -> list[Value]:
        return [value for node in nodes if node for value in self.values(node, frame)]

    def _evaluate(self, node: ast.AST, frame: Frame) -> Iterable[Value]:
        match node:
            case ast.Constant(value=str()):
                return [node]
            case ast.Name():
                return self._variable(node, frame)
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))):
                return self._inherited(node.attr, frame)
            case ast.Attribute():
                owners = self.values(node.value, frame)
                found = [value for owner in owners for value in self.attribute(owner, node.attr)]
                return found or self._stored_in(node, frame)
            case ast.Call():
                return self._result(node, frame)
            case ast.Lambda():
                return [Function(frame.scope.child(node), frame)]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self._decorated(node, frame)
            case ast.Subscript() if "sys.modules" in self.values(node.value, frame):
                return self._module_named(node.slice, frame)
            case ast.Subscript() | ast.Starred() | ast.NamedExpr() | ast.Await():
                return self.values(node.value, frame)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._all(node.elts, frame)
            case ast.Dict() | ast.BoolOp():
                return self._all(node.values, frame)
            case ast.IfExp():
                return self._all([node.body, node.orelse], frame)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self.values(node.elt, self.frame(frame.scope.child(node), frame))
        return ()

    def _module_named(self, name: ast.expr, frame: Frame) -> list[str]:
        """The modules that an expression may name, as the key of `sys.modules[...]` does."""
        if isinstance(name, ast.Name) and name.id == "__name__":
            return [self.scopes.source.module]
        if isinstance(name, ast.Attribute) and name.attr == "__module__":
            return self._module_of(name.value, frame)
        return texts(self.values(name, frame))

    def _module_of(self, node: ast.expr, frame: Frame) -> list[str]:
        """This file's module, if an expression may be something that the file defines."""
        origins = map(class_or_self, self.values(node, frame))
        is_local = any(isinstance(origin, Function | Class) for origin in origins)
        return [self.scopes.source.module] if is_local else []

    def _variable(self, node: ast.Name, frame: Frame) -> Iterator[Value]:
        """The values of a variable, and whatever is put into it if it is a container."""
        name = frame.scope.mangled(node.id)
        owner, home = frame.scope.owner(name), frame
        while home.scope is not owner and home.outer:
            home = home.outer
        bindings = self.scopes.bindings(name, owner)
        if not bindings:
            yield f"builtins.{name}"
            yield from (f"{star.module}.{name}" for star in self.scopes.stars)
        for binding, scope in self._reaching(bindings, node) if home is frame else bindings:
            yield from self._bound(binding, home if scope is owner else self.frame(scope))
        for read in self._changing_reads(owner, name) if bindings else ():
            holder = self.scopes.parent[read]
            if isinstance(holder, ast.Attribute) and holder.attr in _ADDING:
                if isinstance(call := self.scopes.parent[holder], ast.Call):
                    yield from self._all(call.args, home)
            elif isinstance(holder, ast.Subscript) and holder.value is read and _is_stored(holder):
                yield from self._bound(holder, home)

    def _stored_in(self, node: ast.Attribute, frame: Frame) -> Iterator[Value]:
        """What the same scope assigns to `a.b`."""
        if not isinstance(node.value, ast.Name):
            return
        for read in self._changing_reads(frame.scope, node.value.id):
            if _stores(target := self.scopes.parent[read], node.attr):
                yield from self._bound(target, frame)

    def _changing_reads(self, scope: Scope, name: str) -> list[ast.Name]:
        """The few of a scope's reads of a name that may put something into its object."""
        if (scope, name) not in self._changing:
            reads = scope.reads.get(name, ())
            self._changing[scope, name] = [r for r in reads if _changes(self.scopes.parent[r])]
        return self._changing[scope, name]

    def _reaching(self, bindings: list[Scoped], read: ast.Name) -> list[Scoped]:
        """Leaves out the bindings that come after a read, or are overwritten before it."""
        earlier = [binding for binding in bindings if position(binding.node) < position(read)]
        for index in reversed(range(1, len(earlier))):
            if self.scopes.always_binds(earlier[index].node, read):
                return earlier[index:]
        return earlier or bindings

    def _bound(self, binding: ast.AST, frame: Frame) -> Iterable[Value]:
        """The values that one binding gives its variable."""
        holder = self.scopes.parent[binding]
        if isinstance(binding, ast.alias):
            imports = imported_by(self.scopes.source, holder)
            return [imported.target for imported in imports if imported.alias is binding]
        if isinstance(binding, ast.arg):
            given = frame.arguments.get(binding.arg) or self._receiver(binding, frame)
            return given or self._default(binding, frame)
        if isinstance(binding, Definition):
            return self.values(binding, frame)
        unpacked: Sequence[ast.AST] = ()
        while isinstance(holder, ast.Tuple | ast.List):
            unpacked, holder = holder.elts, self.scopes.parent[holder]
        match holder:
            case ast.Assign(value=ast.Tuple(elts=right)) if binding in unpacked:
                return self._all(right[unpacked.index(binding) :][:1], frame)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                return self._all([holder.value], frame)
            case ast.NamedExpr() if holder in frame.scope.nodes:
                return self.values(holder.value, frame)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                return self.values(holder.iter, frame)
            case ast.withitem():
                return self.values(holder.context_expr, frame)
        if isinstance(holder, Comprehension) and frame.outer:
            return self.values(holder.generators[0].iter, frame.outer)
        return ()

    def _default(self, parameter: ast.arg, frame: Frame) -> list[Value]:
        if not isinstance(frame.scope.node, Def | ast.Lambda):
            return []
        args = frame.scope.node.args
        pairs = [
            *zip([*args.posonlyargs, *args.args][::-1], args.defaults[::-1], strict=False),
            *zip(args.kwonlyargs, args.kw_defaults, strict=True),
        ]
        defaults = [default for declared, default in pairs if declared is parameter]
        return self._all(defaults, frame.outer or self.top)

    def _receiver(self, parameter: ast.arg, frame: Frame) -> Values:
        """`self` or `cls`, in a method whose caller is not known."""
        scope, around = frame.scope, frame.outer
        if not (around and around.outer and isinstance(around.scope.node, ast.ClassDef)):
            return ()
        if parameter.arg != next(iter(positional_parameters(scope)), None):
            return ()
        owner = Class(around.scope, around.outer)
        if decorated_as(scope, "classmethod"):
            return (owner,)
        return () if decorated_as(scope, "staticmethod") else (Instance(owner, None, self.top),)

    def definition(self, node: Definition, frame: Frame) -> Function | Class:
        kind = Class if isinstance(node, ast.ClassDef) else Function
        return kind(frame.scope.child(node), frame)

    def _decorated(self, node: Definition, frame: Frame) -> Iterator[Value]:
        """A definition, and what the file's own decorators return for it."""
        yield (plain := self.definition(node, frame))
        for decorator in self._all(node.decorator_list, frame):
            if isinstance(decorator, Function):
                yield from self.returned(self.enter(decorator, Arguments([(plain,)])))

    def lineage(self, start: Class | str) -> list[Class | str]:
        """A class and its bases, nearest first."""
        found = [start]
        for cls in found:
            if isinstance(cls, Class) and isinstance(cls.scope.node, ast.ClassDef):
                bases = dict.fromkeys(self._all(cls.scope.node.bases, cls.outer))
                found += [
                    base for base in bases if isinstance(base, Class | str) and base not in found
                ]
        return found

    def attribute(self, owner: Value, name: str) -> list[Value]:
        """What `owner.name` may be."""
        if isinstance(owner, str):
            return [f"{owner}.{name}"]
        if isinstance(owner, Class):
            return self.member(self.lineage(owner), name, owner)
        if isinstance(owner, Instance):
            lineage = self.lineage(owner.of)
            return [*self.member(lineage, name, owner), *self._assigned(lineage, name, owner)]
        return []

    def member(self, lineage: Sequence[Class | str], name: str, receiver: Value) -> list[Value]:
        """What the first class that defines a name gives for it, with methods bound."""
        for cls in lineage:
            if isinstance(cls, Class) and cls.scope.mangled(name) in cls.scope.bindings:
                frame = self.frame(cls.scope, cls.outer)
                bindings = cls.scope.bindings[cls.scope.mangled(name)]
                found = [value for binding in bindings for value in self._bound(binding, frame)]
                return [_as_method(value, receiver) for value in found]
        return []

    def _inherited(self, name: str, frame: Frame) -> Iterator[Value]:
        """What `super().name` may be in a method."""
        around = frame.outer
        if around and around.outer and (first := positional_parameters(frame.scope)[:1]):
            bases = self.lineage(Class(around.scope, around.outer))[1:]
            for receiver in self._bound(frame.scope.bindings[first[0]][0], frame):
                yield from self.member(bases, name, receiver)

    def _assigned(self, lineage: list[Class | str], name: str, owner: Instance) -> Iterator[Value]:
        """What methods assign to an attribute of `self`."""
        for cls in classes(lineage):
            for node in (node for node in cls.scope.inner if isinstance(node, Def)):
                scope = cls.scope.child(node)
                for read in scope.reads.get(next(iter(positional_parameters(scope)), ""), ()):
                    target = self.scopes.parent[read]
                    if _stores(target, name):
                        call = owner.call if node.name == "__init__" else None
                        method = Function(scope, self.frame(cls.scope, cls.outer), owner)
                        frame = self.enter(method, self.arguments(call, owner.frame))
                        yield from self._bound(target, frame)

    def arguments(self, call: ast.Call | None, frame: Frame) -> Arguments:
        if not call:
            return Arguments()
        named = {
            keyword.arg: self.values(keyword.value, frame)
            for keyword in call.keywords
            if keyword.arg
        }
        return Arguments([self.values(argument, frame) for argument in call.args], named)

    def enter(self, function: Function, given: Arguments) -> Frame:
        """The frame of a call."""
        receiver = [(function.receiver,)] if function.receiver else []
        passed: list[Values] = [*receiver, *given.positional]
        names = positional_parameters(function.scope)
        values = dict(zip(names, passed, strict=False))
        node = function.scope.node
        if isinstance(node, Def | ast.Lambda) and (rest := node.args.vararg):
            values[rest.arg] = tuple(value for extra in passed[len(names) :] for value in extra)
        known = {name: value for name, value in {**values, **given.named}.items() if value}
        return self.frame(function.scope, function.outer, **known)

    def returned(self, frame: Frame) -> list[Value]:
        """What a frame may return or yield."""
        if isinstance(frame.scope.node, ast.Lambda):
            return self._all([frame.scope.node.body], frame)
        exits = [node for node in frame.scope.nodes if isinstance(node, ast.Return | ast.Yield)]
        return self._all([node.value for node in exits], frame)

    def _result(self, call: ast.Call, frame: Frame) -> Iterator[Value]:
        callees = self.values(call.func, frame)
        if not callees and isinstance(call.func, ast.Attribute) and call.func.attr in _GIVES_ITEMS:
            yield from self.values(call.func.value, frame)
        for callee in callees:
            origin = class_or_self(callee)
            if isinstance(callee, Function):
                yield from self.returned(self.enter(callee, self.arguments(call, frame)))
            elif isinstance(callee, Class):
                yield Instance(callee, call, frame)
            elif origin in _IMPORTERS and call.args:
                yield from self._module_named(call.args[0], frame)
            elif origin == "inspect.getmodule" and call.args:
                yield from self._module_of(call.args[0], frame)
            elif isinstance(origin, str):
                yield Instance(origin, call, frame)
                if _WRAPPERS.fullmatch(origin) and callee != "functools.wraps":
                    yield from self._all(call.args[:1], frame)


def texts(values: Iterable[Value]) -> list[str]:
    """The string literals among the values."""
    return [str(value.value) for value in values if isinstance(value, ast.Constant)]


def positional_parameters(scope: Scope) -> list[str]:
    """The names of a function's positional parameters."""
    if not isinstance(scope.node, Def | ast.Lambda):
        return []
    return [
        scope.mangled(parameter.arg)
        for parameter in [*scope.node.args.posonlyargs, *scope.node.args.args]
    ]


def _is_stored(node: ast.Attribute | ast.Subscript) -> bool:
    return isinstance(node.ctx, ast.Store)


def _changes(node: ast.AST) -> bool:
    is_adding = isinstance(node, ast.Attribute) and node.attr in _ADDING
    return is_adding or (isinstance(node, ast.Attribute | ast.Subscript) and _is_stored(node))


def _stores(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == name and _is_stored(node)


def _as_method(value: Value, receiver: Value) -> Value:
    """A class's member as `receiver` gives it: a function is bound to its `self` or `cls`."""
    if not isinstance(value, Function) or decorated_as(value.scope, "staticmethod"):
        return value
    if decorated_as(value.scope, "classmethod"):
        return value._replace(receiver=class_or_self(receiver))
    return value._replace(receiver=receiver) if isinstance(receiver, Instance) else value
