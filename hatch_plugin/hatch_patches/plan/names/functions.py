"""Functions that a patch turns into something else for their callers."""

import ast
from collections.abc import Iterator

from hatch_patches.analysis.names.scopes import Def, Scope, Scoped
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, name_problem
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import is_string

_BOTH_KINDS = {ast.FunctionDef, ast.AsyncFunctionDef}
_BINDING = {"staticmethod", "classmethod"}
_NOT_PLAINLY_CALLED = {"property", "cached_property", "contextmanager", "asynccontextmanager"}


def _decorators(function: Scope) -> set[str]:
    return set(map(last_name, getattr(function.node, "decorator_list", ())))


def _lost_decorator(old: Scope, new: Scope) -> str | None:
    """One that says how a function is used, if nothing makes up for its loss."""
    was, now = _decorators(old), _decorators(new)
    kinds = _NOT_PLAINLY_CALLED | (_BINDING if old.positional == new.positional else set())
    is_rewritten = yields(old) and not yields(new)
    return None if now - was or is_rewritten else min((was - now) & kinds, default=None)


def changed_functions(change: Comparison) -> Iterator[Problem]:
    """A doubt for each function that newly calls itself, or whose call gives something else."""
    for old, new, _, _ in change.pairs:
        if not (old and isinstance(old.node, Def) and isinstance(new.node, Def)):
            continue
        name, hint = new.node.name, "change its callers too, or leave it as it was"
        call = None if _call_of_itself(old) else _call_of_itself(new)
        # A call with other arguments, under a test, is recursion on purpose.
        if call and (_passes_its_own(call, new) or not change.new.is_tested(call)):
            message = f"`{name}` here would call itself"
            advice = "leave this place out, with `within` or a narrower `find`"
            yield name_problem("changed-meaning", Scoped(call, new), name, message, advice)
        if yields(old) and not yields(new) and not _gives_a_result(new):
            message = f"`{name}` would no longer be a generator, and return nothing"
            yield name_problem("changed-meaning", Scoped(new.node, new), name, message, hint)
        if yields(new) and not yields(old) and _returns_a_value(new):
            message = f"`{name}` would be a generator, and its callers not get what it returns"
            yield name_problem("changed-meaning", Scoped(new.node, new), name, message, hint)
        if lost := _lost_decorator(old, new):
            message = f"`{name}` would lose `@{lost}`, which its users rely on"
            advice = "keep the decorator: `replace-definition` replaces those too"
            yield name_problem("changed-meaning", Scoped(new.node, new), name, message, advice)


def displaced_docstrings(change: Comparison) -> Iterator[Problem]:
    """A doubt where code comes before a docstring that the file or a decorator may read."""
    for old, new, _, _ in change.pairs:
        was, now = (getattr(scope and scope.node, "body", []) for scope in (old, new))
        if not (was and now and is_string(was[0])) or is_string(now[0]):
            continue
        readers = _decorators(new) - _BINDING - _NOT_PLAINLY_CALLED
        is_read = readers or "__doc__" in change.old.scopes.text
        for statement in filter(is_string, now) if is_read else ():
            if ast.dump(statement) == ast.dump(was[0]):
                message = "this string would no longer come first, so `__doc__` would be None"
                hint = "put the new code below it, as `insert-code` does"
                place = Scoped(statement, new)
                yield name_problem("changed-meaning", place, "__doc__", message, hint)


def turned_functions(change: Comparison) -> Iterator[str]:
    """The functions that have gained or lost `async`, and are no generators."""
    for old, new, _, _ in change.pairs:
        if old and {type(old.node), type(new.node)} == _BOTH_KINDS and not yields(old):
            yield new.name


def _call_of_itself(function: Scope) -> ast.Call | None:
    assert isinstance(function.node, Def) and function.outer
    name = function.node.name
    if isinstance(function.outer.node, ast.ClassDef):
        spellings = [f"{receiver}.{name}" for receiver in function.positional[:1]]
    else:
        spellings = [name] if function.owner(name) is function.outer else []
    calls = (node for node in function.nodes if isinstance(node, ast.Call))
    return next((call for call in calls if ast.unparse(call.func) in spellings), None)


def _passes_its_own(call: ast.Call, function: Scope) -> bool:
    return all(ast.unparse(argument) in function.positional for argument in call.args)


def yields(function: Scope) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in function.nodes)


def _returns_a_value(function: Scope) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in function.nodes)


def _gives_a_result(function: Scope) -> bool:
    """Whether it returns a value, or is plainly not meant to: it is async, or ends by raising."""
    node = function.node
    ends = isinstance(node, ast.FunctionDef) and not isinstance(node.body[-1], ast.Raise)
    return not ends or _returns_a_value(function)
