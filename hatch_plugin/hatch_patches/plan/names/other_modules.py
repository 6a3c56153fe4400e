"""Names that a patch newly takes from another module, which is seen to lack them."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise

from hatch_patches.analysis.modules.attributes import has_name, lacks
from hatch_patches.analysis.modules.dynamic_names import may_supply
from hatch_patches.analysis.modules.library import Library, is_standard, standard_module
from hatch_patches.analysis.modules.package_reads import attributes_of
from hatch_patches.analysis.modules.portable import HOOKED, is_portable
from hatch_patches.analysis.names.fallbacks import is_guarded
from hatch_patches.analysis.names.scopes import Scoped
from hatch_patches.analysis.names.variables import Variables
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, name_problem
from hatch_patches.plan.names.namesakes import is_mistaken
from hatch_patches.syntax.module_names import is_within, with_parents
from hatch_patches.syntax.package import Package


def missing_attributes(change: Comparison) -> Iterator[Problem]:
    """A doubt for each new read of `a.b`, where the module `a` has no `b`."""
    new, rebound = change.new, {name for pair in change.pairs for name in pair.rebound}
    package, lacks = change.package, cache(partial(lacking, change.library))
    for name, uses in change.uses.items():
        paths = {
            use: path
            for use in uses
            if (name in rebound or not change.is_kept(use)) and (path := _path_of(new, use))
        }
        earlier = [_path_of(change.old, use) for use in change.old.uses(name)] if paths else []
        known = {part for path in earlier for part in with_parents(path)}
        for use, path in paths.items():
            if path in known or not (absent := lacks(path)) or absent in known:
                continue
            module, _, attribute = absent.rpartition(".")
            others = (package.read(path) or b"" for path in package.modules_with([attribute]))
            is_expected = is_guarded(new.scopes, use.node, new.package) or any(
                may_supply(other.decode(errors="replace"), module, attribute) for other in others
            )
            if new.is_evaluated(use) and not is_expected and not is_mistaken(new, use):
                message = f"`{absent}` would be used here, and is not there"
                hint = "correct the edit, or narrow it so that it leaves this place out"
                yield name_problem("unbound-name", use, absent, message, hint)


def _path_of(variables: Variables, use: Scoped) -> str:
    """The dotted name that a read takes from an import, as `numpy.float` for `np.float`."""
    scopes = variables.scopes
    holder = scopes.parent[use.node]
    if not isinstance(holder, ast.Attribute) or not isinstance(holder.ctx, ast.Load):
        return ""
    bindings = variables.owner(use).bindings.get(use.node.id, ())
    targets = {found and found.target for found in map(scopes.import_of, bindings)}
    target = targets.pop() if len(targets) == 1 else None
    return ".".join([target, *attributes_of(scopes, use.node)]) if target else ""


def lacking(library: Library, dotted: str, *, modules: str = "") -> str | None:
    """The first part of a dotted name that the module before it is seen to lack.

    The parts of `modules` are imported, so only a file will do for them.
    """
    if is_within(dotted, HOOKED):
        return None
    package = library.package
    for module, part in pairwise(with_parents(dotted)):
        name = part.rpartition(".")[2]
        if library.file(part) or name.startswith("__"):
            continue
        if is_standard(module) and not library.is_own(module):
            if is_portable(module, name) and _standard_lacks(package, module, name):
                return part
            continue
        # Only the list of files, or the target's path, shows extensions and bare folders.
        is_there = package.finds(part)
        if is_there is None and part in with_parents(modules) and not library.is_own(module):
            return None
        is_absent = not is_there and _lacks(library, module, name)
        return part if is_absent and not _may_be_hidden(library, module, modules) else None
    return None


def _may_be_hidden(library: Library, module: str, imported: str) -> bool:
    """Whether a package may give a submodule's name to something else: `from .glob import glob`."""
    return any(
        has_name(library, file, part.rpartition(".")[2], part) is not False
        for parent, part in pairwise(with_parents(module))
        if part not in with_parents(imported) and (file := library.scopes(parent))
    )


def _standard_lacks(package: Package, module: str, name: str) -> bool:
    """The running Python answers for its own version, which spares starting the target."""
    if package.python != sys.version_info[:2]:
        return package.standard_lacks(module, name)
    loaded = standard_module(module)
    return bool(loaded) and not hasattr(loaded, name) and not standard_module(f"{module}.{name}")


def _lacks(library: Library, module: str, name: str) -> bool:
    if not (file := library.scopes(module)):
        return False
    makes_modules = file.source.is_package and library.dynamic(file).makes_modules
    if makes_modules or has_name(library, file, name) is not None:
        return lacks(library, file, name)
    # A module that makes names at run time, as numpy does, may list them all in a stub.
    stub = found[1].decode("latin-1") if (found := library.stub(file.source)) else ""
    is_whole = stub and not re.search(r"(?m)^def __getattr__|import \*", stub)
    return bool(is_whole) and name[0] != "_" and not re.search(rf"\b{name}\b", stub + file.text)
