"""Calls that do not fit their function, and attributes that their class lacks, in any file."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from hatch_patches.analysis.evaluation.contexts import Class, Function, Instance
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.library import Library, is_third_party
from hatch_patches.analysis.modules.references import references
from hatch_patches.analysis.names.fallbacks import is_guarded
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes, position, written_name
from hatch_patches.analysis.names.signatures import Signature
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.plan.names.comparison import name_problem
from hatch_patches.plan.names.functions import yields
from hatch_patches.plan.names.suspects import Suspects
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import NEWLINE, Source

_Fault = tuple[Scoped, str, str]
"""A use, the name of what it uses, and what is wrong."""

_HINT = "change this use too, or add what it needs, with another edit of the same patch"
_EMPTY_BASES = ("builtins.object", "abc.ABC")
_MAKES_ATTRIBUTES = re.compile(r"__getattr|setattr|__dict__|vars\(|metaclass")


def unfit_uses(
    source: Source, suspects: Suspects, package: Package, before: Package
) -> Iterator[Problem]:
    """A doubt for each use of the file's suspects that is seen to fail."""
    home = Scopes(source)
    evaluator = Evaluator(Library(package, is_third_party, home).scopes)
    names = (*suspects.functions, *suspects.members, *suspects.turned)
    outermost = {name.partition(".")[0] for name in names}
    users = references(source, [*outermost, STAR], package) if outermost else ()
    new_calls = _unfit_calls(evaluator, _calls_at(home, suspects.calls))
    earlier = cache(partial(_wrong_callers, source.path, before, package))
    found = [fault for fault in new_calls if fault[0].scope.name not in earlier(fault[1])]
    found += _never_run(evaluator, _calls_at(home, suspects.unawaited))
    for path in sorted({source.path, *(user.path for user in users if user.path.endswith(".py"))}):
        with suppress(Refusal):
            file = home if path == source.path else Scopes(package.source(path))
            for name, old in suspects.functions.items():
                calls = (call for call in _calls_of(file, name) if old.accepts(call.node))
                found += _unfit_calls(evaluator, calls, f"{source.module}.{name}")
            for name in sorted(suspects.members):
                found += _missing_members(evaluator, file, source.module, name)
            for name in sorted(suspects.turned):
                yield from _called_as_before(evaluator, file, source.module, name, before)
    for use, name, what in found:
        if not is_guarded(use.scope.file, use.node, package):
            yield name_problem("wrong-call", use, name, f"`{name}` is used here, and {what}", _HINT)


def _called_as_before(
    evaluator: Evaluator, file: Scopes, module: str, name: str, before: Package
) -> Iterator[Problem]:
    """A doubt for each call of a function that has gained or lost `async`, on an old line."""
    source, short = file.source, name.rpartition(".")[2]
    old = Source(source.path, before.read(source.path) or b"")
    kept = set(map(str.strip, NEWLINE.split(old.text)))
    for call in _calls_of(file, short):
        # A base class's `self.name()` may run an heir's method.
        is_meant = (source.module, written_name(call.node)) == (module, f"self.{short}") or any(
            callee.scope.dotted == f"{module}.{name}" for callee in evaluator.callees(call)
        )
        if is_meant and source.line(call.node.lineno).strip() in kept:
            message = f"`{short}` would gain or lose `async`, and is called here as before"
            hint = "change its callers too, or leave it as it was"
            yield name_problem("changed-meaning", call, short, message, hint)


def _never_run(evaluator: Evaluator, calls: Iterator[Scoped]) -> Iterator[_Fault]:
    """Those of some calls without `await` that can only give a coroutine."""
    for call in calls:
        scopes = [callee.scope for callee in evaluator.callees(call)]
        if scopes and all(map(_gives_a_coroutine, scopes)):
            yield call, scopes[0].name, "would not run, as it is async and not awaited"


def _gives_a_coroutine(function: Scope) -> bool:
    node = function.node
    return isinstance(node, ast.AsyncFunctionDef) and _is_unwrapped(node) and not yields(function)


def _is_unwrapped(function: Def) -> bool:
    return set(map(last_name, function.decorator_list)) <= {"staticmethod", "classmethod"}


def _wrong_callers(path: str, before: Package, package: Package, function: str) -> set[str]:
    """The scopes that called a function wrongly before the patch."""
    old = Scopes(Source(path, before.read(path) or b""))
    evaluator = Evaluator(Library(package, is_third_party, old).scopes)
    faults = _unfit_calls(evaluator, _calls_of(old, function))
    return {call.scope.name for call, name, _ in faults if name == function}


def _calls_at(file: Scopes, places: frozenset[tuple[int, int]]) -> Iterator[Scoped]:
    for scope in file.spanning(sorted(line for line, _ in places)):
        calls = (node for node in scope.nodes if isinstance(node, ast.Call))
        yield from (Scoped(call, scope) for call in calls if position(call) in places)


def _calls_of(file: Scopes, function: str) -> Iterator[Scoped]:
    """The calls in the scopes that spell a function's name, or its class's for `__init__`."""
    holder, _, name = function.rpartition(".")
    for scope in file.mentioning(f"{name}|{holder}" if name == "__init__" else name):
        yield from (Scoped(node, scope) for node in scope.nodes if isinstance(node, ast.Call))


def _unfit_calls(evaluator: Evaluator, calls: Iterator[Scoped], only: str = "") -> Iterator[_Fault]:
    """The calls that fit none of the functions that they may run."""
    for call in calls:
        callees = evaluator.callees(call)
        is_meant = callees and (not only or only in (callee.scope.dotted for callee in callees))
        if is_meant and all(_rejects(evaluator, callee, call) for callee in callees):
            yield call, callees[0].scope.name, "would not take these arguments"


def _rejects(evaluator: Evaluator, callee: Function, call: Scoped) -> bool:
    """Only a function that is called by its own name, and that nothing wraps or stands in for."""
    node, called = callee.scope.node, call.node.func
    imported = [name.rpartition(".")[2] for name in evaluator.names(Scoped(called, call.scope))]
    return (
        isinstance(node, Def)
        and node.name in (last_name(called), *imported, "__init__")
        and _is_unwrapped(node)
        and "NotImplementedError" not in ast.unparse(node.body[-1])
        and not Signature.of(node.args, is_bound=bool(callee.receiver)).accepts(call.node)
    )


def _missing_members(
    evaluator: Evaluator, file: Scopes, module: str, member: str
) -> Iterator[_Fault]:
    """The reads of `Class.name`, from that class or an heir, that nothing can supply."""
    holder, _, name = f"{module}.{member}".rpartition(".")
    for scope in file.mentioning(name):
        for node in scope.nodes:
            if isinstance(node, ast.Attribute) and node.attr == name and type(node.ctx) is ast.Load:
                owners = evaluator.objects(node.value, evaluator.context(scope))
                classes = [one.of if isinstance(one, Instance) else one for one in owners]
                mro = [b for one in classes if isinstance(one, Class) for b in evaluator.mro(one)]
                is_meant = any(isinstance(b, Class) and b.scope.dotted == holder for b in mro)
                if is_meant and not any(_may_supply(evaluator, base, name) for base in mro):
                    yield Scoped(node, scope), member, "would not be there"


def _may_supply(evaluator: Evaluator, cls: Class | str, name: str) -> bool:
    """Whether a class defines or assigns a name, makes names, or has a base that cannot be read."""
    if isinstance(cls, str):
        return cls not in _EMPTY_BASES
    definition = cls.scope.node
    assert isinstance(definition, ast.ClassDef)
    bases = [evaluator.objects(base, cls.outer) for base in definition.bases]
    attributes = (node for node in ast.walk(definition) if isinstance(node, ast.Attribute))
    return (
        name in cls.scope.bindings
        or bool(_MAKES_ATTRIBUTES.search(cls.scope.file.source.segment(definition)))
        or any(node.attr == name and isinstance(node.ctx, ast.Store) for node in attributes)
        or not all(any(isinstance(value, Class | str) for value in base) for base in bases)
    )
