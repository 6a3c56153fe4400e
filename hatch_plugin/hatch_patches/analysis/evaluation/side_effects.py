"""What importing a module changes in other modules: a registry, a setting, someone's class.

Where a function has source, its code is followed. Where it has none, a call whose result is dropped
is taken to be made for a change.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.contexts import (
    Class,
    Context,
    Function,
    Global,
    Opaque,
    Value,
    global_of,
    origin_of,
)
from hatch_patches.analysis.evaluation.values import IMPORTERS, Evaluator
from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.conditions import conditions
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scoped, Scopes, position, written_name
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Definition, Try

# These bounds keep the cost of one question to a few seconds, whatever is imported.
_MAX_BYTES = 3_000_000
_MAX_BYTES_OF_OTHERS = 300_000
_MAX_CALL_DEPTH = 8

# What follows are facts about the standard library, whose source is not read.
CONTAINER_CHANGES = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault"}
CONTAINER_CHANGES |= {"pop", "remove", "discard", "clear", "__setitem__"}
REPORTS = ("print", "warn", "debug", "info", "warning", "error", "exception", "critical", "log")
_CHANGE_AND_RETURN = ("atexit.register", "signal.signal", "locale.setlocale", "os.umask")
_CHANGES_NOTHING_SHARED = re.compile(
    r"(abc|bisect|collections|copyreg|functools|heapq|importlib|io|numbers|operator|re)\..*"
    r"|(threading|typing)\..*|builtins\.\w+(\.__\w+__)?|os\.PathLike\..*|sys\.(exit|std\w+\.\w+)|time\.sleep"
)


class Effect(NamedTuple):
    """A line that runs when its module is imported, and changes an object."""

    module: str
    path: str
    line: int
    changed: Global
    """The object, or a function without source that changes one."""
    is_direct: bool
    """Whether the line stands in no block, and makes the change without a call that has source."""
    is_sure: bool
    """Whether no test stands before the line, or before the change that it leads to."""
    key: str
    """The first literal in the line, such as the name of an environment variable."""


def effects_of(
    library: Library, calls: Calls, modules: Sequence[str], loaded: Collection[str]
) -> Iterator[Effect]:
    """What these modules change in others, and what they load of the same packages does.

    The modules that are `loaded` already do not run again.
    """
    pending, seen, size = list(modules), {"", *loaded}, 0
    packages = {module.partition(".")[0] for module in modules}
    for module in pending:
        is_own = library.is_own(module)
        if module in seen or not (is_own or module.partition(".")[0] in packages):
            continue
        seen.add(module)
        pending.append(module.rpartition(".")[0])
        if size > (_MAX_BYTES if is_own else _MAX_BYTES_OF_OTHERS):
            continue
        if not (file := library.scopes(module)):
            continue
        size += len(file.source.data)
        for start, node, context in _run_at_import(calls, file):
            pending += _loaded_by(node, context, calls.evaluator, library)
            changes = changed_by(node, context, calls.evaluator)
            if isinstance(node, ast.ClassDef):
                changes += _listed_as_subclass(node, context, calls.evaluator, library)
            maker = context.scope.file.source.module
            if changes and not (library.is_own(maker) or maker.partition(".")[0] in packages):
                is_wanted = _is_asked_for(start, file, node, context)
                # A whole module of theirs is only an item of some container that is changed.
                changes = [
                    found
                    for found in changes
                    if library.is_own(found.module)
                    or (is_wanted and not library.file(found.dotted))
                ]
            for changed in changes:
                if changed.module != module:
                    yield _effect(file, start, Scoped(node, context.scope), changed)


def _is_asked_for(start: ast.AST, file: Scopes, node: ast.AST, context: Context) -> bool:
    """Whether a third package's change is for the file, and no housekeeping of its own.

    It is if the file calls for no result, or if the change keeps one of the file's definitions.
    """
    if isinstance(start, ast.Call) and isinstance(file.parent[start], ast.Expr):
        return True
    holder = context.scope.file.statement(node)
    value = holder.value if isinstance(holder, ast.Assign) else node
    names = [part for part in ast.walk(value) if isinstance(part, ast.Name)]
    given = [found for name in names for found in context.arguments.get(name.id, ())]
    return any(isinstance(v, Function | Class) and v.scope.file is file for v in given)


def _run_at_import(calls: Calls, file: Scopes) -> Iterator[tuple[ast.AST, ast.AST, Context]]:
    """Each node that importing a file evaluates, after the module's own node that leads to it."""
    top = calls.evaluator.context(file.module)
    for node in file.module.nodes:
        is_active = isinstance(node, ast.stmt | ast.Call | ast.Attribute | ast.Subscript)
        if is_active and not never_at_import(file, node):
            yield node, node, top
    for context, start in calls.reached(calls.at_import(file), _MAX_CALL_DEPTH).items():
        yield from ((start, node, context) for node in context.scope.nodes)


def _effect(file: Scopes, node: ast.AST, change: Scoped, changed: Global) -> Effect:
    source = file.source
    is_sure = not any(conditions(file, node)) and not any(
        conditions(change.scope.file, change.node)
    )
    is_direct = change.node is node and source.block_of[file.statement(node)].owner is source.tree
    literals = [part for part in ast.walk(node) if isinstance(part, ast.Constant)]
    key = str(min(literals, key=position).value) if literals else ""
    line = source.line_of(source.span(node)[0])
    return Effect(source.module, source.path, line, changed, is_direct, is_sure, key)


def changed_by(node: ast.AST, context: Context, evaluator: Evaluator) -> list[Global]:
    """What one node itself changes for good, without the functions that it calls."""
    changed = list(filter(None, _changed_by(node, context, evaluator)))
    return [] if changed and _is_harmless(node, context, changed) else changed


def _changed_by(node: ast.AST, context: Context, evaluator: Evaluator) -> Iterator[Global | None]:
    file = context.scope.file
    match node:
        case ast.Attribute(attr="__module__" | "__doc__" | "__name__" | "__qualname__"):
            pass
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            for owner in evaluator.objects(node.value, context):
                is_named = isinstance(owner, str)
                yield Global(str(owner), f"{owner}.{node.attr}") if is_named else global_of(owner)
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            owners = evaluator.objects(node.value, context)
            if "sys.modules" not in owners or "__name__" not in ast.unparse(node.slice):
                yield from map(global_of, owners)
        case ast.Name(name, ast.Store()) if isinstance(
            context.scope.declared.get(name), ast.Global
        ):
            yield Global(file.source.module, f"{file.source.module}.{name}")
        case ast.AugAssign(ast.Name() as target, _, ast.List() | ast.Dict() | ast.Set()):
            yield from map(global_of, evaluator.objects(target, context))
        case ast.Call():
            is_dropped = isinstance(file.parent[node], ast.Expr)
            for callee in evaluator.objects(node.func, context):
                if callee in ("builtins.setattr", "builtins.delattr") and node.args:
                    yield from map(global_of, evaluator.objects(node.args[0], context))
                else:
                    yield _changed_by_calling(callee, is_dropped=is_dropped)
    for decorator in node.decorator_list if isinstance(node, Definition) else ():
        written = decorator.func if isinstance(decorator, ast.Call) else decorator
        for callee in evaluator.objects(written, context):
            # As in `@app.route("/")`: an object that is given a definition is there to keep it.
            is_method = isinstance(callee, Opaque) and not isinstance(callee.owner, str)
            keeps = is_method and last_name(written) not in ("setter", "getter", "deleter")
            yield _changed_by_calling(callee, is_dropped=keeps)


def _changed_by_calling(callee: Value, *, is_dropped: bool) -> Global | None:
    """What a function without source changes. `is_dropped` says that its result is not used."""
    if not isinstance(callee, str | Opaque):
        return None
    origin = origin_of(callee)
    owner, _, name = callee.rpartition(".") if isinstance(callee, str) else ("", "", callee.name)
    if name in CONTAINER_CHANGES and isinstance(callee, Opaque):
        return global_of(callee)
    if name in REPORTS or _CHANGES_NOTHING_SHARED.fullmatch(origin):
        return None
    # `os.remove` and `numpy.append` are functions of a module, and no methods of a container.
    if name in CONTAINER_CHANGES and "." in owner and (is_dropped or name == "setdefault"):
        return global_of(owner)
    return global_of(callee) if is_dropped or origin in _CHANGE_AND_RETURN else None


def _listed_as_subclass(
    node: ast.ClassDef, context: Context, evaluator: Evaluator, library: Library
) -> Iterator[Global]:
    for base in evaluator.mro(Class(context.scope.child(node), context))[1:]:
        kept = global_of(base)
        if kept and isinstance(base, Class) and library.lists_subclasses(base.scope.name):
            yield kept._replace(dotted=f"{kept.dotted}.__subclasses__()")


def _is_harmless(node: ast.AST, context: Context, changed: Sequence[Global]) -> bool:
    """Whether a change only fills a cache, or is undone at the end of a `with`."""
    withs = [
        holder for holder in context.scope.file.ancestors(node) if isinstance(holder, ast.With)
    ]
    managers = [written_name(item.context_expr) for holder in withs for item in holder.items]
    if any(manager.endswith("catch_warnings") for manager in managers):
        return True
    has_source = all(kept.module != kept.dotted for kept in changed)
    return has_source and _fills_cache(node, context)


def _fills_cache(node: ast.AST, context: Context) -> bool:
    """Whether a function stores something of its own making where it has looked for it first."""
    statement, scope = context.scope.file.statement(node), context.scope
    if not scope.function or not isinstance(statement, ast.Assign) or isinstance(node, ast.Call):
        return False
    for part in ast.walk(statement.value):
        if isinstance(part, ast.Name) and part.id in scope.bindings:
            given = context.arguments.get(part.id, ())
            is_code = any(isinstance(value, Function | Class) for value in given)
            if is_code or (
                isinstance(scope.bindings[part.id][0], ast.arg) and part is statement.value
            ):
                return False
    place = ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
    looks = [
        part
        for part in scope.nodes
        if isinstance(part, ast.Name | ast.Attribute)
        and position(part) < position(statement)
        and ast.unparse(part) == place
    ]
    tests = [part for part in scope.nodes if isinstance(part, ast.If | Try)]
    refuses = any(isinstance(test.body[0], ast.Raise) for test in tests)
    is_returned = any(isinstance(part, ast.Return) for part in scope.nodes)
    return bool(looks and tests) and not refuses and (is_returned or isinstance(node, ast.Name))


def _loaded_by(
    node: ast.AST, context: Context, evaluator: Evaluator, library: Library
) -> list[str]:
    """The modules that a node may import. A computed name is taken for any plugin."""
    file = context.scope.file
    if not (isinstance(node, ast.Call) and node.args):
        return [found.full_name for found in imported_by(file.source, node)]
    if not any(callee in IMPORTERS for callee in evaluator.values(node.func, context)):
        return []
    folder = file.source.module if file.source.is_package else file.source.module.rpartition(".")[0]
    match node.args[0]:
        case ast.Constant(value=str(name)):
            return [folder + name if name.startswith(".") else name]
        case (
            ast.JoinedStr(values=[ast.Constant(value=str(start)), *_])
            | ast.BinOp(left=ast.Constant(value=str(start)))
        ) if start.strip("."):
            parent = start.rpartition(".")[0]
            return library.below(folder + parent if parent.startswith(".") else parent)
    nodes = [*context.scope.nodes, *file.module.nodes]
    texts = [part.value for part in nodes if isinstance(part, ast.Constant)]
    named = [text for text in texts if isinstance(text, str) and is_within(text, folder)]
    is_loader = not context.scope.function or re.search("iter_modules|walk_packages", file.text)
    return [*named, *(library.below(folder) if is_loader else ())]
