"""Functions that a patch turns into something else for their callers."""

import ast
from collections.abc import Iterator

from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes, position, written_name
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, name_problem
from hatch_patches.syntax.pattern import last_name

_BINDING = {"staticmethod", "classmethod"}
_NOT_PLAINLY_CALLED = {"property", "cached_property", "contextmanager", "asynccontextmanager"}


def _decorators(function: Scope) -> set[str]:
    return set(map(last_name, getattr(function.node, "decorator_list", ())))


def _lost_decorator(old: Scope, new: Scope) -> str | None:
    """One that says how a function is used, if nothing makes up for its loss."""
    was, now = _decorators(old), _decorators(new)
    kinds = _NOT_PLAINLY_CALLED | (_BINDING if old.positional == new.positional else set())
    is_rewritten = _yields(old) and not _yields(new)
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
        if _yields(old) and not _yields(new) and not _gives_a_result(new):
            message = f"`{name}` would no longer be a generator, and return nothing"
            yield name_problem("changed-meaning", Scoped(new.node, new), name, message, hint)
        if _yields(new) and not _yields(old) and _returns_a_value(new):
            message = f"`{name}` would be a generator, and its callers not get what it returns"
            yield name_problem("changed-meaning", Scoped(new.node, new), name, message, hint)
        if lost := _lost_decorator(old, new):
            message = f"`{name}` would lose `@{lost}`, which its users rely on"
            advice = "keep the decorator: `replace-definition` replaces those too"
            yield name_problem("changed-meaning", Scoped(new.node, new), name, message, advice)
        if type(old.node) is not type(new.node) and not _yields(old):
            kind = "be" if isinstance(new.node, ast.AsyncFunctionDef) else "no longer be"
            for use in _kept_calls(change, name):
                message = f"`{name}` would {kind} async, and is called here as before"
                yield name_problem("changed-meaning", use, name, message, hint)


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


def _yields(function: Scope) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in function.nodes)


def _returns_a_value(function: Scope) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in function.nodes)


def _gives_a_result(function: Scope) -> bool:
    """Whether it returns a value, or is plainly not meant to: it is async, or ends by raising."""
    node = function.node
    ends = isinstance(node, ast.FunctionDef) and not isinstance(node.body[-1], ast.Raise)
    return not ends or _returns_a_value(function)


def _kept_calls(change: Comparison, name: str) -> Iterator[Scoped]:
    """The calls of a function's name on lines that the patch has not changed."""
    whole = change.package.source(change.source.path)  # An outline hides most callers.
    kept = set(map(str.strip, change.old.scopes.text.split("\n")))
    for scope in Scopes(whole).mentioning(rf"{name}\("):
        for node in scope.nodes:
            is_call = isinstance(node, ast.Call) and written_name(node) in (name, f"self.{name}")
            if is_call and whole.line(position(node)[0]).strip() in kept:
                yield Scoped(node, scope)
