"""Decides whether an import is sure to fail. Whatever cannot be known counts as there."""

from __future__ import annotations

import os
from functools import cache
from types import ModuleType
from typing import NamedTuple

from hatch_patches.authoring.scan import stdlib
from hatch_patches.authoring.scan.dynamic_names import Doubts
from hatch_patches.authoring.scan.modules import Modules
from hatch_patches.authoring.scan.summary import Use

_OF_EVERY_MODULE = frozenset(
    [*dir(ModuleType), *dir(ModuleType("")), "__file__", "__path__", "__cached__", "__builtins__"]
) | {"*"}


class Gap(NamedTuple):
    """What an import asks for in vain."""

    holder: str
    """The module that lacks it; empty if the standard library does."""
    name: str
    is_module: bool


class Lookup:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._doubts = cache(self._read_closely)
        self._missing_module = cache(self._find_missing_module)
        self._lacks = cache(self._is_lacking)

    def gaps(self, use: Use) -> list[Gap]:
        """For the standard library these are suspicions, which its interpreter has to confirm."""
        if use.module.startswith(".") or stdlib.is_replaced(self._modules, use.module):
            return []
        if not self._modules.locate(use.module):
            if gap := self._missing_module(use.module):
                return [gap]
            if not stdlib.holds(self._modules, use.module):  # `os.path` has no file.
                return []
        return [Gap(use.module, name, False) for name in use.names if self._lacks(use.module, name)]

    def names_in(self, module: str) -> set[str]:
        """For a suggestion: its names, with those from star imports, and its submodules."""
        names = self._submodules(module)
        for one in self._with_stars(module):
            if file := self._modules.file(one):
                names |= self._modules.summary(file).names
        return names - {"*"}

    def _submodules(self, module: str) -> set[str]:
        """Also those that are there only as a stub, or as an extension for another Python."""
        found = self._modules.locate(module)
        folders = [one for one in (found.folders if found else ()) if os.access(one, os.R_OK)]
        return {entry.partition(".")[0] for folder in folders for entry in os.listdir(folder)}

    def _with_stars(self, module: str) -> list[str]:
        modules = [module]
        for one in modules:
            if file := self._modules.file(one):
                modules += [at for at in self._modules.summary(file).stars if at not in modules]
        return modules

    def _read_closely(self, module: str) -> Doubts | None:
        """None for a module whose source cannot be read."""
        file = self._modules.file(module)
        return Doubts(file.source()) if file and self._modules.summary(file).readable else None

    def _find_missing_module(self, module: str) -> Gap | None:
        holder, _, name = module.rpartition(".")
        if not holder:
            return Gap("", name, True) if stdlib.has_lost(self._modules, name) else None
        if not self._modules.locate(holder):
            return self._missing_module(holder)
        if name in self._submodules(holder) or self._may_make_modules(holder):
            return None
        return Gap(holder, name, True)

    def _may_make_modules(self, module: str) -> bool:
        doubts = self._doubts(module)
        if doubts is None:  # An extension; or a namespace package, to which anyone may add.
            return True
        above = [module.rsplit(".", up)[0] for up in range(1, module.count(".") + 1)]
        found = self._modules.locate(module)
        return (
            doubts.makes_modules
            or self._has_helper(module, doubts)
            or (bool(found and not found.folders) and doubts.makes_names)
            or any(one.makes_modules for one in map(self._doubts, above) if one)
        )

    def needs_parsing(self, use: Use) -> bool:
        """Whether a glance at its module leaves one of the names in doubt."""
        evident = all(self._is_evident(use.module, name) for name in use.names)
        return not evident and not stdlib.holds(self._modules, use.module)

    def _is_evident(self, module: str, name: str) -> bool:
        file = self._modules.file(module)
        if name in _OF_EVERY_MODULE or (file and self._modules.defines(file, name)):
            return True
        return bool(file and file.is_package and self._modules.locate(f"{module}.{name}"))

    def _is_lacking(self, module: str, name: str) -> bool:
        if self._is_evident(module, name):
            return False
        if stdlib.holds(self._modules, module):
            return stdlib.can_be_asked(self._modules, module, name)
        return not self._may_have(module, name, set())

    def _may_have(self, module: str, name: str, seen: set[str]) -> bool:
        seen.add(module)
        file = self._modules.file(module)
        if file is None or self._is_evident(module, name):
            return True
        summary = self._modules.summary(file)
        if name in summary.names or "__getattr__" in summary.names:
            return True
        for origin in summary.stars:
            if origin not in seen and self._may_have(origin, name, seen):
                doubts = self._doubts(origin)
                if doubts is None or doubts.may_export(name):
                    return True
        doubts = self._doubts(module)
        if doubts is None or doubts.makes_names or doubts.spells(name) or doubts.binds(name):
            return True
        if file.is_package and (name in self._submodules(module) or doubts.makes_modules):
            return True
        return self._has_helper(module, doubts)

    def _has_helper(self, module: str, doubts: Doubts) -> bool:
        """Whether another module of its package, which it imports, may fill it."""
        file, top = self._modules.file(module), module.partition(".")[0]
        uses = self._modules.summary(file).uses if file else ()
        own = [use for use in uses if use.at_import and use.module.partition(".")[0] == top]
        names = {use.module for use in own} | {f"{u.module}.{n}" for u in own for n in u.names}
        helpers = filter(None, map(self._modules.file, names - {module}))
        return any(doubts.may_be_filled_by(self._modules.text(one.location)) for one in helpers)
