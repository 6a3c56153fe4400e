"""Which of a file's functions visibly run: at import, or when another one does."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hatch_patches.analysis.evaluation.frames import (
    Arguments,
    Class,
    Frame,
    Function,
    Instance,
    Value,
    classes,
)
from hatch_patches.analysis.evaluation.special_methods import special_calls
from hatch_patches.analysis.evaluation.values import Evaluator, written_name
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Comprehension, Def, Scopes

_RUNS_NO_CODE = ast.Name | ast.Constant | ast.expr_context
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__", "__attrs_post_init__")
_CALL_THEIR_ARGUMENTS = frozenset(
    [f"builtins.{name}" for name in ("map", "filter", "sorted", "min", "max")]
    + ["functools.reduce", "itertools.starmap", "re.sub", "re.subn"]
)


class Step(NamedTuple):
    """A node, and a frame that runs when it is evaluated."""

    node: ast.AST
    frame: Frame


class Calls:
    """The call graph of one file, worked out as it is asked for."""

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.evaluator = Evaluator(scopes)
        self._steps: dict[Frame, list[Step]] = {}

    def at_import(self) -> list[Step]:
        """What the module's own statements run directly when it is imported."""
        steps = self.steps(self.evaluator.top)
        return [step for step in steps if not never_at_import(self.scopes, step.node)]

    def reached(self, starts: Iterable[Step]) -> dict[Frame, ast.AST]:
        """Every frame that these lead to, each with the node of the first start that does."""
        found: dict[Frame, ast.AST] = {}
        for node, start in starts:
            pending = [start]
            while pending:
                if (frame := pending.pop()) not in found:
                    found[frame] = node
                    pending += [step.frame for step in self.steps(frame)]
        return found

    def steps(self, frame: Frame) -> list[Step]:
        """The calls that a frame's own code makes, implicit ones too."""
        if frame not in self._steps:
            self._steps[frame] = [
                Step(node, called)
                for node in frame.scope.nodes
                if not isinstance(node, _RUNS_NO_CODE)
                for called in self._run_by(node, frame)
            ]
        return self._steps[frame]

    @cached_property
    def _properties(self) -> set[str]:
        return {
            statement.name
            for statement in self.scopes.source.block_of
            if isinstance(statement, Def)
            and any(written_name(node).endswith("property") for node in statement.decorator_list)
        }

    @cached_property
    def _methods_defined(self) -> set[str]:
        return {node.name for node in self.scopes.source.block_of if isinstance(node, Def)}

    def _run_by(self, node: ast.AST, frame: Frame) -> Iterator[Frame]:
        """The frames that evaluating one node runs."""
        evaluator = self.evaluator
        for owner, name in special_calls(node):
            is_defined = name in self._methods_defined
            if is_defined and not (name == "__getattr__" and evaluator.values(node, frame)):
                yield from self._methods(owner, frame, name)
        if isinstance(node, ast.Call):
            for callee in evaluator.values(node.func, frame):
                if not isinstance(callee, str):
                    yield from self.call(callee, evaluator.arguments(node, frame), node, frame)
                elif callee in _CALL_THEIR_ARGUMENTS:
                    given = evaluator.arguments(node, frame)
                    for values in [*given.positional[:2], given.named.get("key", ())]:
                        yield from self._enter(values, Arguments())
        elif isinstance(node, ast.Attribute) and node.attr in self._properties:
            yield from self._methods(node.value, frame, node.attr)
        elif isinstance(node, Comprehension):
            yield evaluator.frame(frame.scope.child(node), frame)
        elif isinstance(node, Def | ast.ClassDef):
            for decorator in node.decorator_list:
                for callee in evaluator.values(decorator, frame):
                    if not isinstance(callee, str):
                        given = Arguments([(evaluator.definition(node, frame),)])
                        yield from self.call(callee, given, None, frame)
            if isinstance(node, ast.ClassDef):
                yield from self._class_creation(node, frame)

    def call(
        self, callee: Value, given: Arguments, node: ast.Call | None, frame: Frame
    ) -> Iterator[Frame]:
        """The frames that calling a value runs."""
        evaluator = self.evaluator
        if isinstance(callee, Class):
            made, lineage = Instance(callee, node, frame), evaluator.lineage(callee)
            for name in _CONSTRUCTORS:
                yield from self._enter(evaluator.member(lineage, name, made), given)
            for base in classes(lineage):
                yield from self._enter(self._factories(base), Arguments())
        elif isinstance(callee, Instance):
            methods = evaluator.member(evaluator.lineage(callee.of), "__call__", callee)
            yield from self._enter(methods, given)
        else:
            yield from self._enter([callee], given)

    def _factories(self, owner: Class) -> Iterator[Value]:
        """The functions that make the defaults of a class's fields."""
        for node in owner.scope.nodes:
            if isinstance(node, ast.keyword) and node.arg in ("default_factory", "factory"):
                body = self.evaluator.frame(owner.scope, owner.outer)
                yield from self.evaluator.values(node.value, body)

    def _enter(self, values: Iterable[Value], given: Arguments) -> list[Frame]:
        return [
            self.evaluator.enter(value, given) for value in values if isinstance(value, Function)
        ]

    def _methods(self, owner: ast.expr, frame: Frame, name: str) -> Iterator[Frame]:
        """The frames of the method `name` of whatever `owner` may be."""
        for value in self.evaluator.values(owner, frame):
            if isinstance(value, Instance):
                methods = self.evaluator.member(self.evaluator.lineage(value.of), name, value)
                yield from self._enter(methods, Arguments())
            elif isinstance(value, Class) and name == "__class_getitem__":
                yield from self._enter(self.evaluator.attribute(value, name), Arguments())

    def _class_creation(self, node: ast.ClassDef, frame: Frame) -> Iterator[Frame]:
        """The frames that a `class` statement runs: its body, hooks of its bases, its metaclass."""
        evaluator = self.evaluator
        made = Class(frame.scope.child(node), frame)
        yield (body := evaluator.frame(made.scope, frame))
        lineage = evaluator.lineage(made)
        yield from self._enter(
            evaluator.member(lineage[1:], "__init_subclass__", made), Arguments()
        )
        if any(isinstance(base, str) and base.startswith("enum.") for base in lineage):
            yield from self.call(made, Arguments(), None, frame)
        for statement in node.body:
            if isinstance(statement, ast.Assign):
                yield from self._methods(statement.value, body, "__set_name__")
        for base in classes(lineage):
            if written := metaclass_of(base.scope.node):
                for metaclass in evaluator.values(written, base.outer):
                    yield from self.call(metaclass, Arguments(), None, frame)


def metaclass_of(node: ast.AST) -> ast.expr | None:
    """The `M` of `class C(metaclass=M)`."""
    keywords = node.keywords if isinstance(node, ast.ClassDef) else []
    return next((keyword.value for keyword in keywords if keyword.arg == "metaclass"), None)
