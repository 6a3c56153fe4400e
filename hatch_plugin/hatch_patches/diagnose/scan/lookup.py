"""Decides whether an import is sure to fail. Whatever cannot be known counts as there."""

from __future__ import annotations

import os
from functools import cache
from types import ModuleType
from typing import NamedTuple

from hatch_patches.analysis.modules.attributes import is_filled, lacks
from hatch_patches.analysis.modules.exports import exports, star_takes
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.overview import ImportSite
from hatch_patches.analysis.modules.portable import is_portable
from hatch_patches.diagnose.scan import stdlib
from hatch_patches.diagnose.scan.modules import Modules, TargetLibrary
from hatch_patches.syntax.module_names import with_parents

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
        self._library = TargetLibrary(modules)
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

    def _with_stars(self, module: str, name: str = "") -> list[str]:
        """A module, and all those whose names, or this one, may reach it through star imports."""
        modules = [module]
        for importer in modules:
            if file := self._modules.file(importer):
                stars = self._modules.summary(file).stars
                modules += [s for s in stars if s not in modules and self._passes_on(s, name)]
        return modules

    def _passes_on(self, module: str, name: str) -> bool:
        file = self._library.scopes(module) if name else None
        return not file or star_takes(exports(file), name)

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
        library = self._library
        # An extension may; and anyone may add to a namespace package.
        if not (file := library.scopes(module)):
            return True
        files = filter(None, map(library.scopes, with_parents(module)))
        return (
            any(library.dynamic(above).makes_modules for above in files)
            or is_filled(library, file)
            or (not file.source.is_package and library.dynamic(file).makes_names)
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
        if not (found := self._modules.file(module)) or name in self._modules.summary(found).names:
            return False
        library = self._library
        if not (file := library.scopes(module)) or not lacks(library, file, name):
            return False
        # A finding must be certain, so any sign of the name will do, also behind a star import.
        return not any(
            name in self._submodules(origin)
            or not (home := library.scopes(origin))
            or library.dynamic(home).quotes(name)
            or (home is not file and is_filled(library, home))
            for origin in self._with_stars(module, name)
        )
