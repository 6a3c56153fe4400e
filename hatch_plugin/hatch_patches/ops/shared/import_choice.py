"""What remove-import, replace-import and guard-import share: which imports an edit means."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from hatch_patches.analysis.modules.imports import Imported, all_imports, imported_by, spell
from hatch_patches.model.keys import DOTTED, MODULE, WORD, Params, one_or_more, optional, required
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import FILES, Miss
from hatch_patches.ops.shared.misses import Parsed, miss_near, parsed
from hatch_patches.ops.shared.selection import select
from hatch_patches.ops.shared.shortlist import shortlist
from hatch_patches.syntax.nearest import candidate, most_like
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source, parse


def _name_or_star(name: str) -> str:
    return name if name == "*" else DOTTED.clean(name)


class ImportChoice(Params):
    """The keys that select imports."""

    files = FILES
    module = required("module", MODULE, "The module, by its absolute name or as written.")
    names = optional(
        "names",
        one_or_more(WORD.then(_name_or_star)),
        "The names, or their aliases. Default: everything imported from or as `module`.",
        default=(),
    )


C = TypeVar("C", bound=ImportChoice)


def identity(imported: Imported) -> tuple[str, str]:
    """A key that is equal for two spellings of one import."""
    is_aliased = bool(imported.name or imported.alias.asname)
    return imported.full_name, imported.bound if is_aliased else ""


def imports_in(code: str, source: Source) -> list[Imported]:
    """What code would import at its top level, if it stood in this file."""
    return [imported for node in parse(code).body for imported in imported_by(source, node)]


def may_name(names: Sequence[str], source: Source) -> bool:
    """False if an edit has `names` and the text holds none of them, which spares parsing it."""
    return not names or any(name.rpartition(".")[2] in source.words for name in names)


def _may_import(edit: ImportChoice, source: Source) -> bool:
    last = edit.module.rpartition(".")[2]
    has_module = not last.isascii() or last in source.words or last in source.path
    return has_module and may_name(edit.names, source)


def importing(edit: ImportChoice, paths: Sequence[str], package: Package) -> Parsed:
    """The sources of the files that may import the edit's module."""
    return Parsed(paths, package, partial(_may_import, edit))


def chosen(edit: ImportChoice, source: Source) -> list[Imported]:
    """The imports that `module` and `names` select, at any depth."""
    if not _may_import(edit, source):
        return []  # And so the file need not parse.
    return [
        imported
        for imported in all_imports(source)
        if imported.is_from(edit.module)
        and (not edit.names or any(map(imported.is_called, edit.names)))
    ]


def absent_names(
    edit: C,
    imports: Sequence[Imported],
    path: str,
    package: Package,
    choose: Callable[[C, Source], list[Imported]] = chosen,
) -> Iterator[Problem]:
    """A problem for each of `names` that is neither in `imports` nor in the edit's other files."""
    for name in edit.names if imports else ():
        if any(imported.is_called(name) for imported in imports):
            continue
        others = (
            imported
            for source in parsed(select(edit.files, package.paths()), package, holding=name)
            for imported in choose(edit, source)
        )
        if not any(imported.is_called(name) for imported in others):
            yield Problem(
                State.DRIFTED,
                f"expected `{name}` among the names imported from `{edit.module}`",
                "correct `names`, or narrow `versions`",
                path,
                imports[0].statement.lineno,
                f"nearest: {spell(imports)}",
                code="missing-name",
            )


def import_miss(edit: ImportChoice, paths: Sequence[str], package: Package) -> Miss:
    return missing_import(edit.module, edit.names, paths, package)


def missing_import(
    module: str, names: Sequence[str], paths: Sequence[str], package: Package
) -> Miss:
    """The miss for an import that the files lack, with the most similar one that they have."""
    what = f"`{', '.join(names)}` from `{module}`" if names else f"`{module}`"
    expected = f"an import of {what}"
    statement = f"from {module} import {names[0]}" if names else f"import {module}\nfrom {module}"
    candidates = (
        candidate(source, imported.statement, text)
        for source in parsed(shortlist(statement, paths, package), package)
        for imported in all_imports(source)
        for text in (imported.module, imported.full_name)
    )
    wanted = ".".join([module, *names[:1]])
    return miss_near(expected, most_like(wanted, candidates))
