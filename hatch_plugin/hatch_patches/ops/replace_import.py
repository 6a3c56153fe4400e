"""replace-import: puts other statements in the place of some names' import."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from hatch_patches.analysis.modules.imports import (
    Imported,
    ImportStatement,
    all_imports,
    by_statement,
    spell,
    take_out,
)
from hatch_patches.model.keys import required
from hatch_patches.ops.shared.base import COUNT, Found, Op
from hatch_patches.ops.shared.code_keys import CODE
from hatch_patches.ops.shared.import_choice import (
    ImportChoice,
    absent_names,
    chosen,
    identity,
    import_miss,
    imports_in,
)
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import search
from hatch_patches.syntax.source import Source, parse
from hatch_patches.syntax.splicer import Splicer


class ReplaceImport(ImportChoice):
    with_ = required("with", CODE, "The statements that take its place.")
    count = COUNT


def _plain_imports(code: str, source: Source) -> list[Imported]:
    """The imports that code makes; none if it holds any other statement."""
    is_plain = all(isinstance(statement, ImportStatement) for statement in parse(code).body)
    return imports_in(code, source) if is_plain else []


def _new_imports(edit: ReplaceImport, source: Source) -> list[Imported]:
    """The file's imports that `with` would make."""
    wanted = {identity(imported) for imported in _plain_imports(edit.with_, source)}
    is_spelled = any(name.rpartition(".")[2] in source.words for name, _ in wanted)
    imports = all_imports(source) if is_spelled else []
    return [imported for imported in imports if identity(imported) in wanted]


def _old_and_new_imports(edit: ReplaceImport, source: Source) -> list[Imported]:
    return [*chosen(edit, source), *_new_imports(edit, source)]


def _results(
    edit: ReplaceImport, source: Source, new: Sequence[Imported]
) -> list[ast.stmt | ast.alias]:
    """The nodes that already are `with`. Its imports may be in any order and grouping."""
    if not new:
        matches = search(Pattern(edit.with_), source, as_statements=True)
        return [statement for match in matches for statement in match.statements]
    needed = {identity(imported) for imported in new if imported.bound not in edit.names}
    blocks: dict[int, list[Imported]] = {}
    for imported in _new_imports(edit, source):
        blocks.setdefault(id(source.block_of[imported.statement].body), []).append(imported)
    complete = [group for group in blocks.values() if needed <= set(map(identity, group))]
    return [imported.alias for group in complete for imported in group]


def _is_fixed(
    edit: ReplaceImport, source: Source, new: Sequence[Imported], package: Package
) -> bool:
    """Whether upstream has every import of `with`, each in reach of the code that uses it."""
    from hatch_patches.analysis.names.unbound import failing_uses  # Slow to import.

    if failing_uses(source, [imported.bound for imported in new], package):
        return False
    present = _new_imports(edit, source)
    is_whole = set(map(identity, present)) == set(map(identity, new))
    return is_whole or not any(
        absent_names(edit, present, source.path, package, _old_and_new_imports)
    )


def _places(old: Sequence[Imported], source: Source, is_plain: bool) -> list[list[Imported]]:
    """The old imports, in groups that one copy of `with` replaces.

    A group is all of a block's. If `with` is plain imports, it is only a run of neighbouring
    statements, as an import at the end of a file may be there to avoid a cycle.
    """
    statements = by_statement(old)
    places: dict[tuple[int, int], list[Imported]] = {}
    starts: dict[ast.stmt, int] = {}
    for statement, group in statements.items():
        block = source.block_of[statement].body
        position = source.position_of(statement) if is_plain else 0
        # They come in the order of the text, so the one before already knows where its run starts.
        start = starts.get(block[position - 1], position) if position else 0
        starts[statement] = start
        places.setdefault((id(block), start), []).extend(group)
    return list(places.values())


def _differs_only_in_lazy(old: Imported, new: Sequence[Imported]) -> bool:
    """Whether `with` makes this very import, and adds or drops its `lazy`."""
    return any(
        identity(imported) == identity(old) and imported.has_lazy_keyword != old.has_lazy_keyword
        for imported in new
    )


def _stays_lazy(new: Sequence[Imported], here: Sequence[Imported]) -> bool:
    """Whether `with` is other imports in the place of lazy ones, and does not itself say which."""
    return all(
        old.has_lazy_keyword and not _differs_only_in_lazy(old, new) for old in here
    ) and all(imported.can_be_lazy and not imported.has_lazy_keyword for imported in new)


def _find(edit: ReplaceImport, path: str, package: Package) -> Found:
    source = package.source(path)
    new = _plain_imports(edit.with_, source)
    results = _results(edit, source, new)
    done = {node for result in results for node in ast.walk(result)}
    old = [
        imported
        for imported in chosen(edit, source)
        if imported.alias not in done or _differs_only_in_lazy(imported, new)
    ]
    if not old:
        is_fixed = results and _is_fixed(edit, source, new, package)
        return Found(results=[results[0].lineno]) if is_fixed else Found()

    splicer = Splicer(source)
    names = {*edit.names, *(imported.bound for imported in old)}
    for here in _places(old, source, bool(new)):
        first, *others = by_statement(here).values()
        take_out(splicer, source, first, _replacement(edit, new, names, here))
        for group in others:
            take_out(splicer, source, group)
    return Found(
        targets=[old[0].statement.lineno],
        change=splicer.change(),
        problems=list(
            absent_names(
                edit, _old_and_new_imports(edit, source), path, package, _old_and_new_imports
            )
        ),
    )


def _replacement(
    edit: ReplaceImport, new: Sequence[Imported], names: set[str], here: Sequence[Imported]
) -> str:
    """`with` for one place, without the names that only other places import: they could shadow."""
    own = {name for imported in here for name in (imported.bound, imported.alias.name)}
    share = [imported for imported in new if imported.bound in own or imported.bound not in names]
    if new and _stays_lazy(new, here):
        return "\n".join(f"lazy {statement}" for statement in spell(share).splitlines())
    return edit.with_ if len(share) == len(new) else spell(share, keep_lazy=True)


OP = Op(
    "Replaces the import of some names by other statements. Other names on the line stay.",
    ReplaceImport,
    _find,
    import_miss,
)
