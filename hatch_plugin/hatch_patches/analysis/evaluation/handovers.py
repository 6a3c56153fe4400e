"""Where a distribution hands one file's functions to others, as to a thread or a framework."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls, Step
from hatch_patches.analysis.evaluation.frames import (
    Arguments,
    Class,
    Frame,
    Function,
    Instance,
    Value,
    class_or_self,
)
from hatch_patches.analysis.evaluation.objects import Code, Objects
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source


class Handovers:
    """Finds the functions and classes of the `home` file in expressions, in any file."""

    def __init__(self, home: Calls, package: Package, objects: Objects) -> None:
        self.home, self._package, self._objects = home, package, objects

    def files(
        self, names: Collection[str], sign: re.Pattern[bytes] | None = None
    ) -> Iterator[Calls]:
        """The home file, then the others that may import it and mention one of these names.

        Only the files whose bytes have the `sign` count.
        """
        source = self.home.scopes.source
        if not sign or sign.search(source.data):
            yield self.home
        names = self._exported_as(names)
        # The module's name has been searched for already, and few files have it.
        words = names if self._is_reexported(names) else [source.module.rpartition(".")[2]]
        named = re.compile(rb"(?:%s)(?!\w)" % "|".join(map(re.escape, names)).encode())
        for path in self._package.modules_with(words) if names else ():
            data = self._package.read(path) or b""
            if path != source.path and (not sign or sign.search(data)) and named.search(data):
                with suppress(Refusal):
                    yield Calls(Scopes(Source(path, data)))

    def spellings(self, file: Calls, names: Collection[str]) -> set[str]:
        """The words by which a file may mean these names: aliases, and variables that hold them."""
        source = file.scopes.source
        found = _with_aliases(self._exported_as(names), [source.text])
        for statement in source.tree.body:
            if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr):
                words = re.findall(r"\w+", source.segment(statement))
                if found.intersection(words):
                    found.add(words[0])
        return found

    def _exported_as(self, names: Collection[str]) -> set[str]:
        return _with_aliases(names, self._packages_above)

    @cached_property
    def _packages_above(self) -> list[str]:
        """The text of each `__init__.py` above the home file."""
        parts = self.home.scopes.source.module.split(".")
        files = (self._objects.library.file(".".join(parts[:end])) for end in range(1, len(parts)))
        return [data.decode(errors="replace") for _, data in filter(None, files)]

    def _is_reexported(self, names: Collection[str]) -> bool:
        """Whether a file could get one of the names without naming the home module."""
        source = self.home.scopes.source
        stem = source.module.rpartition(".")[2]
        words = "|".join(map(re.escape, names))
        mention = re.compile(rf"\b(?:{words})\b|{re.escape(stem)} import \*")
        return source.is_package or any(map(mention.search, self._packages_above))

    def values(self, file: Calls, node: ast.expr, frame: Frame) -> list[Value]:
        """What an expression of a file may be, as values of the home file."""
        found = list(file.evaluator.values(node, frame))
        if file is self.home:
            return found
        if isinstance(node, ast.Attribute):
            owners = self.values(file, node.value, frame)
            members = [self.home.evaluator.attribute(owner, node.attr) for owner in owners]
            if own := [value for values in members for value in values if _is_own(value)]:
                return own
        return [value for imported in found for value in self._at_home(imported)]

    def _at_home(self, value: Value) -> list[Value]:
        """The home file's own value for something that another file has imported, or called."""
        dotted, evaluator = class_or_self(value), self.home.evaluator
        found = self._objects.named(dotted) if isinstance(dotted, str) else None
        if not isinstance(found, Code) or found.outer.module != self.home.scopes.source.module:
            return []
        first, *rest = found.scope.name.split(".")
        bindings = self.home.scopes.module.bindings.get(first, ())
        definitions = [node for node in bindings if isinstance(node, Def | ast.ClassDef)]
        values: list[Value] = [evaluator.definition(node, evaluator.top) for node in definitions]
        for name in rest:
            values = [member for owner in values for member in evaluator.attribute(owner, name)]
        if isinstance(value, Instance):
            return [Instance(cls, None, evaluator.top) for cls in values if isinstance(cls, Class)]
        return values

    def run_by(self, file: Calls, node: ast.expr | Def, scope: Scope) -> set[Scope]:
        """The home file's functions that run if an expression, or a function, is called."""
        frame = file.evaluator.frame(scope)
        values = [] if isinstance(node, Def) else self.values(file, node, frame)
        if isinstance(node, Def):
            own = [file.evaluator.frame(scope.child(node))]
        else:
            own = _frames(file, file.evaluator.values(node, frame))
        if file is not self.home:
            for called in _reached(file, own):
                calls = [call for call in called.scope.nodes if isinstance(call, ast.Call)]
                values += [
                    value for call in calls for value in self.values(file, call.func, called)
                ]
            own = []
        return {found.scope for found in _reached(self.home, own + _frames(self.home, values))}


class Handover(NamedTuple):
    """One argument of a call."""

    call: ast.Call
    argument: ast.expr
    scope: Scope


def handovers(file: Calls, pattern: str) -> Iterator[Handover]:
    """The arguments of the calls in the scopes whose text matches a regular expression."""
    for scope in file.scopes.mentioning(pattern):
        for call in scope.nodes:
            if isinstance(call, ast.Call) and not type_checking_guard(file.scopes, call):
                for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
                    yield Handover(call, argument, scope)


def callee_names(file: Calls, callee: ast.expr, scope: Scope) -> list[str]:
    """The dotted names that a callee may have: `a.B.m` for `B().m`, if `B` comes from `a`."""
    evaluator = file.evaluator
    names = [class_or_self(value) for value in evaluator.at(Scoped(callee, scope))]
    if isinstance(callee, ast.Attribute):
        owners = map(class_or_self, evaluator.at(Scoped(callee.value, scope)))
        names += [f"{owner}.{callee.attr}" for owner in owners if isinstance(owner, str)]
    return [name for name in names if isinstance(name, str)]


def _with_aliases(names: Collection[str], texts: Iterable[str]) -> set[str]:
    renaming = re.compile(rf"\b(?:{'|'.join(names)})\s+as\s+(\w+)")
    return {*names, *(alias for text in texts for alias in renaming.findall(text))}


def _is_own(value: Value) -> bool:
    return isinstance(value, Function | Class)


def _frames(file: Calls, values: Collection[Value]) -> list[Frame]:
    top = file.evaluator.top
    return [frame for value in values for frame in file.call(value, Arguments(), None, top)]


def _reached(file: Calls, frames: list[Frame]) -> Collection[Frame]:
    return file.reached(Step(frame.scope.node, frame) for frame in frames)
