"""What importing a module changes in other modules, by its own code and by all that this calls."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.changes import changed_by
from hatch_patches.analysis.evaluation.contexts import Class, Context, Function, Global, global_of
from hatch_patches.analysis.evaluation.values import IMPORTERS, Evaluator
from hatch_patches.analysis.modules.imports import STAR, imported_by
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.modules.memory import Memory, Note
from hatch_patches.analysis.names.conditions import conditions
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes, position
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.source import Try

# These bounds keep the cost of one question to a few seconds, whatever is imported.
_MAX_BYTES = 3_000_000
_MAX_BYTES_OF_OTHERS = 300_000
_MAX_CALL_DEPTH = 8
UNKNOWN = Global("", "unknown")
"""What a module changes that only the target's newer Python may be able to parse."""
_SUBCLASSES = ".__subclasses__()"
_Active = ast.stmt | ast.Call | ast.Attribute | ast.Subscript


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
    is_guarded: bool = False
    """Whether such a test does, or the line stands in a `try`."""
    key: str = ""
    """The first literal in the line, such as the name of an environment variable."""
    maker: str = ""
    """The module whose code makes the change."""
    is_asked_for: bool = False
    """Whether the line calls for no result, or the change keeps one of its module's definitions."""


class _ModuleRun(NamedTuple):
    """What one module's code does. It holds no tree, so that later edits can use it again."""

    effects: dict[Effect, None]
    loads: list[str]
    """The modules that it may import. `a.*` stands for any that is directly in `a`."""


_runs: Memory[_ModuleRun] = Memory()


def effects_of(
    library: Library, modules: Sequence[str], loaded: Collection[str]
) -> Iterator[Effect]:
    """What these modules change in others, and what they load of the same packages does.

    The modules that are `loaded` already do not run again.
    """
    pending, seen, size = list(modules), {"", *loaded}, 0
    packages = {module.partition(".")[0] for module in modules}

    def is_near(module: str) -> bool:
        return module.partition(".")[0] in packages or library.is_own(module)

    for module in pending:
        if module in seen or not is_near(module):
            continue
        seen.add(module)
        pending.append(module.rpartition(".")[0])
        file = library.file(module)
        if file and size <= (_MAX_BYTES if library.is_own(module) else _MAX_BYTES_OF_OTHERS):
            size += len(file[1])
            run = _runs.get(module, library, partial(_run_of, module, library))
            for name in run.loads:
                pending += library.below(name[:-2]) if name.endswith(STAR) else [name]
            yield from (e for e in run.effects if _counts(e, library, is_near(e.maker)))


def _counts(effect: Effect, library: Library, is_made_near: bool) -> bool:
    holder, changed = effect.changed
    if effect.changed == UNKNOWN:
        return library.package.python > sys.version_info[:2]
    base = changed.removesuffix(_SUBCLASSES)
    if base != changed and not library.lists_subclasses(base):
        return False
    top = holder.partition(".")[0]
    if effect.is_guarded and not library.file(holder) and library.package.finds(top) is False:
        return False  # It is a call of an optional package, which is not installed.
    # A third package does its own housekeeping. A whole module of theirs is only an item of
    # some container that is changed.
    is_wanted = effect.is_asked_for and not library.file(changed)
    return is_made_near or is_wanted or library.is_own(holder)


def _run_of(module: str, library: Library, note: Note) -> _ModuleRun:
    """A lazy import counts here as one that is made."""
    effects, loads = run = _ModuleRun({}, [])

    def read(name: str) -> Scopes | None:
        return library.scopes(name) if note(name) else None

    if file := read(module):
        calls = Calls(evaluator := Evaluator(read))
        for start, node, context in _run_at_import(calls, file):
            loads += _loaded_by(node, context, evaluator)
            for changed in changed_by(node, context, evaluator) + _bases(node, context, evaluator):
                if changed.module != module:
                    effects[_effect(file, start, node, context, changed)] = None
    elif unparsed := library.file(module):
        effects[Effect(module, unparsed[0], 1, UNKNOWN, is_direct=True, is_sure=True)] = None
    return run


def _run_at_import(calls: Calls, file: Scopes) -> Iterator[tuple[ast.AST, ast.AST, Context]]:
    """Each node that importing a file evaluates, after the module's own node that leads to it."""
    top = calls.evaluator.context(file.module)
    for node in file.module.nodes:
        if isinstance(node, _Active) and not never_at_import(file, node):
            yield node, node, top
    for context, start in calls.reached(calls.at_import(file), _MAX_CALL_DEPTH).items():
        active = _Active | ast.Name if context.scope.declared else _Active
        yield from ((start, n, context) for n in context.scope.nodes if isinstance(n, active))


def _effect(
    file: Scopes, start: ast.AST, node: ast.AST, context: Context, changed: Global
) -> Effect:
    source, maker = file.source, context.scope.file
    is_dropped = isinstance(start, ast.Call) and isinstance(file.parent[start], ast.Expr)
    is_sure = not any(conditions(file, start)) and not any(conditions(maker, node))
    return Effect(
        source.module,
        source.path,
        source.line_of(source.span(start)[0]),
        changed,
        is_direct=node is start and source.block_of[file.statement(node)].owner is source.tree,
        is_sure=is_sure,
        is_guarded=not is_sure or any(isinstance(block, Try) for block in file.ancestors(start)),
        key=_first_literal(start),
        maker=maker.source.module,
        is_asked_for=is_dropped or _keeps_definition(file, node, context),
    )


@lru_cache(maxsize=1)  # One line, such as a `class` statement, may lead to thousands of changes.
def _first_literal(node: ast.AST) -> str:
    literals = [part for part in ast.walk(node) if isinstance(part, ast.Constant)]
    return str(min(literals, key=position).value) if literals else ""


def _keeps_definition(file: Scopes, node: ast.AST, context: Context) -> bool:
    """Whether a change stores one of the file's definitions, which its function was given."""
    if not context.arguments:
        return False
    holder = context.scope.file.statement(node)
    value = holder.value if isinstance(holder, ast.Assign) else node
    names = [part for part in ast.walk(value) if isinstance(part, ast.Name)]
    given = [found for name in names for found in context.arguments.get(name.id, ())]
    return any(isinstance(v, Function | Class) and v.scope.file is file for v in given)


def _bases(node: ast.AST, context: Context, evaluator: Evaluator) -> list[Global]:
    """The lists of subclasses to which a `class` statement adds."""
    if not isinstance(node, ast.ClassDef):
        return []
    mro = evaluator.mro(Class(context.scope.child(node), context))
    kept = filter(None, (global_of(base) for base in mro[1:] if isinstance(base, Class)))
    return [Global(module, dotted + _SUBCLASSES) for module, dotted in kept]


def _loaded_by(node: ast.AST, context: Context, evaluator: Evaluator) -> list[str]:
    """The modules that a node may import. A computed name is taken for any plugin."""
    file = context.scope.file
    if not (isinstance(node, ast.Call) and node.args):
        imports = imported_by(file.source, node)
        return [found.module if found.name == STAR else found.full_name for found in imports]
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
            return [f"{folder + parent if parent.startswith('.') else parent}.*"]
    nodes = [*context.scope.nodes, *file.module.nodes]
    texts = [part.value for part in nodes if isinstance(part, ast.Constant)]
    named = [text for text in texts if isinstance(text, str) and is_within(text, folder)]
    is_loader = not context.scope.function or re.search("iter_modules|walk_packages", file.text)
    return [*named, f"{folder}.*"] if is_loader else named
