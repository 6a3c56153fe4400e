"""Imports that a patch adds and that fail, and those that it removes although they do work."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.modules.imports import Imported, all_imports, imported_by
from hatch_patches.analysis.modules.library import Library, is_standard
from hatch_patches.analysis.modules.portable import HOOKED
from hatch_patches.analysis.names.conditions import is_dead
from hatch_patches.analysis.names.handlers import survived_by
from hatch_patches.analysis.names.scopes import Scoped, Scopes, position
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, name_problem
from hatch_patches.plan.names.other_modules import lacking
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.syntax.package import Package


def may_fail(scopes: Scopes, statement: ast.stmt, package: Package) -> bool:
    """Whether an import never runs, or its failure is survived."""
    return bool(survived_by(scopes, statement, ImportError)) or is_dead(scopes, statement, package)


def failing_imports(change: Comparison) -> Iterator[Problem]:
    """A doubt for each new import of what is not there, or is not there yet."""
    scopes = change.new.scopes
    known = {imported.full_name for imported in all_imports(change.old.scopes.source)}
    for pair in change.pairs:
        bindings = [n for name in sorted(pair.rebound) for n in pair.new.bindings.get(name, ())]
        for imported in filter(None, map(scopes.import_of, bindings)):
            statement, place = imported.statement, Scoped(imported.statement, pair.new)
            if imported.full_name in known or change.new.is_tested(statement):
                continue
            if may_fail(scopes, statement, change.package):
                continue
            # In a function, an import of what is not installed is often the point of the patch.
            absent = None if pair.new.function else _not_installed(change.library, imported)
            dotted = imported.full_name.removesuffix(".*")
            if absent := absent or lacking(change.library, dotted, modules=imported.module):
                message = f"`{absent}` would be imported here, and is not there"
                hint = "correct the import, or let it fail with `guard-import`"
                yield name_problem("unbound-name", place, absent, message, hint)
            elif not pair.new.outer and (early := _taken_too_early(change, imported)):
                message = f"this import would close a cycle, in which `{early}` is not bound yet"
                hint = "import it in the function that needs it, or further down"
                yield name_problem("unbound-name", place, early, message, hint)


def _not_installed(library: Library, imported: Imported) -> str | None:
    top = imported.module.partition(".")[0]
    is_there = top in ("", HOOKED) or library.is_own(top)
    return None if is_there or library.package.finds(top) is not False else top


def _taken_too_early(change: Comparison, imported: Imported) -> str | None:
    """A name that the imported module, or one that it loads, takes before this one has it."""
    library, source = Library(change.package), change.source
    if imported.is_lazy(source, change.package.python) or not library.file(imported.module):
        return None
    later = {
        name
        for name, bindings in change.new.module.bindings.items()
        if bindings and position(bindings[0]) > position(imported.statement)
    }
    # The packages above this module have been started before it.
    loaded = library.surely_loaded([imported.full_name], done=with_parents(source.module))
    for dotted in sorted(loaded):
        module, _, name = dotted.rpartition(".")
        if module == source.module and name in later and not library.file(dotted):
            return dotted
    return None


def removed_effects(change: Comparison) -> Iterator[Problem]:
    """A doubt for each change that was made by an import which nothing read, and which is gone."""
    old, source = change.old.scopes, change.source
    gone = [
        imported
        for statement in old.source.tree.body
        for imported in imported_by(old.source, statement)
        if imported.bound in change.globals and not is_standard(imported.module)
    ]
    if not gone:
        return
    kept = {imported.full_name for imported in all_imports(change.package.source(source.path))}
    if not (gone := [i for i in gone if i.full_name not in kept and not old.reads(i.bound)]):
        return
    from hatch_patches.ops.defer_import.outside_state import MovedImport, lost_effects  # Slow.

    modules = [i.full_name if change.library.file(i.full_name) else i.module for i in gone]
    moved = [MovedImport(source.path, 1, [module], ()) for module in dict.fromkeys(modules)]
    fate, hint = "no longer be made", "keep the import, unless nothing needs that change"
    yield from lost_effects(change.package, source.module, moved, fate, hint)
