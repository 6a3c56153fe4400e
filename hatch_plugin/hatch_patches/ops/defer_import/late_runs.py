"""Warns where the deferred import would be made in a thread, or while Python exits."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.frames import Class, Instance
from hatch_patches.analysis.evaluation.handovers import Handover, Handovers, callee_names, handovers
from hatch_patches.analysis.evaluation.values import written_name
from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.modules.library import Library, is_within
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable

_IN_THREAD, _AT_EXIT = "import-in-thread", "import-at-exit"
_ALWAYS_LOADED = ("builtins", "os", "os.path", "sys", "time")
_SIGNS = r"[tT]hread|Timer|submit|[eE]xecutor|[pP]ool|atexit|[fF]inalize"
_RUNNERS = {
    _IN_THREAD: re.compile(
        r"(.*\.)?(\w*Thread|Timer|to_thread(\.run_sync)?|run_in_(executor|threadpool)|deferToThread)"
        r"|_thread\.start_new\w*"
        r"|.*(ThreadPool\w*|dummy\.Pool)\.(submit|(apply|i?map|starmap)(_async|_unordered)?)"
    ),
    _AT_EXIT: re.compile(
        r"atexit\.register|threading\._register_atexit|weakref\.finalize|.*\.util\.Finalize"
    ),
}
_POOL_OF_UNKNOWN_KIND = re.compile(r"(?i)(?!.*proc).*(executor|pool)\w*\.(submit|map)")


class LateRun(NamedTuple):
    """A warning that holds unless the module is imported before the function is handed over."""

    warning: Problem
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


def _is_unconditional_in(scopes: Scopes, statement: ast.stmt, function: str) -> bool:
    is_direct = isinstance(scopes.source.block_of[statement].owner, Def)
    return is_direct and scopes.around(statement).name == function


def late_runs(deferral: Deferral, search: Handovers) -> Iterator[LateRun]:
    """For each kind and each module that moves, the first place that has it imported that late."""
    hosts = {
        host: variable
        for variable in deferral.variables
        if variable.imports[0].module not in _ALWAYS_LOADED
        for host in variable.hosts
    }
    if not hosts:
        return
    reported = set()
    for file in search.files(_leading_to(deferral, hosts), re.compile(_SIGNS.encode())):
        for code, site, function, scope in _runners(file):
            reached = search.run_by(file, function, scope)
            for host, variable in hosts.items():
                key = code, host, variable.imports[0].module
                if host in reached and key not in reported:
                    reported.add(key)
                    yield _late_run(deferral, variable, host, code, file, Scoped(site, scope))


def _leading_to(deferral: Deferral, hosts: dict[Scope, Variable]) -> set[str]:
    """The names of the file's top-level definitions that may lead to one of these functions."""
    source = deferral.source
    names = {host.name.partition(".")[0] for host in hosts} - {""}
    words = {
        node.name: set(re.findall(r"\w+", source.segment(node)))
        for node in deferral.scopes.module.inner
        if isinstance(node, Def | ast.ClassDef)
    }
    while more := {name for name in words.keys() - names if words[name] & names}:
        names |= more
    return names


def _runners(file: Calls) -> Iterator[tuple[str, ast.AST, ast.expr | Def, Scope]]:
    """Each function that a file has run late: the kind, the place that says so, and its scope."""
    scopes, evaluator = file.scopes, file.evaluator
    aliases = [
        imported.bound
        for imported in all_imports(scopes.source)
        if any(runner.fullmatch(imported.target) for runner in _RUNNERS.values())
    ]
    threads = [node for node in scopes.source.block_of if _is_thread_class(file, node)]
    aliases += [node.name for node in threads if isinstance(node, ast.ClassDef)]
    for call, argument, scope in handovers(file, "|".join([_SIGNS, *aliases])):
        if not isinstance(argument, ast.Constant) and (code := _kind(file, call.func, scope)):
            values = evaluator.at(Scoped(argument, scope))
            is_data = values and all(isinstance(value, Instance) for value in values)
            if not is_data or isinstance(argument, ast.Call):
                yield code, call, argument, scope
                yield from ((code, *given) for given in _given_for(file, argument, scope))
    for node in scopes.source.block_of:
        if isinstance(node, Def):
            if node.name == "run" and scopes.source.block_of[node].owner in threads:
                yield _IN_THREAD, node, node, scopes.around(node)
            for decorator in node.decorator_list:
                if _kind(file, decorator, scopes.around(node)) == _AT_EXIT:
                    yield _AT_EXIT, decorator, node, scopes.around(node)


def _given_for(file: Calls, argument: ast.expr, scope: Scope) -> Iterator[Handover]:
    """If an argument is a parameter, as in a helper that starts threads: what callers pass."""
    bindings = scope.bindings.get(argument.id, ()) if isinstance(argument, ast.Name) else ()
    if isinstance(scope.node, Def) and any(isinstance(node, ast.arg) for node in bindings):
        name = scope.node.name
        for given in handovers(file, name):
            if written_name(given.call).rpartition(".")[2] == name:
                yield given


def _is_thread_class(file: Calls, node: ast.stmt) -> bool:
    if not isinstance(node, ast.ClassDef) or not node.bases:
        return False
    scope = file.scopes.around(node)
    return _is_thread(file, Class(scope.child(node), file.evaluator.frame(scope)))


def _is_thread(file: Calls, cls: Class) -> bool:
    bases = file.evaluator.lineage(cls)
    return any(isinstance(base, str) and base.endswith(("Thread", ".Timer")) for base in bases)


def _kind(file: Calls, callee: ast.expr, scope: Scope) -> str | None:
    """The warning's code, if a callee runs what it is given in a thread or at exit."""
    names, written = callee_names(file, callee, scope), written_name(callee)
    values = file.evaluator.at(Scoped(callee, scope))
    if any(isinstance(value, Class) and _is_thread(file, value) for value in values):
        return _IN_THREAD
    if not names and not values:
        has_pool = "ThreadPoolExecutor(" in file.scopes.text and written.endswith(".submit")
        if has_pool or _POOL_OF_UNKNOWN_KIND.fullmatch(written):
            return _IN_THREAD
        names = [written]
    return next((code for code in _RUNNERS if any(map(_RUNNERS[code].fullmatch, names))), None)


def _late_run(
    deferral: Deferral, variable: Variable, host: Scope, code: str, file: Calls, site: Scoped
) -> LateRun:
    source, module = file.scopes.source, variable.imports[0].module
    if code == _IN_THREAD:
        when = "in a thread, where the import can race with another thread's"
    else:
        when = "at exit, when many modules can no longer be imported"
    message = f"`{host.name or 'lambda'}` would import `{module}`, and this has it run {when}"
    hint = f"import `{module}` just before this line with `early-import` and `before`"
    about = f"{deferral.source.module}.{host.name}:{module}"
    problem = doubt(code, about, source.path, site.node.lineno, message, f"{hint}, or {LEAVE_OUT}")
    function = site.scope.function
    modules = deferral.modules_of(variable.imports)
    return LateRun(problem, modules, source.module, function.name if function else "")
