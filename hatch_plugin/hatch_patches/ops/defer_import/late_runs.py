"""Doubts where the deferred import would be made in a thread, or while Python exits."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.contexts import Class, Function, Value, origin_of
from hatch_patches.analysis.evaluation.handovers import Handover, handovers, has_sign, users_of
from hatch_patches.analysis.evaluation.threads import STARTS_A_THREAD, is_thread_class
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.modules.memory import Memory, Note
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes, position, written_name
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.syntax.module_names import is_within, with_parents
from hatch_patches.syntax.source import module_name

_IN_THREAD, _AT_EXIT = "import-in-thread", "import-at-exit"
_ALWAYS_LOADED = ("builtins", "os", "os.path", "sys", "time")
# No file hands a function to one of the runners without one of these words.
_SIGNS = ["Thread", "_thread", "threading", "threadpool", "_executor", "multiprocessing"]
_SIGNS += [r"submit\b", "atexit", r"finalize\b", "__del__"]
_RUNNERS = {
    _IN_THREAD: rf"{STARTS_A_THREAD}|(?!.*ProcessPool).*\.submit"
    r"|(.*\.)?(to_thread(\.run_sync)?|run_in_(executor|threadpool))",
    _AT_EXIT: r"atexit\.register|threading\._register_atexit|weakref\.finalize|.*\.util\.Finalize",
}


class LateRun(NamedTuple):
    """A doubt that holds unless the module is imported before the function is handed over."""

    doubt: Problem
    modules: list[str]
    starter: str
    """The module that hands the function over."""
    function: str
    """The function of that module that does; empty for its top level."""

    def is_settled(self, library: Library) -> bool:
        """Whether the files, as the whole patch has left them, import the modules in time."""
        loaded = library.surely_loaded([self.starter])
        if self.function and (scopes := library.scopes(self.starter)):
            loaded.update(
                imported.full_name
                for imported in all_imports(scopes.source)
                if _is_unconditional_in(scopes, imported.statement, self.function)
            )
        return all(any(is_within(name, module) for name in loaded) for module in self.modules)


class _Runner(NamedTuple):
    """A line that has functions run late."""

    code: str
    path: str
    line: int
    function: str
    reached: set[tuple[int, int]]
    """Where those of the edited file start."""


_known: Memory[list[_Runner]] = Memory()


def _is_unconditional_in(scopes: Scopes, statement: ast.stmt, function: str) -> bool:
    is_direct = isinstance(scopes.source.block_of[statement].owner, Def)
    return is_direct and scopes.around(statement).name == function


def late_runs(deferral: Deferral) -> Iterator[LateRun]:
    """Each place that has a function with a deferred import run that late."""
    variables = [v for v in deferral.variables if v.imports[0].module not in _ALWAYS_LOADED]
    if not (names := {variable.name for variable in variables if variable.hosts}):
        return
    users = users_of(deferral.library, deferral.scopes, names, _SIGNS)
    places = tuple((scope.dotted, _line_of(scope)) for scope in chain(*users.values()))
    key = deferral.source.module, *(file.source.module for file in users), places
    for runner in _known.get(key, deferral.installed, partial(_runners_among, deferral, users)):
        for variable in variables:
            for host in variable.hosts:
                if position(host.node) in runner.reached:
                    yield _late_run(deferral, variable, host, runner)


def _line_of(scope: Scope) -> int:
    return getattr(scope.node, "lineno", 0)


def _runners_among(
    deferral: Deferral, users: Mapping[Scopes, Sequence[Scope]], note: Note
) -> list[_Runner]:
    library = deferral.library
    # Calls are followed only through these and files with a sign, or they would lead through all.
    readable = {module for file in users for module in with_parents(file.source.module)}
    readable = set(filter(note, readable))

    @cache
    def read(module: str) -> Scopes | None:
        is_wanted = note(module) and (module in readable or has_sign(library, module, _SIGNS))
        return library.scopes(module) if is_wanted else None

    calls = Calls(Evaluator(read))
    classes = Evaluator(lambda module: deferral.installed.scopes(module) if note(module) else None)
    found = []
    for scope in chain(*users.values()):
        for code, site, functions in _runners(calls, scope, classes):
            run = [context.scope for context in calls.run_by_calling(functions)]
            reached = {position(inner.node) for inner in run if inner.file is deferral.scopes}
            function = site.scope.function.name if site.scope.function else ""
            found.append(_Runner(code, scope.file.source.path, site.node.lineno, function, reached))
    return found


def _runners(
    calls: Calls, scope: Scope, classes: Evaluator
) -> Iterator[tuple[str, Scoped, Iterable[Value]]]:
    """The places in a scope that have functions run late, each with the doubt's code and those."""
    context = calls.evaluator.context(scope)
    for handover in handovers(calls, scope):
        if code := _code_for(handover, classes):
            yield code, handover.site, handover.given
    for node in (node for node in scope.inner if isinstance(node, Def)):
        function = Function(scope.child(node), context)
        owner = context.outer and Class(scope, context.outer)
        if node.name == "run" and owner and is_thread_class(classes, owner, has_work=True):
            yield _IN_THREAD, Scoped(node, scope), [function]
        elif node.name == "__del__":
            yield _AT_EXIT, Scoped(node, scope), [function]


def _code_for(handover: Handover, classes: Evaluator) -> str | None:
    """The doubt's code, if a callee runs what it is given in a thread or at exit."""
    callees, has_target = handover.callees, "target" in handover.passed.named
    if any(is_thread_class(classes, callee, has_work=has_target) for callee in callees):
        return _IN_THREAD
    unseen = [origin_of(callee) for callee in callees if not isinstance(callee, Function | Class)]
    names = [name or written_name(handover.callee) for name in (unseen if callees else [""])]
    return next(
        (c for c, runner in _RUNNERS.items() for n in names if re.fullmatch(runner, n)), None
    )


def _late_run(deferral: Deferral, variable: Variable, host: Scope, runner: _Runner) -> LateRun:
    code, path, line, function, _ = runner
    module = variable.imports[0].module
    if code == _IN_THREAD:
        when = "in a thread, where the import can race with another thread's"
    else:
        when = "at exit, when many modules can no longer be imported"
    message = f"`{host.name or 'lambda'}` would import `{module}`, and this has it run {when}"
    hint = f"import `{module}` just before this line with `early-import` and `before`"
    about = f"{host.dotted}:{module}"
    problem = doubt(code, about, path, line, message, f"{hint}, or {LEAVE_OUT}")
    return LateRun(problem, deferral.modules_of(variable.imports), module_name(path), function)
