"""Code that reads `a.b`, where the patch leaves only `a` imported."""

from __future__ import annotations

import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hatch_patches.analysis.modules.imports import ImportStatement, all_imports, imported_by
from hatch_patches.analysis.names.guards import never_at_import, type_checking_guard
from hatch_patches.analysis.names.scopes import Scope, Scoped, Scopes
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.plan.names.comparison import Comparison, dotted_name, import_of
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source


def unloaded_submodules(change: Comparison) -> Iterator[Problem]:
    """A problem for each submodule that is read, and whose import is removed or was never there."""
    imported_in: dict[Scope, set[str]] = {}
    old_imports = _with_parents(
        imported.module for imported in all_imports(change.old.scopes.source) if imported.is_plain
    )
    for (owner, name), uses in change.uses_by_variable.items():
        imports = [import_of(change.new.scopes, node) for node in owner.bindings.get(name, ())]
        if not imports or not all(imported and imported.is_plain for imported in imports):
            continue
        for use in uses:
            for scope in use.scope.outwards():
                if scope not in imported_in:
                    imported_in[scope] = _with_parents(_imported_in(change.new.scopes, scope))
            in_sight = [imported_in[scope] for scope in use.scope.outwards()]
            parents = _with_parents([dotted_name(change.new.scopes, use.node)])
            absent = [module for module in parents if not any(module in s for s in in_sight)]
            missing = min(absent, key=len, default="")
            if "." in missing and change.new.is_evaluated(use):
                loaded = set().union(*in_sight)
                if problem := _judged(change, use, missing, loaded, missing in old_imports):
                    yield problem


def _judged(
    change: Comparison, use: Scoped, module: str, loaded: set[str], was_imported: bool
) -> Problem | None:
    top, package = module.partition(".")[0], change.package
    is_standard = top in sys.stdlib_module_names
    if not was_imported and (not is_standard or module in change.old.scopes.text):
        return None
    if was_imported and not any(top in pair.rebound for pair in change.pairs):
        return None
    is_visible = is_standard or _source(top, package) is not None
    if is_visible:
        parent = _source(module.rpartition(".")[0], package)
        if not parent or not _source(module, package):
            return None
        is_lazy = not is_standard and "__getattr__" in parent.text
        if is_lazy or module in _loaded_by(loaded, {top}, package):
            return None
    message = f"`{module}` would be used here, and nothing is seen to import it"
    hint = f"keep or add `import {module}`: `import {top}` need not load it"
    return change.problem("unbound-name", use, module, message, hint)


def _imported_in(scopes: Scopes, scope: Scope) -> Iterator[str]:
    """The dotted names that a scope's own statements import at run time."""
    for bindings in scope.bindings.values():
        for node in bindings:
            if (imported := import_of(scopes, node)) and not type_checking_guard(scopes, node):
                yield imported.full_name


def _with_parents(modules: Iterable[str]) -> set[str]:
    return {
        module.rsplit(".", cut)[0] for module in modules for cut in range(module.count(".") + 1)
    }


def _source(module: str, package: Package) -> Source | None:
    """A module of the distribution, or of the running Python's standard library."""
    stem = module.replace(".", "/")
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    for path in (f"{stem}/__init__.py", f"{stem}.py"):
        with suppress(OSError, Refusal):
            file = Path(sysconfig.get_path("stdlib"), path)
            if (data := file.read_bytes() if is_standard else package.read(path)) is not None:
                return Source(path, data)
    return None


def _loaded_by(modules: set[str], tops: Collection[str], package: Package) -> set[str]:
    """These modules, and those that they import in turn from within the packages `tops`."""
    found, pending = set(modules), sorted(modules)
    for module in pending:
        if module.partition(".")[0] in tops and (source := _source(module, package)):
            with suppress(Refusal):
                scopes = Scopes(source)
                nodes = [node for node in scopes.module.nodes if isinstance(node, ImportStatement)]
                nodes = [node for node in nodes if not never_at_import(scopes, node)]
                imports = [imported for node in nodes for imported in imported_by(source, node)]
                more = _with_parents(imported.full_name for imported in imports) - found
                found |= more
                pending += sorted(more)
    return found
