"""Doubts where the early import overtakes a setting that the module may read as it loads."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.evaluation.calls import Calls, Edge
from hatch_patches.analysis.evaluation.changes import changed_by
from hatch_patches.analysis.evaluation.contexts import Context
from hatch_patches.analysis.evaluation.side_effects import effects_of
from hatch_patches.analysis.evaluation.threads import thread_starts
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes, position, written_name
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.package import Package

_NOT_READ_AT_IMPORT = ("atexit.", "signal.", "_thread.", "logging.")
_MAX_CALL_DEPTH = 4


def settings_after(
    scopes: Scopes, anchor: ast.stmt, module: str, package: Package
) -> Iterator[Problem]:
    """A doubt for each setting that used to come before the module's import."""
    library, source = Library(package, home=scopes), scopes.source
    calls = Calls(Evaluator(library.scopes))
    settings: dict[str, tuple[str, int]] = {}
    loaded = library.surely_loaded([source.module])
    for node, context in _overtaken(calls, scopes, anchor, module):
        file = context.scope.file.source
        imported = [
            found.full_name for found in imported_by(file, node) if library.is_own(found.module)
        ]
        changes = [effect.changed for effect in effects_of(library, imported, loaded)]
        for holder, name in [*changes, *changed_by(node, context, calls.evaluator)]:
            is_own = holder in (source.module, file.module) or is_within(name, module)
            if not is_own and not name.startswith(_NOT_READ_AT_IMPORT):
                settings.setdefault(name, (file.path, position(node)[0]))
    for name, (path, line) in settings.items():
        message = (
            f"`{module}` would be imported at {source.path}:{anchor.lineno}, "
            f"before this changes `{name}`, which it may read as it loads"
        )
        hint = f"first move the setting above line {anchor.lineno} with other edits"
        yield doubt("import-before-setting", f"{module}:{name}", path, line, message, hint)


def _overtaken(
    calls: Calls, scopes: Scopes, anchor: ast.stmt, module: str
) -> Iterator[tuple[ast.AST, Context]]:
    """The nodes that run after the anchor is reached, and before the file imports the module."""
    home = calls.evaluator.context(scopes.around(anchor))
    during = [edge for edge in calls.edges(home) if anchor in scopes.ancestors(edge.node)]
    for start in thread_starts(scopes):
        if anchor in scopes.ancestors(start.statement):
            contexts = map(calls.evaluator.context, start.functions)
            during += [Edge(anchor, context) for context in contexts]
    # What follows the anchor counts only if the import used to come after it.
    if any(_imports(node, home, module) for node in home.scope.nodes):
        following = list(_until_import(home, module, position(anchor)))
        during += [Edge(node, run) for node, _ in following for run in calls.run_by(node, home)]
        yield from following
    for context in calls.reached(during, _MAX_CALL_DEPTH):
        yield from _until_import(context, module, (0, 0))


def _until_import(
    context: Context, module: str, start: tuple[int, int]
) -> Iterator[tuple[ast.AST, Context]]:
    for node in context.scope.nodes:
        if isinstance(node, ast.stmt | ast.expr) and position(node) >= start:
            if _imports(node, context, module):
                return
            if not never_at_import(context.scope.file, node):
                yield node, context


def _imports(node: ast.AST, context: Context, module: str) -> bool:
    match node:
        case ast.Call(args=[ast.Constant(value=str(name)), *_]):
            is_importer = written_name(node).endswith(("import_module", "__import__"))
            return is_importer and is_within(name, module)
    imports = imported_by(context.scope.file.source, node)
    return any(is_within(found.full_name, module) for found in imports)
