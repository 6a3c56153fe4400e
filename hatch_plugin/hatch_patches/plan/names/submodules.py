"""Code that reads `a.b`, where the patch leaves only `a` imported."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.modules.library import is_standard
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Scope
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, dotted_name, name_problem
from hatch_patches.syntax.module_names import is_within, with_parents


def unloaded_submodules(change: Comparison) -> Iterator[Problem]:
    """A doubt for each submodule that is read, and whose import is removed or was never there."""
    scopes, old = change.new.scopes, change.old.scopes
    imported = {
        module
        for found in all_imports(old.source)
        if found.is_plain
        for module in with_parents(found.module)
    }
    rebound = {name for pair in change.pairs for name in pair.rebound}
    in_sight = cache(_imported_in)
    is_unloaded = cache(partial(_is_unloaded, change))
    for (owner, name), uses in change.uses_by_variable.items():
        imports = [scopes.import_of(node) for node in owner.bindings.get(name, ())]
        if not imports or not all(found and found.is_plain for found in imports):
            continue
        for use in uses:
            loaded, parts = in_sight(use.scope), with_parents(dotted_name(scopes, use.node))
            module = next((part for part in parts[1:] if part not in loaded), "")
            was_imported = module in imported
            is_touched = name in rebound if was_imported else module not in old.text
            if (
                is_touched
                and change.new.is_evaluated(use)
                and is_unloaded(module, loaded, was_imported)
            ):
                message = f"`{module}` would be used here, and nothing is seen to import it"
                hint = f"keep or add `import {module}`: `import {name}` need not load it"
                yield name_problem("unbound-name", use, module, message, hint)


def _is_unloaded(
    change: Comparison, module: str, loaded: frozenset[str], was_imported: bool
) -> bool:
    """Whether a dotted name is a module, which neither these imports nor its package provide."""
    library, (parent, _, name) = change.library, module.rpartition(".")
    if not library.file(top := module.partition(".")[0]):
        return was_imported
    if not library.file(module) or not (package := library.scopes(parent)):
        return False
    if module in library.surely_loaded(other for other in loaded if is_within(other, top)):
        return False
    dynamic = library.dynamic(package)
    return not dynamic.binds(name) and (is_standard(top) or not dynamic.makes_names)


def _imported_in(innermost: Scope) -> frozenset[str]:
    """The dotted names that a scope, and those around it, import at run time."""
    scopes = innermost.file
    return frozenset(
        module
        for scope in innermost.outwards()
        for bindings in scope.bindings.values()
        for imported in filter(None, map(scopes.import_of, bindings))
        if not type_checking_guard(scopes, imported.statement)
        for module in with_parents(imported.full_name)
    )
