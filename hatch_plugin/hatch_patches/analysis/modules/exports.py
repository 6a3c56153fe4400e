"""A module's `__all__`, and the names that `import *` takes from it."""

from __future__ import annotations

import ast
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.modules.submodules import has_submodule, path_of
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package

_WITH_VALUE = ast.Expr | ast.Assign | ast.AnnAssign | ast.AugAssign


class Exports(NamedTuple):
    """A module's `__all__`."""

    listed: dict[str, int]
    """The names in it, with their lines."""
    computed: int | None
    """A line where it gets names that are not written out."""


def exports(scopes: Scopes) -> Exports | None:
    """What the statements that assign or change `__all__` put in it; None if there is none."""
    bindings = scopes.bindings("__all__", scopes.module)
    if not bindings:
        return None
    assignments = [scopes.statement(binding.node) for binding in bindings]
    readers = [scopes.statement(read.node) for read in scopes.global_reads("__all__")]
    calls = [statement for statement in readers if isinstance(statement, ast.Expr)]
    listed, computed = {}, None
    for statement in dict.fromkeys([*assignments, *calls]):
        value = statement.value if isinstance(statement, _WITH_VALUE) else None
        for node in ast.walk(value or statement):
            match node:
                case ast.Constant(value=str(text)):
                    listed.update(dict.fromkeys(text.replace(",", " ").split(), node.lineno))
                case ast.Name(id="__all__"):
                    pass
                case ast.Name() | ast.alias():
                    computed = statement.lineno
    return Exports(listed, computed)


def fixed_exports(scopes: Scopes) -> Exports | None:
    """`__all__`, if it is one literal and the file does not so much as mention it again."""
    if scopes.source.text.count("__all__") == 1:
        for binding in scopes.module.bindings.get("__all__", ()):
            statement = scopes.parent[binding]
            value = statement.value if isinstance(statement, _WITH_VALUE) else None
            items = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
            if all(isinstance(item, ast.Constant) for item in items):
                return exports(scopes)
    return None


def star_takes(declared: Exports | None, name: str) -> bool:
    """Whether `import *` may take this name from a module that has it, given its `__all__`."""
    if declared is None:
        return not name.startswith("_")
    return name in declared.listed or declared.computed is not None


def assigns(scopes: Scopes, name: str, unless: str) -> bool:
    """Whether a module assigns a variable, other than by importing `unless`."""
    imports = all_imports(scopes.source)
    excepted = [imported.alias for imported in imports if imported.full_name == unless]
    return any(place.node not in excepted for place in scopes.bindings(name, scopes.module))


def star_may_bind(module: str, name: str, package: Package, unless: str = "") -> bool:
    """Whether `from module import *` may assign a name, other than by importing `unless`."""
    origins = [module]
    for origin in origins:
        if not (path := path_of(origin, package)):
            return True
        try:
            scopes = Scopes(package.source(path))
        except Refusal:
            return True
        declared = exports(scopes)
        if not star_takes(declared, name):
            continue
        is_lazy = declared and name in declared.listed and name not in scopes.module.bindings
        if is_lazy and "__getattr__" in scopes.module.bindings:
            return True
        if assigns(scopes, name, unless):
            return True
        if has_submodule(scopes.source, name, package) and unless != f"{origin}.{name}":
            return True
        origins += [star.module for star in scopes.stars if star.module not in origins]
    return False


def any_star_may_bind(scopes: Scopes, name: str, package: Package, unless: str = "") -> bool:
    """Whether one of a file's star imports may assign a name, other than by importing `unless`."""
    return any(star_may_bind(star.module, name, package, unless) for star in scopes.stars)
