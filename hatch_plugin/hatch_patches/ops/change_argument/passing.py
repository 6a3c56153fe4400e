"""Whether a call still fits its function once a keyword is added, renamed or dropped."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.evaluation.contexts import Function
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes
from hatch_patches.analysis.names.signatures import Signature
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.model.state import State
from hatch_patches.ops.change_argument.mappings import holds
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

_HINT = "rewrite this call with `replace-code`"


class CallCheck:
    """For the calls of one file."""

    def __init__(self, source: Source, package: Package) -> None:
        self._package, self._scopes = package, Scopes(source)
        self._evaluator = Evaluator(Library(package, lambda _: True, self._scopes).scopes)

    def problems(
        self, statement: ast.stmt, call: ast.Call, old: str | None, new: str | None
    ) -> Iterator[Problem]:
        """`old` is the keyword that the call loses, and `new` the one that it gains."""
        place = Scoped(call, _innermost(self._scopes.around(statement), call))
        callees = self._evaluator.callees(place)
        if new:
            yield from self._passed_twice(place, callees, new)
        # A decorator may give a function other parameters than it shows.
        nodes = [callee.scope.node for callee in callees]
        plain = [Signature.of(n.args) for n in nodes if isinstance(n, Def) and not n.decorator_list]
        if plain and len(plain) == len(nodes):
            if new and not any(signature.takes(new) for signature in plain):
                yield _wrong_call(place, callees[0], f"takes no keyword `{new}`")
            if old and all(old in signature.required for signature in plain):
                yield _wrong_call(place, callees[0], f"requires `{old}`")

    def _passed_twice(self, place: Scoped, callees: list[Function], name: str) -> Iterator[Problem]:
        call, scope = place
        by_position = [_is_filled(call, callee, name) for callee in callees]
        if not callees and any(isinstance(argument, ast.Starred) for argument in call.args):
            by_position = [None]
        unpacked = [holds(word.value, name, scope) for word in call.keywords if not word.arg]
        is_own = all(self._package.read(_path(callee.scope)) is not None for callee in callees)
        is_there = any(word.arg == name for word in call.keywords)
        if is_there or any(unpacked) or (is_own and by_position and all(by_position)):
            message = f"the call passes `{name}` already, and would then pass it twice"
            yield Problem(
                State.REFUSED, message, _HINT, _path(scope), call.lineno, code="name-clash"
            )
        elif any(answer is not False for answer in by_position):
            yield _twice(place, name, "by position")
        elif None in unpacked:
            yield _twice(place, name, "through `**`")


def _wrong_call(place: Scoped, callee: Function, what: str) -> Problem:
    """The name check's doubt, but also for a call that did not fit before the edit either."""
    return _doubt("wrong-call", place, callee.scope.name, what)


def _twice(place: Scoped, name: str, how: str) -> Problem:
    subject = f"{ast.unparse(place.node.func)}({name})"
    return _doubt("passed-twice", place, subject, f"may get `{name}` {how} already")


def _doubt(code: str, place: Scoped, subject: str, what: str) -> Problem:
    about, message = f"{place.scope.dotted}:{subject}", f"`{ast.unparse(place.node.func)}` {what}"
    return doubt(code, about, _path(place.scope), place.node.lineno, message, _HINT)


def _innermost(scope: Scope, call: ast.Call) -> Scope:
    """The scope itself, or that of the lambda or comprehension in it that holds the call."""
    for node in scope.inner:
        is_near = isinstance(node, ast.expr) and node.lineno <= call.lineno <= (
            node.end_lineno or 0
        )
        if is_near and call in ast.walk(node):
            return _innermost(scope.child(node), call)
    return scope


def _path(scope: Scope) -> str:
    return scope.file.source.path


def _is_filled(call: ast.Call, callee: Function, name: str) -> bool | None:
    """Whether the call passes this parameter by position; None if that depends on a `*`."""
    assert isinstance(callee.scope.node, Def | ast.Lambda)
    names, first = callee.scope.positional, len(callee.scope.node.args.posonlyargs)
    count = sum(not isinstance(argument, ast.Starred) for argument in call.args)
    if name in names[first : count + bool(callee.receiver)]:
        return True
    return None if count < len(call.args) and name in names[first:] else False
