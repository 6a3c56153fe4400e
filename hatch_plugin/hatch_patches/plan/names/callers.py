"""The users, in any file, of a function that now takes other arguments, or of a lost method."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hatch_patches.analysis.evaluation.contexts import Class, Instance
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.modules.references import references
from hatch_patches.analysis.names.fallbacks import is_guarded
from hatch_patches.analysis.names.scopes import Scoped, Scopes
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.plan.names.comparison import name_problem
from hatch_patches.plan.names.functions import Redefined, takes_self
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

_HINT = "add an edit to the same patch that changes this use too"


def left_callers(
    source: Source, functions: Sequence[Redefined], package: Package
) -> Iterator[Problem]:
    """A doubt for each use that fitted one of the file's functions, and no longer does."""
    home = Scopes(source)
    evaluator = Evaluator(Library(package, lambda _: True, home).scopes)
    outermost = {function.name.partition(".")[0] for function in functions}
    paths = {found.path for found in references(source, [*outermost, STAR], package)}
    for path in sorted(path for path in {source.path, *paths} if path.endswith(".py")):
        with suppress(Refusal):
            file = home if path == source.path else Scopes(package.source(path))
            for function in functions:
                what = "no longer take these arguments" if function.new else "be gone"
                message = f"`{function.name}` is used here, and would {what}"
                for use in _misfits(evaluator, file, f"{source.module}.{function.name}", function):
                    if not is_guarded(file, use.node, package.python):
                        yield name_problem("wrong-call", use, function.name, message, _HINT)


def _misfits(
    evaluator: Evaluator, file: Scopes, dotted: str, function: Redefined
) -> Iterator[Scoped]:
    (holder, _, name), (_, old, new) = dotted.rpartition("."), function
    called_as = f"{name}|{holder.rpartition('.')[2]}" if name == "__init__" else name
    for scope in file.mentioning(called_as):
        for node in scope.nodes:
            use = Scoped(node, scope)
            match node:
                case ast.Call() if new and old.accepts(node) and not new.accepts(node):
                    if _calls(evaluator, use, dotted):
                        yield use
                case ast.Attribute() if not new and node.attr == name:
                    if _finds_nothing(evaluator, use, holder):
                        yield use


def _calls(evaluator: Evaluator, call: Scoped, dotted: str) -> bool:
    """Whether a call may run this function. One that passes `self` by hand is left out."""
    return any(
        callee.scope.dotted == dotted and bool(callee.receiver) == takes_self(callee.scope)
        for callee in evaluator.callees(call)
    )


def _finds_nothing(evaluator: Evaluator, attribute: Scoped, holder: str) -> bool:
    """Whether an attribute is taken from this class or an heir, and nothing can supply it."""
    for owner in evaluator.objects(attribute.node.value, evaluator.context(attribute.scope)):
        cls = owner.of if isinstance(owner, Instance) else owner
        mro = evaluator.mro(cls) if isinstance(cls, Class) else []
        if any(isinstance(one, Class) and one.scope.dotted == holder for one in mro):
            return not any(_may_supply(evaluator, one, attribute.node.attr) for one in mro)
    return False


def _may_supply(evaluator: Evaluator, cls: Class | str, name: str) -> bool:
    """Whether a class defines or assigns a name, or has a base that cannot be read."""
    if isinstance(cls, str):
        return cls != "builtins.object"
    assert isinstance(cls.scope.node, ast.ClassDef)
    bases = [evaluator.objects(base, cls.outer) for base in cls.scope.node.bases]
    attributes = (node for node in ast.walk(cls.scope.node) if isinstance(node, ast.Attribute))
    return (
        not cls.scope.bindings.keys().isdisjoint([name, "__getattr__"])
        or any(node.attr == name and isinstance(node.ctx, ast.Store) for node in attributes)
        or not all(any(isinstance(value, Class | str) for value in base) for base in bases)
    )
