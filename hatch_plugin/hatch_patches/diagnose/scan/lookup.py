"""Decides whether an import is sure to fail. Whatever cannot be known counts as there."""

from __future__ import annotations

import os
from functools import cache
from types import ModuleType
from typing import NamedTuple

from hatch_patches.analysis.modules.dynamic_names import DynamicNames
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.lazy_exports import lazy_exports
from hatch_patches.analysis.modules.overview import ImportSite
from hatch_patches.analysis.modules.portable import is_portable
from hatch_patches.diagnose.scan import stdlib
from hatch_patches.diagnose.scan.modules import Modules
from hatch_patches.model.problems import Refusal

_OF_EVERY_MODULE = frozenset(
    [*dir(ModuleType), *dir(ModuleType("")), "__file__", "__path__", "__cached__", "__builtins__"]
) | {STAR}


class Missing(NamedTuple):
    """A name or a module that an import asks for, and that is not there."""

    holder: str
    """The module that lacks it; empty if the standard library does."""
    name: str
    is_module: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.holder, self.name


class Lookup:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._dynamic_names = cache(self._read_dynamic_names)
        self._lazy_exports = cache(self._read_lazy_exports)
        self._missing_module = cache(self._find_missing_module)
        self._lacks = cache(self._is_lacking)

    def missing_from(self, site: ImportSite) -> list[Missing]:
        """What an import will not find. In the standard library, `stdlib.lacking` confirms it."""
        if site.module.startswith(".") or stdlib.is_replaced(self._modules, site.module):
            return []
        if not self._modules.locate(site.module):
            if missing := self._missing_module(site.module):
                return [missing]
            if not stdlib.contains(self._modules, site.module):  # `os.path` has no file.
                return []
        return [
            Missing(site.module, name, is_module=False)
            for name in site.names
            if self._lacks(site.module, name)
        ]

    def names_in(self, module: str) -> set[str]:
        """A module's names, with those from its star imports, and its submodules."""
        names = self._submodules(module)
        for origin in self._with_stars(module):
            if file := self._modules.file(origin):
                names |= self._modules.summary(file).names
        return names - {STAR}

    def _submodules(self, module: str) -> set[str]:
        """The names in a package's folders, even of stubs and of other Pythons' extensions."""
        found = self._modules.locate(module)
        folders = found.folders if found else ()
        readable = [folder for folder in folders if os.access(folder, os.R_OK)]
        return {entry.partition(".")[0] for folder in readable for entry in os.listdir(folder)}

    def _with_stars(self, module: str) -> list[str]:
        """A module, and all those whose names reach it through star imports."""
        modules = [module]
        for importer in modules:
            if file := self._modules.file(importer):
                stars = self._modules.summary(file).stars
                modules += [star for star in stars if star not in modules]
        return modules

    def _read_dynamic_names(self, module: str) -> DynamicNames | None:
        """None for a module whose source cannot be read."""
        file = self._modules.file(module)
        if file and self._modules.summary(file).readable:
            return DynamicNames(file.source())
        return None

    def _read_lazy_exports(self, module: str) -> frozenset[str] | None:
        """None unless it is a lazy module whose source, or stub, lists all that it offers."""
        file = self._modules.file(module)
        if not (file and self._modules.summary(file).readable):
            return None
        stub = file._replace(location=f"{file.location}i")
        try:
            return lazy_exports(
                file.source(), stub.source() if os.path.exists(stub.location) else None
            )
        except (OSError, Refusal, RecursionError):
            return None

    def _find_missing_module(self, module: str) -> Missing | None:
        """The first part of a dotted name that is sure not to exist."""
        holder, _, name = module.rpartition(".")
        if not holder:
            is_stdlib = stdlib.is_in_other_versions(self._modules, name)
            return Missing("", name, is_module=True) if is_stdlib else None
        if not self._modules.locate(holder):
            return self._missing_module(holder)
        if name in self._submodules(holder) or self._may_make_modules(holder):
            return None
        return Missing(holder, name, is_module=True)

    def _may_make_modules(self, module: str) -> bool:
        dynamic = self._dynamic_names(module)
        if dynamic is None:  # An extension; or a namespace package, to which anyone may add.
            return True
        above = [module.rsplit(".", up)[0] for up in range(1, module.count(".") + 1)]
        found = self._modules.locate(module)
        return (
            dynamic.makes_modules
            or self._has_helper(module, dynamic)
            or (bool(found and not found.folders) and dynamic.makes_names)
            or any(parent.makes_modules for parent in map(self._dynamic_names, above) if parent)
        )

    def needs_parsing(self, site: ImportSite) -> bool:
        """Whether the imported module must be parsed to tell if it has all the names."""
        evident = all(self._is_evident(site.module, name) for name in site.names)
        return not evident and not stdlib.contains(self._modules, site.module)

    def _is_evident(self, module: str, name: str) -> bool:
        """Whether a module is seen to have a name without being parsed."""
        file = self._modules.file(module)
        if name in _OF_EVERY_MODULE or (file and self._modules.defines(file, name)):
            return True
        return bool(file and file.is_package and self._modules.locate(f"{module}.{name}"))

    def _is_lacking(self, module: str, name: str) -> bool:
        if self._is_evident(module, name):
            return False
        if stdlib.contains(self._modules, module):
            return is_portable(module, name, self._modules.interpreter.markers["sys_platform"])
        return not self._may_have(module, name, set())

    def _may_have(self, module: str, name: str, seen: set[str]) -> bool:
        """Whether a module may have a name in any way. `seen` stops cycles of star imports."""
        seen.add(module)
        file = self._modules.file(module)
        if file is None or self._is_evident(module, name):
            return True
        summary = self._modules.summary(file)
        if name in summary.names:
            return True
        offered = self._lazy_exports(module)
        if offered is None and "__getattr__" in summary.names:
            return True
        for origin in summary.stars:
            if origin not in seen and self._may_have(origin, name, seen):
                dynamic = self._dynamic_names(origin)
                if dynamic is None or dynamic.may_export(name):
                    return True
        dynamic = self._dynamic_names(module)
        if dynamic and offered is not None:
            return name in offered or dynamic.binds(name) or name in self._submodules(module)
        if dynamic is None or dynamic.makes_names or dynamic.quotes(name) or dynamic.binds(name):
            return True
        if file.is_package and (name in self._submodules(module) or dynamic.makes_modules):
            return True
        return self._has_helper(module, dynamic)

    def _has_helper(self, module: str, dynamic: DynamicNames) -> bool:
        """Whether another module of its package, which it imports, may fill it."""
        file, top = self._modules.file(module), module.partition(".")[0]
        sites = self._modules.summary(file).imports if file else ()
        own = [site for site in sites if site.at_import and site.module.partition(".")[0] == top]
        names = {site.module for site in own}
        names |= {f"{site.module}.{name}" for site in own for name in site.names}
        helpers = filter(None, map(self._modules.file, names - {module}))
        return any(
            dynamic.may_be_filled_by(self._modules.text(helper.location)) for helper in helpers
        )
