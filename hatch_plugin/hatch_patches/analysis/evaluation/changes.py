"""What one node changes for good: a registry, a setting, someone's class.

A call of a function with no source is taken to be made for a change if its result is dropped.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.evaluation.contexts import (
    Class,
    Context,
    Function,
    Global,
    Opaque,
    Value,
    class_or_self,
    global_of,
    origin_of,
)
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.names.scopes import position, written_name
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Definition, Try

# What follows are facts about the standard library, whose source is not read.
CONTAINER_CHANGES = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault"}
CONTAINER_CHANGES |= {"pop", "remove", "discard", "clear", "__setitem__"}
LOGGING_METHODS = ("debug", "info", "warn", "warning", "error", "exception", "critical", "log")
_CHANGE_AND_RETURN = ("atexit.register", "signal.signal", "locale.setlocale", "os.umask")
_CHANGES_NOTHING_SHARED = re.compile(
    r"(abc|bisect|collections|copyreg|functools|heapq|importlib|io|numbers|operator|re)\..*"
    r"|(threading|typing)\..*|builtins\.\w+(\.__\w+__)?|os\.PathLike\..*|sys\.(exit|std\w+\.\w+)"
    r"|time\.sleep|warnings\.warn(_explicit)?|multiprocessing\.allow_connection_pickling"
)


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
                elif not _only_logs(callee, evaluator) and not _gives_a_message(node):
                    yield _changed_by_calling(callee, is_dropped=is_dropped)
    for decorator in node.decorator_list if isinstance(node, Definition) else ():
        written = decorator.func if isinstance(decorator, ast.Call) else decorator
        for callee in evaluator.objects(written, context):
            # As in `@app.route("/")`: an object that is given a definition is there to keep it.
            is_method = isinstance(callee, Opaque) and not isinstance(callee.owner, str)
            keeps = is_method and last_name(written) not in ("setter", "getter", "deleter")
            yield _changed_by_calling(callee, is_dropped=keeps)


def _gives_a_message(call: ast.Call) -> bool:
    """Whether a call has the interface that other loggers share with `logging`."""
    match call:
        case ast.Call(ast.Attribute(attr=name), [ast.Constant(str()) | ast.JoinedStr(), *_]):
            return name in LOGGING_METHODS
    return False


def _only_logs(callee: Value, evaluator: Evaluator) -> bool:
    """Whether it emits a message through `logging`: the module, or an object that stems from it."""
    origins = [callee]
    if isinstance(callee, Opaque) and isinstance(kind := class_or_self(callee.owner), Class):
        origins = [Opaque(base, callee.name) for base in evaluator.mro(kind)]
    paths = (origin_of(origin).split(".") for origin in origins)
    return any(path[0] == "logging" and path[-1] in LOGGING_METHODS for path in paths)


def _changed_by_calling(callee: Value, *, is_dropped: bool) -> Global | None:
    """What a function without source changes. `is_dropped` says that its result is not used."""
    if not isinstance(callee, str | Opaque):
        return None
    origin = origin_of(callee)
    owner, _, name = callee.rpartition(".") if isinstance(callee, str) else ("", "", callee.name)
    if name in CONTAINER_CHANGES and isinstance(callee, Opaque):
        return global_of(callee)
    if _CHANGES_NOTHING_SHARED.fullmatch(origin):
        return None
    # `os.remove` and `numpy.append` are functions of a module, and no methods of a container.
    if name in CONTAINER_CHANGES and "." in owner and (is_dropped or name == "setdefault"):
        return global_of(owner)
    return global_of(callee) if is_dropped or origin in _CHANGE_AND_RETURN else None


def _is_harmless(node: ast.AST, context: Context, changed: Sequence[Global]) -> bool:
    """Whether a change only fills a cache, or is undone at the end of a `with`."""
    withs = (block for block in context.scope.file.ancestors(node) if isinstance(block, ast.With))
    managers = (item.context_expr for block in withs for item in block.items)
    if any(written_name(manager).endswith("catch_warnings") for manager in managers):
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
            is_parameter = isinstance(scope.bindings[part.id][0], ast.arg)
            if is_code or (is_parameter and part is statement.value):
                return False
    place = ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
    reads = (part for part in scope.nodes if isinstance(part, ast.Name | ast.Attribute))
    looks = any(position(r) < position(statement) and ast.unparse(r) == place for r in reads)
    tests = [part for part in scope.nodes if isinstance(part, ast.If | Try)]
    refuses = any(isinstance(test.body[0], ast.Raise) for test in tests)
    is_returned = any(isinstance(part, ast.Return) for part in scope.nodes)
    return bool(looks and tests) and not refuses and (is_returned or isinstance(node, ast.Name))
