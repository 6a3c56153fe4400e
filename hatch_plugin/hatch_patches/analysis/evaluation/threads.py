"""Finds the threads that a file starts when it is imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls, Step
from hatch_patches.analysis.evaluation.frames import (
    Arguments,
    Class,
    Frame,
    Function,
    Instance,
    Value,
)
from hatch_patches.analysis.evaluation.values import texts, written_name
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Def, Scopes, position
from hatch_patches.syntax.source import Source

# No file starts a thread, in a way that can be seen, without one of these words.
_SIGNS = re.compile(r"[tT]hread|dummy")
_POOLS = (
    "concurrent.futures.ThreadPoolExecutor",
    "concurrent.futures.thread.ThreadPoolExecutor",
    "multiprocessing.pool.ThreadPool",
    "multiprocessing.dummy.Pool",
)
_STARTING = re.compile(r"start|submit|(apply|i?map|starmap)(_async|_unordered)?")
_LOW_LEVEL = ("_thread.start_new_thread", "_thread.start_new")


class StartedThread(NamedTuple):
    statement: ast.stmt
    """The statement of the module, perhaps inside an `if`, during which the thread starts."""
    line: int
    name: str | None
    """The thread's `name`, where it is a literal."""
    targets: tuple[str, ...]
    """What it runs, as the file names it: functions, imported ones too, or a subclass."""
    functions: tuple[Def | ast.Lambda, ...]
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


def thread_starts(source: Source, calls: Calls | None = None) -> list[StartedThread]:
    """The threads that importing a file starts, in the order of the text."""
    if not _SIGNS.search(source.text):
        return []
    calls = calls or Calls(Scopes(source))
    scopes, top = calls.scopes, calls.evaluator.top
    # Each is the module's node that leads to the start, the call that makes it, and the thread.
    found = [
        (call, call, thread)
        for call, thread in _started_in(calls, top)
        if not never_at_import(scopes, call)
    ]
    steps = calls.at_import()
    within = {frame: list(_started_in(calls, frame)) for frame in calls.reached(steps)}
    for step in steps if any(within.values()) else ():
        found += [(step.node, *started) for run in calls.reached([step]) for started in within[run]]
    starts = [
        _describe(calls, scopes.statement(node), call, thread) for node, call, thread in found
    ]
    return sorted(dict.fromkeys(starts), key=lambda start: position(start.statement))


def _describe(calls: Calls, statement: ast.stmt, call: ast.AST, thread: _Thread) -> StartedThread:
    top = calls.evaluator.top
    frames = [
        frame for target in thread.runs for frame in calls.call(target, Arguments(), None, top)
    ]
    reached = [frame.scope.node for frame in calls.reached(Step(statement, f) for f in frames)]
    local = [target.scope.name for target in thread.runs if isinstance(target, Function)]
    imported = [target for target in thread.runs if isinstance(target, str)]
    return StartedThread(
        statement,
        statement.lineno,
        next(iter(thread.names), None),
        tuple(filter(None, dict.fromkeys([*local, *thread.targets, *imported]))),
        tuple(dict.fromkeys(node for node in reached if isinstance(node, Def | ast.Lambda))),
        calls.scopes.statement(call),
    )


def _started_in(calls: Calls, frame: Frame) -> Iterator[tuple[ast.AST, _Thread]]:
    """Each call in a frame's own code that starts a thread, with that thread."""
    evaluator = calls.evaluator
    for call in (node for node in frame.scope.nodes if isinstance(node, ast.Call)):
        if any(callee in _LOW_LEVEL for callee in evaluator.values(call.func, frame)):
            yield call, _with_target(calls, _argument(call, 0, "function"), frame)
        for method, owner in _methods_called(calls, call, frame):
            if not isinstance(owner, Instance):
                continue
            for base in evaluator.lineage(owner.of):
                if method == "start" and base == "threading.Timer":
                    yield call, _constructed(calls, owner, "function")
                elif method == "start" and isinstance(base, str) and base.endswith("Thread"):
                    yield call, _constructed(calls, owner, "target")
                elif method != "start" and base in _POOLS:
                    thread = _with_target(calls, _argument(call, 0, "func"), frame)
                    given = evaluator.arguments(owner.call, owner.frame).named
                    thread.names.extend(texts(given.get("thread_name_prefix", ())))
                    yield call, thread


def _methods_called(calls: Calls, call: ast.Call, frame: Frame) -> Iterator[tuple[str, Value]]:
    """The method and its object, for `t.start()`, `Thread.start(t)` and `go = t.start; go()`."""
    evaluator, callees = calls.evaluator, [(call.func, frame)]
    if isinstance(call.func, ast.Name):
        owner = frame.scope.owner(call.func.id)
        holders = [calls.scopes.parent[node] for node in owner.bindings.get(call.func.id, ())]
        home = frame if owner is frame.scope else evaluator.frame(owner)
        callees = [(holder.value, home) for holder in holders if isinstance(holder, ast.Assign)]
    for callee, home in callees:
        if isinstance(callee, ast.Attribute) and _STARTING.fullmatch(callee.attr):
            for value in evaluator.values(callee.value, home):
                if isinstance(value, Class | str) and callee.attr == "start" and call.args:
                    yield from (
                        (callee.attr, thread) for thread in evaluator.values(call.args[0], frame)
                    )
                yield callee.attr, value


def _argument(call: ast.Call, index: int | None, name: str) -> ast.expr | None:
    """The argument that a call passes by this keyword, or else at this position."""
    named = next((keyword.value for keyword in call.keywords if keyword.arg == name), None)
    return named or (call.args[index] if index is not None and index < len(call.args) else None)


def _with_target(calls: Calls, target: ast.expr | None, frame: Frame) -> _Thread:
    if not target:
        return _Thread([], [], [])
    return _Thread([], [written_name(target)], list(calls.evaluator.values(target, frame)))


def _constructed(calls: Calls, instance: Instance, keyword: str) -> _Thread:
    """A thread as the arguments of its constructor, and of the `__init__` calls, describe it."""
    evaluator, thread = calls.evaluator, _Thread([], [], [])
    sites = [(instance.call, instance.frame)] if instance.call else []
    if isinstance(instance.of, Class):
        thread.targets.append(instance.of.scope.name)
        thread.runs.extend(evaluator.member(evaluator.lineage(instance.of), "run", instance))
        given = evaluator.arguments(instance.call, instance.frame)
        for frame in calls.call(instance.of, given, instance.call, instance.frame):
            made = [node for node in frame.scope.nodes if isinstance(node, ast.Call)]
            sites += [(call, frame) for call in made if written_name(call).endswith("__init__")]
    by_position = len(sites) == 1
    for call, frame in sites:
        running = _with_target(calls, _argument(call, 1 if by_position else None, keyword), frame)
        thread.targets.extend(running.targets)
        thread.runs.extend(running.runs)
        if name := _argument(call, 2 if by_position and keyword == "target" else None, "name"):
            thread.names.extend(texts(evaluator.values(name, frame)))
    thread.names[:0] = _assigned_names(calls, instance)
    return thread


def _assigned_names(calls: Calls, instance: Instance) -> Iterator[str]:
    """The names that `t.name = ...` gives a thread, where it is made or in its `__init__`."""
    evaluator = calls.evaluator
    given = evaluator.arguments(instance.call, instance.frame)
    made = calls.call(instance.of, given, instance.call, instance.frame)
    for frame in [instance.frame, *made]:
        for node in frame.scope.nodes:
            match node:
                case ast.Assign(targets=[ast.Attribute(value=owner, attr="name")], value=name):
                    if instance in evaluator.values(owner, frame):
                        yield from texts(evaluator.values(name, frame))
