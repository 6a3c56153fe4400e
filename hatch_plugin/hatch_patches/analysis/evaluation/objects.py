"""Which object an expression is, and which module holds it, across a distribution's files.

`values` lists all that an expression may be within one file. This follows imports instead, and
gives one likely answer, so it is fit only for warnings.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hatch_patches.analysis.evaluation.values import decorated_as, positional_parameters
from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.scopes import Def, Scope, Scopes
from hatch_patches.syntax.source import Definition

_MAX_DEPTH = 30


@dataclass(frozen=True, eq=False)
class Context:
    """A scope as one call runs it."""

    file: Scopes
    scope: Scope
    outer: Context | None
    arguments: dict[str, Object]

    @property
    def module(self) -> str:
        return self.file.source.module

    @property
    def holder(self) -> str | None:
        """The module that keeps this scope's variables; None for those of a call."""
        return None if self.scope.function else self.module


class Module(NamedTuple):
    name: str


class Code(NamedTuple):
    """A function or a class."""

    scope: Scope
    outer: Context
    receiver: Object | None = None

    @property
    def is_class(self) -> bool:
        return isinstance(self.scope.node, ast.ClassDef)


class Data(NamedTuple):
    """Any other value."""

    holder: str | None
    """The module through whose variable it is reached; None if it has just been made."""
    name: str
    of: Code | None = None


Object = str | Module | Code | Data
"""A `str` is the dotted name of something whose source is not at hand."""


def holder_of(found: Object | None) -> str | None:
    """The module that keeps an object. For a `str`, that is somewhere along the name."""
    match found:
        case Module(name) | str(name):
            return name
        case Code():
            return found.outer.holder
        case Data():
            return found.holder
    return None


def name_of(found: Object) -> str:
    if isinstance(found, Code):
        return f"{found.outer.module}.{found.scope.name}"
    return found if isinstance(found, str) else found.name


class Objects:
    """Evaluates expressions, and remembers the answers."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._contexts: dict[object, Context] = {}
        self._known: dict[tuple[ast.AST, Context], Object | None] = {}
        self._depth = 0

    def top(self, module: str) -> Context | None:
        """The context of a module's own statements."""
        file = self.library.scopes(module)
        return self.context_of(file, file.module) if file else None

    def context_of(self, file: Scopes, scope: Scope) -> Context:
        """The context of a scope whose caller is not known."""
        if scope.outer:
            return self.inside(scope, self.context_of(file, scope.outer))
        return self._contexts.setdefault(scope, Context(file, scope, None, {}))

    def inside(self, scope: Scope, outer: Context, /, **arguments: Object) -> Context:
        key = (scope, outer, *arguments.items())
        return self._contexts.setdefault(key, Context(outer.file, scope, outer, arguments))

    def enter(
        self, function: Code, positional: Iterable[Object | None], /, **named: Object | None
    ) -> Context:
        """The context of a call."""
        passed = [function.receiver, *positional] if function.receiver else positional
        given = dict(zip(positional_parameters(function.scope), passed, strict=False)) | named
        known = {name: value for name, value in given.items() if value}
        return self.inside(function.scope, function.outer, **known)

    def arguments(
        self, call: ast.Call, context: Context
    ) -> tuple[list[Object | None], dict[str, Object | None]]:
        named = {word.arg: self.at(word.value, context) for word in call.keywords if word.arg}
        return [self.at(argument, context) for argument in call.args], named

    def named(self, dotted: str) -> Object:
        """What an absolute dotted name stands for."""
        if self.library.file(dotted):
            return Module(dotted)
        parent, _, last = dotted.rpartition(".")
        return (parent and self.attribute(self.named(parent), last)) or dotted

    def at(self, node: ast.AST, context: Context) -> Object | None:
        """What an expression or a definition gives; None if that cannot be told."""
        key = node, context
        if key not in self._known and self._depth < _MAX_DEPTH:
            self._known[key] = None  # What a cycle finds.
            self._depth += 1
            self._known[key] = self._evaluate(node, context)
            self._depth -= 1
        return self._known.get(key)

    def _evaluate(self, node: ast.AST, context: Context) -> Object | None:
        match node:
            case ast.Name():
                return self._variable(context.scope.mangled(node.id), context)
            case ast.alias():
                imports = imported_by(context.file.source, context.file.parent[node])
                return next(self.named(found.target) for found in imports if found.alias is node)
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))):
                return self._inherited(node.attr, context)
            case ast.Attribute():
                owner = self.at(node.value, context)
                return owner and self.attribute(owner, context.scope.mangled(node.attr))
            case ast.Subscript():
                return _part_of(self.at(node.value, context))
            case ast.Call():
                return self._result(node, context)
            case ast.Lambda() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return Code(context.scope.child(node), context)
            case ast.IfExp():
                return self._first([node.body, node.orelse], context)
            case ast.BoolOp():
                return self._first(node.values, context)
        return None

    def _first(self, nodes: Iterable[ast.AST | None], context: Context) -> Object | None:
        return next(filter(None, (self.at(node, context) for node in nodes if node)), None)

    def _variable(self, name: str, context: Context) -> Object | None:
        owner = context.scope.owner(name)
        while context.scope is not owner and context.outer:
            context = context.outer
        if name in context.arguments:
            return context.arguments[name]
        if name in owner.bindings:
            return self._bound(name, context)
        if found := self._starred(name, context):
            return found
        stars = () if hasattr(builtins, name) else context.file.stars
        return f"{stars[-1].module if stars else 'builtins'}.{name}"

    def _starred(self, name: str, context: Context) -> Object | None:
        tops = filter(None, (self.top(star.module) for star in context.file.stars))
        return next((self._bound(name, top) for top in tops if name in top.scope.bindings), None)

    def _bound(self, name: str, context: Context) -> Object | None:
        """The value of one of a context's own variables."""
        values: list[ast.AST | None] = []
        for binding in context.scope.bindings[name]:
            statement = context.file.parent.get(binding)
            if isinstance(binding, Definition | ast.alias):
                values.append(binding)
            elif isinstance(statement, ast.Assign | ast.AnnAssign):
                values.append(statement.value)
        found = self._first(values, context)
        if not context.holder or holder_of(found):
            return found
        if isinstance(found, Code):
            return found
        written = name.replace(f"_{context.scope.class_name}__", "__", 1)
        path = ".".join(filter(None, [context.module, context.scope.name, written]))
        return Data(context.holder, path, found.of if isinstance(found, Data) else None)

    def attribute(self, owner: Object, name: str) -> Object | None:
        """What `owner.name` is."""
        match owner:
            case str():
                dotted = f"{owner}.{name}"
                return Module(dotted) if self.library.file(dotted) else dotted
            case Module():
                top, dotted = self.top(owner.name), f"{owner.name}.{name}"
                if top and name in top.scope.bindings:
                    return self._bound(name, top)
                if self.library.file(dotted):
                    return Module(dotted)
                return (top and self._starred(name, top)) or Data(owner.name, dotted)
            case Data(of=Code() as cls) if name == "__class__":
                return cls
            case Data(of=Code() as cls) if not self._is_set_on_instances(cls, name):
                return self.member(self.lineage(cls), name, owner) or _part_of(owner)
            case Code() if owner.is_class:
                found = self.member(self.lineage(owner), name, owner)
                return found or self._of_metaclass(owner, name) or _part_of(owner)
        return _part_of(owner)

    def _of_metaclass(self, cls: Code, name: str) -> Object | None:
        metaclass = self.metaclass(cls)
        return metaclass and self.member(self.lineage(metaclass), name, cls, of_type=True)

    def metaclass(self, cls: Code) -> Code | None:
        for base in self.lineage(cls):
            keywords = base.scope.node.keywords if isinstance(base.scope.node, ast.ClassDef) else []
            written = (keyword.value for keyword in keywords if keyword.arg == "metaclass")
            if isinstance(found := self._first(written, base.outer), Code):
                return found
        return None

    def lineage(self, cls: Code) -> list[Code]:
        """A class and those of its bases that have source, nearest first."""
        found = [cls]
        for code in found:
            for written in (
                code.scope.node.bases if isinstance(code.scope.node, ast.ClassDef) else ()
            ):
                plain = written.value if isinstance(written, ast.Subscript) else written
                base = self.at(plain, code.outer)
                if isinstance(base, Code) and base.is_class and base not in found:
                    found.append(base)
        return found

    def member(
        self, lineage: list[Code], name: str, receiver: Object, *, of_type: bool = False
    ) -> Object | None:
        """What the first class with this name has for it, with a method bound to `receiver`.

        With `of_type`, a receiver that is a class counts as an instance.
        """
        cls = next((cls for cls in lineage if name in cls.scope.bindings), None)
        found = cls and self._bound(name, self.inside(cls.scope, cls.outer))
        if (
            not isinstance(found, Code)
            or found.is_class
            or decorated_as(found.scope, "staticmethod")
        ):
            return found
        if decorated_as(found.scope, "classmethod"):
            return found._replace(receiver=receiver.of if isinstance(receiver, Data) else receiver)
        return found._replace(receiver=receiver) if of_type or isinstance(receiver, Data) else found

    def _is_set_on_instances(self, cls: Code, name: str) -> bool:
        """Whether `__init__` assigns the attribute, so that no class shares it."""
        return any(
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and base.scope.mangled(node.attr) == name
            for base in self.lineage(cls)
            for method in base.scope.bindings.get("__init__", ())
            if isinstance(method, Def)
            for node in base.scope.child(method).nodes
        )

    def _inherited(self, name: str, context: Context) -> Object | None:
        """What `super().name` is in a method."""
        body, first = context.outer, positional_parameters(context.scope)[:1]
        if not (body and body.outer and first and first[0] in context.arguments):
            return None
        bases = self.lineage(Code(body.scope, body.outer))[1:]
        return self.member(bases, name, context.arguments[first[0]], of_type=True)

    def _result(self, call: ast.Call, context: Context) -> Object | None:
        callee = self.at(call.func, context)
        positional, named = self.arguments(call, context)
        match callee, positional:
            case Code() as cls, _ if cls.is_class:
                return Data(None, cls.scope.name, cls)
            case Code() as function, _:
                return self.returned(self.enter(function, positional, **named))
            case "builtins.type", [Data(of=cls)]:
                return cls
            case "logging.getLogger", [] if not named:
                return "logging.root"
            case Data(), _ if isinstance(call.func, ast.Attribute):
                return _part_of(callee) if call.func.attr in ("get", "setdefault") else None
        return None

    def returned(self, context: Context) -> Object | None:
        if isinstance(context.scope.node, ast.Lambda):
            return self.at(context.scope.node.body, context)
        exits = [node.value for node in context.scope.nodes if isinstance(node, ast.Return)]
        return self._first(exits, context)


def _part_of(whole: Object | None) -> Object | None:
    """An item or an attribute, of which only its holder is known."""
    if whole is None or isinstance(whole, str):
        return whole
    return Data(holder_of(whole), name_of(whole))
