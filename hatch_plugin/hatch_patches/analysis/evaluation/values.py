"""The evaluator: what an expression may be, without running it.

It follows variables, arguments, return values, attributes and the items of containers. What is
imported stays a dotted name until `resolved` follows it into the modules that can be read.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from hatch_patches.analysis.evaluation.contexts import (
    Class,
    Context,
    Contexts,
    Function,
    Global,
    Instance,
    Opaque,
    Passed,
    Value,
    Values,
    as_method,
    class_or_self,
    is_decorated_as,
    kept_in,
    origin_of,
    texts,
)
from hatch_patches.analysis.evaluation.stores import (
    assigned_from,
    reaching,
    setters_of,
    stores_into,
)
from hatch_patches.analysis.names.builtin_names import ANY_BUILTIN
from hatch_patches.analysis.names.scopes import Comprehension, Def, Scoped, Scopes
from hatch_patches.syntax.search import defaults_of
from hatch_patches.syntax.source import Definition

# These bounds make the analysis end, and quickly, on any input.
_MAX_DEPTH = 40
_MAX_VALUES = 64

IMPORTERS = ("importlib.import_module", "builtins.__import__")
FRAME_GETTERS = ("sys._getframe", "inspect.currentframe")
_GIVE_ITEMS = ("get", "items", "pop", "setdefault", "values")
_WRAPPERS = ("functools.", "builtins.staticmethod", "builtins.classmethod")
_Display = ast.List | ast.Tuple | ast.Set | ast.Dict | Comprehension


class Evaluator(Contexts):
    """Remembers its answers. `read` gives the modules that it may look into, by name."""

    def __init__(self, read: Callable[[str], Scopes | None] = lambda _: None) -> None:
        super().__init__()
        self._read = read
        self._known: dict[object, Values] = {}
        self._stores, self._setters = cache(stores_into), cache(setters_of)
        self._depth = 0
        self._mros: dict[Class | str, list[Class | str]] = {}
        self._held: dict[Instance, list[Value]] = {}
        """These two keep only what was found outside any other question, and so is whole."""

    def at(self, place: Scoped) -> Values:
        """The values of an expression, where the callers of its function are not known."""
        return self.values(place.node, self.context(place.scope))

    def names(self, place: Scoped) -> list[str]:
        """The dotted names of the imported things that an expression may be."""
        return [value for value in self.at(place) if isinstance(value, str)]

    def values(self, node: ast.AST, context: Context) -> Values:
        """What an expression or a definition may give. Nothing, if that cannot be seen."""
        return self._once((node, context), lambda: self._evaluate(node, context))

    def resolved(self, values: Iterable[Value]) -> list[Value]:
        """The values, with each dotted name followed as far as the modules can be read."""
        found: list[Value] = []
        for value in values:
            if isinstance(value, str):
                module, _, name = value.rpartition(".")
                found += self._named(value) or [Opaque(module, name)]
            else:
                found.append(value)
        return found

    def objects(self, node: ast.AST, context: Context) -> list[Value]:
        """`values`, resolved."""
        return self.resolved(self.values(node, context))

    def callees(self, call: Scoped) -> list[Function]:
        """The functions that a call may run. A decorated class may get another `__init__`."""
        context = self.context(call.scope)
        found = self.objects(call.node.func, context)
        for cls in [value for value in found if isinstance(value, Class)]:
            if isinstance(cls.scope.node, ast.ClassDef) and not cls.scope.node.decorator_list:
                found += self.attribute(Instance(cls, call.node, context), "__init__")
        return [value for value in found if isinstance(value, Function)]

    def contents(self, values: Iterable[Value]) -> list[Value]:
        """The values, and all that the containers among them hold."""
        found = list(dict.fromkeys(self.resolved(values)))
        for value in found:
            if isinstance(value, Instance) and len(found) < _MAX_VALUES:
                found += [item for item in self._held_by(value) if item not in found]
        return found

    def _held_by(self, container: Instance) -> list[Value]:
        if (held := self._held.get(container)) is None:
            held = list(dict.fromkeys(self.resolved(self._items(container))))
        if not self._depth:
            self._held[container] = held
        return held

    def _once(self, key: object, evaluate: Callable[[], Iterable[Value]]) -> Values:
        if key not in self._known and self._depth < _MAX_DEPTH:
            self._known[key] = ()  # What a cycle finds.
            self._depth += 1
            self._known[key] = tuple(dict.fromkeys(evaluate()))[:_MAX_VALUES]
            self._depth -= 1
        return self._known.get(key, ())

    def _all(self, nodes: Iterable[ast.AST | None], context: Context) -> list[Value]:
        return [value for node in nodes if node for value in self.values(node, context)]

    def _evaluate(self, node: ast.AST, context: Context) -> Iterable[Value]:
        match node:
            case ast.Constant(value=str()):
                return [node]
            case ast.Name():
                return self._variable(node, context)
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))):
                return self._inherited(node.attr, context)
            case ast.Attribute():
                return self._attribute(node, context)
            case ast.Call():
                return self._result(node, context)
            case ast.Lambda():
                return [Function(context.scope.child(node), context)]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self._decorated(node, context)
            case ast.Subscript() if "sys.modules" in self.values(node.value, context):
                return self._module_named(node.slice, context)
            case ast.Subscript() | ast.Starred():
                return self.contents(self.values(node.value, context))
            case ast.NamedExpr() | ast.Await():
                return self.values(node.value, context)
            case ast.BoolOp():
                return self._all(node.values, context)
            case ast.IfExp():
                return self._all([node.body, node.orelse], context)
        return [Instance("builtins.list", node, context)] if isinstance(node, _Display) else ()

    def _named(self, dotted: str) -> Values:
        def evaluate() -> Iterator[Value]:
            parent, _, name = dotted.rpartition(".")
            if not parent or self._read(dotted):
                yield dotted
                return
            for owner in self._named(parent):
                if not isinstance(owner, str) or not (file := self._read(owner)):
                    yield from self.attribute(owner, name)
                elif bindings := file.bindings(name, file.module):
                    yield from self.resolved(
                        self.variable(name, bindings, self.context(file.module))
                    )
                else:
                    for star in file.stars:
                        yield from self._named(f"{star.module}.{name}")

        return self._once(dotted, evaluate)

    def _module_named(self, name: ast.expr, context: Context) -> list[str]:
        """The modules that an expression may name, as the key of `sys.modules[...]` does."""
        match name:
            case ast.Name("__name__" | "__package__") | ast.Attribute(ast.Name("__spec__"), "name"):
                return [context.scope.file.source.module]
            case ast.Attribute(owner, "__module__"):
                return self._modules_of(owner, context)
        return texts(self.values(name, context))

    def _modules_of(self, node: ast.expr, context: Context) -> list[str]:
        """The modules that define what an expression may be: a function, a class or a frame."""
        values = list(map(class_or_self, self.values(node, context)))
        scopes = [value.scope for value in values if isinstance(value, Function | Class)]
        scopes += [context.scope for value in values if value in FRAME_GETTERS]
        return [scope.file.source.module for scope in scopes]

    def _variable(self, node: ast.Name, context: Context) -> list[Value]:
        file, name = context.scope.file, context.scope.mangled(node.id)
        owner, home = context.scope.owner(name), context
        while home.scope is not owner and home.outer:
            home = home.outer
        bindings = file.bindings(name, owner)
        if bindings := reaching(bindings, node) if home is context else bindings:
            return self.variable(name, bindings, home)
        if name in ("__name__", "__package__", "__doc__", "__spec__"):
            return []
        stars = [] if name in ANY_BUILTIN else [star.module for star in file.stars]
        names = (f"{module}.{name}" for module in stars or ["builtins"])
        return [dotted for dotted in names if self._named(dotted)]

    def variable(self, name: str, bindings: Iterable[Scoped], home: Context) -> list[Value]:
        """What these bindings give a variable. A module's or a class's is where that is kept."""
        values = [
            value
            for node, scope in bindings
            for value in self._bound(node, home if scope is home.scope else self.context(scope))
        ]
        if home.scope.function or not isinstance(home.scope.node, ast.Module | ast.ClassDef):
            return values
        variable = Global(home.scope.file.source.module, f"{home.scope.dotted}.{name}")
        return kept_in(variable, values or [Instance("", None, home)])

    def _bound(self, binding: ast.AST, context: Context) -> Iterable[Value]:
        """The values that one binding, or one assignment to an attribute or an item, stores."""
        file = context.scope.file
        if imported := file.import_of(binding):
            return [imported.target]
        if isinstance(binding, ast.arg):
            return context.arguments.get(binding.arg) or self._unpassed(binding, context)
        if isinstance(binding, Definition):
            return self.values(binding, context)
        source, is_item = assigned_from(binding, context.scope)
        # A comprehension's first iterable is evaluated outside it.
        is_outside = source and isinstance(file.parent[source], Comprehension)
        values = self._all([source], context.outer if is_outside and context.outer else context)
        return self.contents(values) if is_item else values

    def _unpassed(self, parameter: ast.arg, context: Context) -> Sequence[Value]:
        """A parameter for which no argument is known: `self`, `cls`, or its default."""
        scope, around = context.scope, context.outer
        assert around and isinstance(scope.node, Def | ast.Lambda)
        is_first = [parameter.arg] == scope.positional[:1]
        is_method = isinstance(around.scope.node, ast.ClassDef)
        if is_first and is_method and around.outer and not is_decorated_as(scope, "staticmethod"):
            owner = Class(around.scope, around.outer)
            is_cls = is_decorated_as(scope, "classmethod")
            return [owner if is_cls else Instance(owner, None, around.outer)]
        return self._all([defaults_of(scope.node).get(parameter.arg)], around)

    def _items(self, container: Instance) -> Iterator[Value]:
        """What a container is made with, and what its scope then puts in through its variable."""
        node, context = container.made_by, container.context
        match node:
            case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(_, items):
                yield from self._all(items, context)
            case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item):
                yield from self.values(item, self.context(context.scope.child(node), context))
            case ast.Call() if origin_of(container).startswith("builtins."):
                yield from self._all(node.args[:1], context)
        match node and context.scope.file.parent[node]:
            case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)):
                yield from self._stored(name, "", context)

    def _stored(self, variable: str, attribute: str, context: Context) -> Iterator[Value]:
        """What a scope's own code stores in a variable's attribute, or else among its items."""
        for node in self._stores(context.scope, variable).get(attribute, ()):
            is_call = isinstance(node, ast.Call)
            yield from self.passed(node, context).all() if is_call else self._bound(node, context)

    def _attribute(self, node: ast.Attribute, context: Context) -> Iterator[Value]:
        name = context.scope.mangled(node.attr)
        for owner in self.values(node.value, context):
            yield from self.attribute(owner, name)
        if isinstance(node.value, ast.Name):
            yield from self._stored(node.value.id, name, context)

    def attribute(self, owner: Value, name: str) -> list[Value]:
        """What `owner.name` may be."""
        found: list[Value] = []
        match owner:
            case str():
                return [f"{owner}.{name}"]
            case Class():
                found = self.member(self.mro(owner), name, owner)
            case Instance(of=Class() as cls) if name == "__class__":
                return [cls]
            case Instance(of=Class() as cls):
                found = self.member(self.mro(cls), name, owner)
                if own := kept_in(owner.kept_in, self._assigned(cls, name, owner)):
                    found = [value for value in found if not isinstance(value, Instance)] + own
        return found or [Opaque(owner, name)]

    def mro(self, start: Class | str) -> list[Class | str]:
        """A class and its bases, nearest first."""
        if start in self._mros:
            return self._mros[start]
        found = [start]
        for cls in found:
            if isinstance(cls, Class) and isinstance(cls.scope.node, ast.ClassDef):
                bases = dict.fromkeys(self.resolved(self._all(cls.scope.node.bases, cls.outer)))
                found += [b for b in bases if isinstance(b, Class | str) and b not in found]
        if not self._depth:
            self._mros[start] = found
        return found

    def member(self, mro: Sequence[Class | str], name: str, receiver: Value) -> list[Value]:
        """What the first class that defines a name gives for it, with methods bound."""
        for cls in mro:
            if isinstance(cls, Class) and (bindings := cls.scope.file.bindings(name, cls.scope)):
                values = self.variable(name, bindings, self.context(cls.scope, cls.outer))
                return [as_method(value, receiver) for value in values]
        return []

    def _inherited(self, name: str, context: Context) -> Iterator[Value]:
        """What `super().name` may be in a method."""
        around = context.outer
        if around and around.outer and (first := context.scope.positional[:1]):
            bases = self.mro(Class(around.scope, around.outer))[1:]
            for receiver in self._bound(context.scope.bindings[first[0]][0], context):
                methods = self.member(bases, name, receiver)
                yield from methods or [Opaque(receiver, name)]

    def _assigned(self, cls: Class, name: str, instance: Instance) -> Iterator[Value]:
        """What methods assign to an attribute of `self`."""
        for base in (base for base in self.mro(cls) if isinstance(base, Class)):
            for scope in self._setters(base.scope, name):
                call = instance.made_by if scope.name.endswith(".__init__") else None
                method = Function(scope, self.context(base.scope, base.outer), instance)
                inside = self.enter(method, self.passed(call, instance.context))
                values = list(self._stored(scope.positional[0], name, inside))
                yield from values or [Instance("", None, inside)]

    def _decorated(self, node: Definition, context: Context) -> Iterator[Value]:
        """A definition, and what its decorators are seen to return for it."""
        yield (plain := self.definition(node, context))
        for decorator in self.resolved(self._all(node.decorator_list, context)):
            if isinstance(decorator, Function):
                yield from self._returned(self.enter(decorator, Passed([(plain,)])))

    def passed(self, call: ast.AST | None, context: Context) -> Passed:
        """The arguments of a call; none for any other node."""
        if not isinstance(call, ast.Call):
            return Passed()
        named = {word.arg: self.values(word.value, context) for word in call.keywords if word.arg}
        return Passed([self.values(argument, context) for argument in call.args], named)

    def _returned(self, context: Context) -> list[Value]:
        """What a function may return or yield."""
        if isinstance(context.scope.node, ast.Lambda):
            return self._all([context.scope.node.body], context)
        exits = [node for node in context.scope.nodes if isinstance(node, ast.Return | ast.Yield)]
        return self._all([node.value for node in exits], context)

    def _result(self, call: ast.Call, context: Context) -> Iterator[Value]:
        for callee in self.objects(call.func, context):
            origin = origin_of(callee)
            if isinstance(callee, Function):
                yield from self._returned(self.enter(callee, self.passed(call, context)))
            elif isinstance(callee, Class):
                yield Instance(callee, call, context)
            elif isinstance(callee, Opaque) and callee.name in _GIVE_ITEMS:
                yield from self.contents([callee.owner])
            elif origin in (*IMPORTERS, "sys.modules.get") and call.args:
                yield from self._module_named(call.args[0], context)
            elif origin == "inspect.getmodule" and call.args:
                yield from self._modules_of(call.args[0], context)
            elif origin == "builtins.type" and len(call.args) == 1:
                classes = map(class_or_self, self.values(call.args[0], context))
                yield from (cls for cls in classes if isinstance(cls, Class))
            elif origin == "logging.getLogger" and not (call.args or call.keywords):
                yield "logging.root"
            elif origin:
                yield Instance(origin, call, context)
                if origin.startswith(_WRAPPERS) and callee != "functools.wraps":
                    yield from self._all(call.args[:1], context)
