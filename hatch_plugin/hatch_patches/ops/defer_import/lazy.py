"""The deferral for Python 3.15 and later: the `lazy` keyword, which leaves the name in place."""

from __future__ import annotations

from hatch_patches.analysis.modules.imports import Imported, by_statement, spell, take_out
from hatch_patches.ops.defer_import.deferral import Deferral
from hatch_patches.syntax.splicer import Splicer


def make_lazy(deferral: Deferral, splicer: Splicer) -> None:
    source = deferral.source
    for statement, imports in by_statement(deferral.targets).items():
        companion = _submodules(deferral, imports)
        if len(imports) == len(statement.names):
            start = source.span(statement)[0]
            splicer.splice(start, start, "lazy ")
            if companion:
                splicer.insert_after(statement, companion)
        else:
            take_out(splicer, source, imports, f"lazy {spell(imports)}\n{companion}".strip())


def _submodules(deferral: Deferral, imports: list[Imported]) -> str:
    """A statement for the submodules that only loading these would make attributes."""
    names = deferral.indirect_submodules(imports)
    return f"lazy from . import {', '.join(names)}" if names else ""
