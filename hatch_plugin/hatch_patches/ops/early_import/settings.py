"""Doubts where the early import overtakes a setting that the module may read as it loads."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.objects import Objects, holder_of, name_of
from hatch_patches.analysis.evaluation.side_effects import changed_by
from hatch_patches.analysis.evaluation.threads import thread_starts
from hatch_patches.analysis.evaluation.values import written_name
from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.modules.library import Library, is_within
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes, position
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.syntax.package import Package

_NOT_READ_AT_IMPORT = ("atexit.", "signal.", "threading.", "logging.")


def settings_after(
    scopes: Scopes, anchor: ast.stmt, module: str, package: Package
) -> Iterator[Problem]:
    """A doubt for each setting that used to come before the module's import."""
    source, objects = scopes.source, Objects(Library(package))
    for node, scope in _overtaken(Calls(scopes), anchor, module):
        changed = changed_by(node, objects.context_of(scopes, scope), objects)
        if not changed or holder_of(changed) in (None, source.module):
            continue
        name = name_of(changed)
        if not is_within(name, module) and not name.startswith(_NOT_READ_AT_IMPORT):
            message = (
                f"`{module}` would be imported at line {anchor.lineno}, before this changes "
                f"`{name}`, which it may read as it loads"
            )
            hint = f"first move the setting above line {anchor.lineno} with other edits"
            about = f"{module}:{name}"
            yield doubt("import-before-setting", about, source.path, node.lineno, message, hint)


def _overtaken(calls: Calls, anchor: ast.stmt, module: str) -> Iterator[Scoped]:
    """The nodes that run after the anchor is reached, and before the file imports the module."""
    scopes = calls.scopes
    home = scopes.around(anchor)
    steps = calls.steps(calls.evaluator.frame(home))
    during = [step for step in steps if anchor in scopes.ancestors(step.node)]
    run = [frame.scope for frame in calls.reached(during)]
    for start in thread_starts(scopes.source, calls):
        if anchor in scopes.ancestors(start.statement):
            functions = [node for node in start.functions if isinstance(node, Def)]
            run += [scopes.around(function).child(function) for function in functions]
    for scope in dict.fromkeys(run):
        yield from _until_import(scopes, scope, module, (0, 0))
    # What follows the anchor counts only if the import used to come after it.
    if any(_imports(scopes, node, module) for node in home.nodes):
        yield from _until_import(scopes, home, module, position(anchor))


def _until_import(
    scopes: Scopes, scope: Scope, module: str, start: tuple[int, int]
) -> Iterator[Scoped]:
    for node in scope.nodes:
        if isinstance(node, ast.stmt | ast.expr) and position(node) >= start:
            if _imports(scopes, node, module):
                return
            if not never_at_import(scopes, node):
                yield Scoped(node, scope)


def _imports(scopes: Scopes, node: ast.AST, module: str) -> bool:
    match node:
        case ast.Call(args=[ast.Constant(value=str(name)), *_]):
            is_importer = written_name(node).endswith(("import_module", "__import__"))
            return is_importer and is_within(name, module)
    return any(is_within(found.full_name, module) for found in imported_by(scopes.source, node))
