"""replace-import: puts other statements in the place of some names' import."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from hatch_patches.model.keys import Key
from hatch_patches.model.patch import Edit
from hatch_patches.ops.base import COUNT, FILES, Found, Op, Package
from hatch_patches.ops.code_keys import CODE
from hatch_patches.ops.import_choice import (
    MODULE_KEY,
    NAMES_KEY,
    absent_names,
    chosen,
    identity,
    import_miss,
    imports_in,
)
from hatch_patches.ops.unbound import keeps_names
from hatch_patches.syntax.imports import (
    Imported,
    ImportStatement,
    all_imports,
    by_statement,
    spell,
    take_out,
)
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import search
from hatch_patches.syntax.source import Source, parse
from hatch_patches.syntax.splicer import Splicer


def _plain_imports(code: str, source: Source) -> list[Imported]:
    """What code imports, if it does nothing else."""
    is_plain = all(isinstance(statement, ImportStatement) for statement in parse(code).body)
    return imports_in(code, source) if is_plain else []


def _results(code: str, source: Source) -> list[ast.stmt | ast.alias]:
    """The nodes that already are `with`. Imports count in any order and grouping."""
    wanted = {identity(imported) for imported in _plain_imports(code, source)}
    if not wanted:
        matches = search(Pattern(code), source, as_statements=True)
        return [statement for match in matches for statement in match.statements]
    blocks: dict[int, list[Imported]] = {}
    for imported in all_imports(source):
        if identity(imported) in wanted:
            blocks.setdefault(id(source.block_of[imported.statement].body), []).append(imported)
    complete = [group for group in blocks.values() if set(map(identity, group)) == wanted]
    return [imported.alias for group in complete for imported in group]


def _find(edit: Edit, path: str, package: Package) -> Found:
    source, code = package.source(path), edit["with"]
    results, new = _results(code, source), _plain_imports(code, source)
    done = {node for result in results for node in ast.walk(result)}
    old = [imported for imported in chosen(edit, source) if imported.alias not in done]
    if not old:
        from hatch_patches.ops.lost_names import failing_uses

        # The new import in some other function does not serve the code that needs it.
        if results and not failing_uses(source, [imported.bound for imported in new], package):
            return Found(lookalikes=[results[0].lineno])
        return Found()

    splicer = Splicer(source)
    served: set[int] = set()
    for statement, group in by_statement(old).items():
        block = source.block_of[statement].body
        here = [imported for imported in old if imported.statement in block]
        instead = "" if id(block) in served else _share(edit, new, old, here)
        served.add(id(block))
        take_out(splicer, source, group, instead)
    moved = [one for one in all_imports(source) if identity(one) in map(identity, new)]
    return Found(
        targets=[old[0].statement.lineno],
        change=splicer.change(),
        problems=list(absent_names(edit, [*old, *moved], path, package)),
        confirm=keeps_names(source, [imported.alias for imported in old]),
    )


def _share(
    edit: Edit, new: Sequence[Imported], old: Sequence[Imported], here: Sequence[Imported]
) -> str:
    """`with` for one block, without the names that it does not import: they could shadow."""
    elsewhere = {*edit["names"], *(imported.bound for imported in old)}
    elsewhere -= {name for imported in here for name in (imported.bound, imported.alias.name)}
    share = [imported for imported in new if imported.bound not in elsewhere]
    return edit["with"] if len(share) == len(new) else spell(share)


OP = Op(
    "Replaces the import of some names by other statements. Other names on the line stay.",
    (
        FILES,
        MODULE_KEY,
        NAMES_KEY,
        Key("with", CODE, "The statements that take its place.", required=True),
        COUNT,
    ),
    _find,
    import_miss,
)
