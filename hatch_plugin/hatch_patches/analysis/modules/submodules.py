"""Where the files of a distribution's modules are."""

from __future__ import annotations

from hatch_patches.syntax.module_names import source_paths
from hatch_patches.syntax.package import Package, paths_starting
from hatch_patches.syntax.source import Source


def path_of(module: str, package: Package) -> str | None:
    """The source file of one of the distribution's modules."""
    return next((path for path in source_paths(module) if package.read(path) is not None), None)


def has_submodule(source: Source, name: str, package: Package) -> bool:
    """Whether importing a submodule would set this name in the file, an `__init__.py`."""
    stem = source.path.removesuffix("__init__.py") + name
    prefixes = (f"{stem}/", f"{stem}.py", f"{stem}.so", f"{stem}.abi3", f"{stem}.cp")
    return source.is_package and any(paths_starting(package, prefix) for prefix in prefixes)
