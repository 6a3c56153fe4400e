"""Whether a module has a name once it is imported, and whether an `import *` brings one.

Each answer is True or False, or None where the code does not show it.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from hatch_patches.analysis.modules.exports import exports, star_takes
from hatch_patches.analysis.modules.imports import Imported
from hatch_patches.analysis.modules.library import Library, is_standard, standard_module
from hatch_patches.analysis.modules.submodules import has_submodule
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.source import Source


def lacks(library: Library, file: Scopes, name: str) -> bool:
    """Whether taking a name from a module is sure to fail, as far as its own package shows."""
    # First what needs no other file: the stars of a lazy package may lead to thousands.
    if _may_make(library, file, name) or has_name(library, file, name) is not False:
        return False
    makes_modules = file.source.is_package and library.dynamic(file).makes_modules
    return _offered(library, file) is not None or not (makes_modules or is_filled(library, file))


def is_filled(library: Library, file: Scopes) -> bool:
    """Whether another module of its package, which a module imports, may add names to it."""
    module, dynamic = file.source.module, library.dynamic(file)
    imports = filter(None, map(file.import_of, file.module.nodes))
    own = [found for found in imports if is_within(found.module, module.partition(".")[0])]
    helpers = {name for found in own for name in (found.module, found.full_name)} - {module}
    return any(
        dynamic.may_be_filled_by(data.decode(errors="replace"))
        for _, data in filter(None, map(library.file, helpers))
    )


def has_name(
    library: Library, file: Scopes, name: str, unless: str = "", seen: Collection[str] = ()
) -> bool | None:
    """Whether a module has a name, other than by importing `unless`."""
    source, dynamic = file.source, library.dynamic(file)
    if dynamic.binds(name, unless):
        return True
    brought = starred(library, file, name, unless, seen)
    if brought is not False:
        return brought
    dotted = f"{source.module}.{name}"
    is_submodule = library.file(dotted) or has_submodule(source, name, library.package)
    return None if (is_submodule and dotted != unless) or _may_make(library, file, name) else False


def _may_make(library: Library, file: Scopes, name: str) -> bool:
    """Whether a module's own code may give it a name at run time."""
    if (offered := _offered(library, file)) is not None:
        return name in offered
    return library.dynamic(file).may_set(name) or library.dynamic(file).binds("__getattr__")


def _offered(library: Library, file: Scopes) -> frozenset[str] | None:
    """What a lazy module hands out, if it lists all of that."""
    if "__getattr__" in file.text or "LazyModule" in file.text:
        from hatch_patches.analysis.modules.lazy_exports import lazy_exports  # Seldom needed.

        with suppress(Refusal, RecursionError):
            stub = library.stub(file.source)
            return lazy_exports(file, Source(*stub) if stub else None)
    return None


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
        # A module that makes names at run time may make its `__all__` too.
        # And a decorator, such as `@export`, may fill one that is written empty.
        bindings = file.module.bindings.get(name, ())
        is_decorated = any(getattr(node, "decorator_list", ()) for node in bindings)
        is_filled_in = declared and not declared.listed and is_decorated
        may_list = is_filled_in or (not declared and library.dynamic(file).may_set("__all__"))
        return None if may_list else False
    found = has_name(library, file, name, unless, seen)
    if declared and name in declared.listed:
        return found is not False
    # A computed `__all__` may leave out what the module has.
    return None if found and declared else found
