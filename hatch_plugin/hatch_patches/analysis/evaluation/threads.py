"""Finds the threads that a file starts when it is imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.contexts import (
    Class,
    Context,
    Function,
    Instance,
    Opaque,
    Value,
    origin_of,
    texts,
)
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.library import Library, is_standard
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Def, Scope, Scopes, position, written_name

# No file starts a thread, in a way that can be seen, without one of these words.
_SIGNS = ("hread", "dummy", ".start")
_THREAD_CLASSES = ("threading.Thread", "threading.Timer")
STARTS_A_THREAD = (
    r"_thread\.start_new(_thread)?"
    r"|.*\.(ThreadPool(Executor)?|dummy\.Pool)\.(submit|(apply|i?map|starmap)(_async|_unordered)?)"
)


class StartedThread(NamedTuple):
    statement: ast.stmt
    """The statement of the module, perhaps inside an `if`, during which the thread starts."""
    line: int
    name: str | None
    """The thread's `name`, where it is a literal."""
    targets: tuple[str, ...]
    """What it runs, as the file names it: functions, imported ones too, or a subclass."""
    functions: tuple[Scope, ...]
    """This file's functions that it runs: its target or `run`, then all that those call."""
    site: ast.stmt
    """The statement that starts it, which may stand in a function that `statement` runs."""

    def is_called(self, word: str) -> bool:
        """Whether an edit's `thread` means this one."""
        return word == self.name or any(
            f".{target}".endswith(f".{word}") for target in self.targets
        )


class _Thread(NamedTuple):
    names: list[str]
    targets: list[str]
    runs: list[Value]


def thread_starts(
    file: Scopes, calls: Calls | None = None, library: Library | None = None
) -> list[StartedThread]:
    """The threads that importing a file starts, in the order of the text.

    The `library` is where to look up the classes that the file imports.
    """
    if not any(sign in file.text for sign in _SIGNS):
        return []
    calls = calls or Calls(Evaluator())
    classes = Evaluator(library.scopes) if library else calls.evaluator
    # Each is the module's node that leads to the start, the call that makes it, and the thread.
    found: list[tuple[ast.AST, ast.AST, _Thread]] = [
        (call, call, thread)
        for call, thread in _started_in(calls, calls.evaluator.context(file.module), classes)
        if not never_at_import(file, call)
    ]
    edges = calls.at_import(file)
    within = {run: list(_started_in(calls, run, classes)) for run in calls.reached(edges)}
    for edge in edges if any(within.values()) else ():
        found += [(edge.node, *started) for run in calls.reached([edge]) for started in within[run]]
    starts = [
        _describe(calls, file.statement(node), file.statement(call), thread)
        for node, call, thread in found
    ]
    return sorted(dict.fromkeys(starts), key=lambda start: position(start.statement))


def _describe(calls: Calls, statement: ast.stmt, site: ast.stmt, thread: _Thread) -> StartedThread:
    reached = [context.scope for context in calls.run_by_calling(thread.runs)]
    local = [target.scope.name for target in thread.runs if isinstance(target, Function)]
    imported = [target for target in thread.runs if isinstance(target, str)]
    return StartedThread(
        statement,
        statement.lineno,
        next(iter(thread.names), None),
        tuple(filter(None, dict.fromkeys([*local, *thread.targets, *imported]))),
        tuple(dict.fromkeys(s for s in reached if isinstance(s.node, Def | ast.Lambda))),
        site,
    )


def is_thread_class(evaluator: Evaluator, value: Value, *, has_work: bool) -> bool:
    """A class whose source cannot be seen counts if it `has_work`: a `target` or a `run` method."""
    classes = [cls for cls in evaluator.resolved([value]) if isinstance(cls, Class | str)]
    unseen = [base for cls in classes for base in evaluator.mro(cls) if isinstance(base, str)]
    return any(base in _THREAD_CLASSES or (has_work and not is_standard(base)) for base in unseen)


def _started_in(
    calls: Calls, context: Context, classes: Evaluator
) -> Iterator[tuple[ast.AST, _Thread]]:
    """Each call in a context's own code that starts a thread, with that thread."""
    evaluator = calls.evaluator
    for call in (node for node in context.scope.nodes if isinstance(node, ast.Call)):
        for callee in evaluator.values(call.func, context):
            owner = callee.owner if isinstance(callee, Opaque) else None
            if re.fullmatch(STARTS_A_THREAD, origin_of(callee)):
                thread = _with_target(evaluator, _argument(call, 0, "func"), context)
                if isinstance(owner, Instance):
                    given = evaluator.passed(owner.made_by, owner.context).named
                    thread.names.extend(texts(given.get("thread_name_prefix", ())))
                yield call, thread
            elif callee == "threading.Thread.start" or (owner and callee == Opaque(owner, "start")):
                for value in [owner, *evaluator.passed(call, context).all()]:
                    if isinstance(value, Instance) and value.of:
                        thread = _constructed(calls, value)
                        has_work = "target" in evaluator.passed(value.made_by, value.context).named
                        has_work |= any(isinstance(run, Function) for run in thread.runs)
                        if is_thread_class(classes, value.of, has_work=has_work):
                            yield call, thread


def _argument(call: ast.Call, index: int | None, *names: str) -> ast.expr | None:
    """The argument that a call passes by one of these keywords, or else at this position."""
    named = next((keyword.value for keyword in call.keywords if keyword.arg in names), None)
    return named or (call.args[index] if index is not None and index < len(call.args) else None)


def _with_target(evaluator: Evaluator, target: ast.expr | None, context: Context) -> _Thread:
    if not target:
        return _Thread([], [], [])
    return _Thread([], [written_name(target)], list(evaluator.values(target, context)))


def _constructed(calls: Calls, instance: Instance) -> _Thread:
    """A thread as the arguments of its constructor, and of the `__init__` calls, describe it."""
    evaluator, thread, made_by = calls.evaluator, _Thread([], [], []), instance.made_by
    given = evaluator.passed(made_by, instance.context)
    constructors = list(calls.call(instance.of, given, made_by, instance.context))
    sites = [(made_by, instance.context)] if isinstance(made_by, ast.Call) else []
    if isinstance(instance.of, Class):
        thread.targets.append(instance.of.scope.name)
        thread.runs.extend(evaluator.member(evaluator.mro(instance.of), "run", instance))
    for context in [instance.context, *constructors]:
        for node in context.scope.nodes:
            match node:
                case ast.Call(ast.Attribute(attr="__init__")) if context in constructors:
                    sites.append((node, context))
                case ast.Assign([ast.Attribute(owner, "name")], name):
                    owners = [
                        v for v in evaluator.values(owner, context) if isinstance(v, Instance)
                    ]
                    if any(value.made_by is made_by for value in owners):
                        thread.names.extend(texts(evaluator.values(name, context)))
    target_at, name_at = (1, 2) if len(sites) == 1 else (None, None)
    for call, context in sites:
        running = _with_target(evaluator, _argument(call, target_at, "target", "function"), context)
        thread.targets.extend(running.targets)
        thread.runs.extend(running.runs)
        if argument := _argument(call, name_at, "name"):
            thread.names.extend(texts(evaluator.values(argument, context)))
    return thread
