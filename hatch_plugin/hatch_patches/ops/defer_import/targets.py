"""Finds the imports that an edit means in a file, and says what becomes of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from hatch_patches.analysis.modules.imports import STAR, Imported, absolute, all_imports
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.analysis.names.unbound import failing_uses
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import import (
    bindings,
    compilers,
    lookups,
    optional,
    timing,
    type_hints,
    visibility,
)
from hatch_patches.ops.defer_import.deferral import Deferral
from hatch_patches.ops.defer_import.doubts import doubts_about
from hatch_patches.ops.defer_import.params import DeferImport
from hatch_patches.ops.defer_import.rewrite import rewrite
from hatch_patches.ops.shared.base import Found, Miss
from hatch_patches.ops.shared.import_choice import absent_names, may_name, missing_import
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

_MOVED, _OPTIONAL, _LAZY = "moved into functions", "moved with its `try`", "made lazy"
_ALL = (_MOVED, _OPTIONAL, _LAZY)
# Each check, with the forms of a deferral that it concerns. The first to refuse is reported.
_CHECKS = {
    bindings.is_a_star: _ALL,
    bindings.conditional: (_MOVED,),
    bindings.rebound: (_MOVED,),
    optional.rebound: (_OPTIONAL,),
    optional.tested_in_sys_modules: (_OPTIONAL,),
    bindings.read_by_python: _ALL,
    bindings.overwritten_by_star: (_MOVED, _OPTIONAL),
    bindings.confused_with_submodule: _ALL,
    bindings.changed_at_origin: _ALL,
    bindings.under_temporary_setting: _ALL,
    bindings.clashes_in_function: (_MOVED,),
    timing.needed_at_import: _ALL,
    visibility.unused: _ALL,
    visibility.lost_to_stars: (_MOVED, _OPTIONAL),
    timing.called_at_import: _ALL,
    timing.called_when_imports_fail: _ALL,
    compilers.compiled: _ALL,
    type_hints.evaluated: (_MOVED, _OPTIONAL),
    lookups.looked_up: _ALL,
    lookups.listed_as_local: (_MOVED,),
}


def find(edit: DeferImport, path: str, package: Package) -> Found:
    source = package.source(path)
    selected, starred = _selected(edit, source), _stars_behind(edit, source)
    if not selected and not starred:
        return Found()
    scopes = Scopes(source)
    selected, starred = (
        [found for found in imports if not never_at_import(scopes, found.statement)]
        for imports in (selected, starred)
    )
    targets = [imported for imported in selected if not scopes.around(imported.statement).function]
    if not targets and any(scopes.reads(name) for name in edit.names):
        targets = starred
        selected += targets
    # A function that still reads the global shows that the name has gone, and has not moved.
    if not targets and (
        not selected or failing_uses(source, [imported.bound for imported in selected], package)
    ):
        return Found()
    line = (targets or selected)[0].statement.lineno
    absent = list(absent_names(edit, selected, path, package, _selected))  # type: ignore[type-var]
    if absent and not any(imported.name == STAR for imported in selected):
        return Found([line], problems=absent) if targets else Found()
    eager = [found for found in targets if not found.is_lazy(source, package.oldest_python)]
    # A `message` needs a `try`, and so even a lazy import has to move.
    moving = targets if edit.message else eager
    deferral = Deferral(edit, package, scopes, moving or targets)
    if not moving:
        early = list(islice(timing.still_loaded(deferral, selected), 1))
        return Found([line], problems=early) if early else Found(fixed=[line])
    if problems := list(dict.fromkeys(_problems(deferral))):
        return Found([line], problems=problems)
    return Found([line], change=rewrite(deferral), confirm=doubts_about(deferral).remaining)


def _problems(deferral: Deferral) -> Iterator[Problem]:
    """For each name, the first reason why it cannot move."""
    cleared = []
    for variable in deferral.variables:
        form = _LAZY if deferral.is_lazy else _OPTIONAL if variable.optional else _MOVED
        checks = (check for check, forms in _CHECKS.items() if form in forms)
        reasons = (problem for check in checks for problem in check(deferral, variable))
        if first := list(islice(reasons, 1)):
            yield from first
        else:
            cleared.append(variable)
    if not deferral.is_lazy:
        yield from visibility.seen_by_others(deferral, cleared)


def _selected(edit: DeferImport, source: Source) -> list[Imported]:
    """The imports, at any depth, that the edit's `module` and `names` select."""
    module = absolute(source, edit.module)
    last = module.rpartition(".")[2]
    is_own = f"{source.module}.".startswith(f"{module}.")
    has_module = last in source.text or not last.isascii() or is_own
    if not has_module or not may_name(edit.names, source):
        return []

    def selects(imported: Imported) -> bool:
        if edit.names and not any(map(imported.is_called, edit.names)):
            return False
        # Importing a submodule imports the module too, unless the file is part of that module.
        below = imported.module.startswith(f"{module}.") and not (
            imported.name and (edit.names or is_own)
        )
        return below or imported.is_from(module)

    return [imported for imported in all_imports(source) if selects(imported)]


def _stars_behind(edit: DeferImport, source: Source) -> list[Imported]:
    """The star imports of the module, which bring the edit's names without spelling them."""
    if not any(name in source.text for name in edit.names):
        return []
    stars = (imported for imported in all_imports(source) if imported.name == STAR)
    return [star for star in stars if star.is_from(edit.module)]


def miss(edit: DeferImport, paths: Sequence[str], package: Package) -> Miss:
    missed = missing_import(edit.module, edit.names, paths, package)
    return missed._replace(expected=missed.expected.replace("an import", "a module-level import"))
