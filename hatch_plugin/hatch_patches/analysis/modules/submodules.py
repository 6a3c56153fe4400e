"""The modules of a distribution: where their files are, and which ones an import loads."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source


def path_of(module: str, package: Package) -> str | None:
    """The source file of one of the distribution's modules."""
    stem = module.replace(".", "/")
    paths = () if module.startswith(".") else (f"{stem}/__init__.py", f"{stem}.py")
    return next((path for path in paths if package.read(path) is not None), None)


def has_submodule(source: Source, name: str, package: Package) -> bool:
    """Whether importing a submodule would set this name in the file, an `__init__.py`."""
    stem = source.path.removesuffix("__init__.py") + name
    prefixes = (f"{stem}/", f"{stem}.py", f"{stem}.so", f"{stem}.abi3", f"{stem}.cp")
    return source.is_package and any(path.startswith(prefixes) for path in package.paths())


def loaded_with(modules: Iterable[str], top: str, package: Package) -> set[str]:
    """The modules below the package `top` that importing these ones may load."""
    pending, found = list(modules), set()
    while pending:
        module = pending.pop()
        if module in found or not module.startswith(f"{top}."):
            continue
        found.add(module)
        pending.append(module.rpartition(".")[0])
        if path := path_of(module, package):
            with suppress(Refusal):
                scopes = Scopes(package.source(path))
                for node in scopes.module.nodes:
                    imports = imported_by(scopes.source, node)
                    if imports and not never_at_import(scopes, node):
                        pending += [imported.full_name for imported in imports]
    return found
