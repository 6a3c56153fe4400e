"""The edits for a missing name that is spelled in a string: for `getattr`, or `import_module`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Scoped, Scopes
from hatch_patches.diagnose.fix.editing.edits import Replacement, replacing_all
from hatch_patches.diagnose.fix.editing.moves import Move, Spelled, spelled
from hatch_patches.diagnose.fix.uses import files_with, meanings, places_with
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name


def edits_in_strings(move: Move, package: Package) -> Iterator[Table]:
    """Raises Unfit."""
    if move.arguments is not None:
        return
    pattern = rf"""(getattr|import_module)\(.*["'.]{move.old.rpartition(".")[2]}["'.]"""
    for scopes in files_with(package, pattern):
        yield from replacing_all(
            Replacement(scopes, place.node, ast.unparse(place.node), *new)
            for place in places_with(scopes, pattern)
            if (new := _replacement(scopes, place, move, package))
            and not is_probed(scopes, place.node, package)
        )


def _replacement(scopes: Scopes, place: Scoped, move: Move, package: Package) -> Spelled | None:
    match place.node:
        case ast.Call(ast.Name("getattr"), [holder, ast.Constant(str(name))]):
            found = meanings(scopes, place.scope, holder, package)
            if any(f"{meaning.dotted}.{name}" == move.old for meaning in found):
                return spelled(move, scopes, place.scope)
        case ast.Call(function, [ast.Constant(str(module))], []) if last_name(
            function
        ) == "import_module" and is_within(module, move.old):
            if move.modules.get(move.new) == move.new:
                new = module.replace(move.old, move.new, 1)
                return Spelled(f"{ast.unparse(function)}({new!r})", [])
    return None
