"""remove-import: takes names out of the import statements that have them."""

from __future__ import annotations

from hatch_patches.analysis.modules.imports import by_statement, take_out
from hatch_patches.ops.shared.base import COUNT, Found, Op
from hatch_patches.ops.shared.import_choice import ImportChoice, absent_names, chosen, import_miss
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.splicer import Splicer


class RemoveImport(ImportChoice):
    count = COUNT


def _find(edit: RemoveImport, path: str, package: Package) -> Found:
    source = package.source(path)
    imports = chosen(edit, source)
    if not imports:
        return Found()
    splicer = Splicer(source)
    for group in by_statement(imports).values():
        take_out(splicer, source, group)
    return Found(
        targets=[imports[0].statement.lineno],
        change=splicer.change(),
        problems=list(absent_names(edit, imports, path, package)),
    )


OP = Op("Removes an import.", RemoveImport, _find, import_miss)
