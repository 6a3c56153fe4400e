"""Whether a module has a name once it is imported, and whether an `import *` brings one.

Each answer is True or False, or None where the code does not show it.
"""

from __future__ import annotations

from collections.abc import Collection

from hatch_patches.analysis.modules.dynamic_names import DynamicNames
from hatch_patches.analysis.modules.exports import exports, star_takes
from hatch_patches.analysis.modules.imports import Imported
from hatch_patches.analysis.modules.library import Library, is_standard, standard_module
from hatch_patches.analysis.modules.submodules import has_submodule
from hatch_patches.analysis.names.scopes import Scopes


def has_name(
    library: Library, file: Scopes, name: str, unless: str = "", seen: Collection[str] = ()
) -> bool | None:
    """Whether a module has a name, other than by importing `unless`."""
    source, dynamic = file.source, DynamicNames(file.source, file)
    if dynamic.binds(name, unless):
        return True
    brought = starred(library, file, name, unless, seen)
    if brought is not False:
        return brought
    dotted = f"{source.module}.{name}"
    is_submodule = library.file(dotted) or has_submodule(source, name, library.package)
    may_have = dynamic.may_set(name) or dynamic.binds("__getattr__")
    return None if may_have or (is_submodule and dotted != unless) else False


def starred(
    library: Library, file: Scopes, name: str, unless: str = "", seen: Collection[str] = ()
) -> bool | None:
    """Whether one of a file's star imports binds a name. `seen` stops cycles."""
    seen = {*seen, file.source.module}
    stars = [star for star in file.stars if star.module not in seen]
    answers = [star_binds(library, star, name, unless, seen) for star in stars]
    return any(answers) or (None if None in answers else False)


def star_binds(
    library: Library, star: Imported, name: str, unless: str = "", seen: Collection[str] = ()
) -> bool | None:
    """Whether one star import binds a name, other than by importing `unless`."""
    if is_standard(star.module) and library.is_wanted(star.module):
        if not (module := standard_module(star.module)):
            return None
        public = [key for key in vars(module) if key[0] != "_"]
        return name in getattr(module, "__all__", public)
    if not (file := library.scopes(star.module)):
        return None
    declared = exports(file)
    if not star_takes(declared, name):
        return False
    found = has_name(library, file, name, unless, seen)
    if declared and name in declared.listed:
        return found is not False
    # A computed `__all__` may leave out what the module has.
    return None if found and declared else found
