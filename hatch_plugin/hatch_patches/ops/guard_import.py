"""guard-import: lets an import fail, and binds a fallback when it does."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hatch_patches.analysis.modules.imports import (
    Imported,
    all_imports,
    by_statement,
    spell,
    take_out,
)
from hatch_patches.analysis.names.binders import bound_by
from hatch_patches.model.keys import optional
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import COUNT, Found, Miss, Op
from hatch_patches.ops.shared.code_keys import EXPRESSION
from hatch_patches.ops.shared.import_choice import (
    ImportChoice,
    absent_names,
    chosen,
    import_miss,
    importing,
)
from hatch_patches.syntax.fitting import expression
from hatch_patches.syntax.layout import reindent
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import same
from hatch_patches.syntax.preamble import is_future
from hatch_patches.syntax.source import Source
from hatch_patches.syntax.splicer import Splicer


class GuardImport(ImportChoice):
    fallback = optional(
        "fallback", EXPRESSION, "What a name is when its import fails.", default="None"
    )
    count = COUNT


def _handlers(imports: Sequence[Imported], source: Source) -> dict[Imported, Sequence[ast.stmt]]:
    """What runs when each import fails, for those whose failure does not get through."""
    # Slow to import, and `verify` loads this file.
    from hatch_patches.analysis.names.handlers import survived_by
    from hatch_patches.analysis.names.scopes import Scopes

    scopes, found = Scopes(source), {}
    for imported in imports:
        error = ImportError if imported.name else ModuleNotFoundError
        if handler := survived_by(scopes, imported.statement, error):
            found[imported] = handler.body
    return found


def _binds_fallback(handler: Sequence[ast.stmt], name: str, fallback: str) -> bool:
    return any(
        isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign)
        and same(statement.value, expression(fallback))
        and name in bound_by([statement])
        for statement in handler
    )


def _guarded(imported: Imported, step: str, fallback: str) -> str:
    value = reindent(fallback, step)
    if fallback.startswith("#"):
        value = f"({value}\n{step})"
    return f"try:\n{step}{spell([imported])}\nexcept ImportError:\n{step}{imported.bound} = {value}"


def _refusals(imported: Imported, source: Source, others: Iterable[Imported]) -> Iterator[Problem]:
    line, name = imported.statement.lineno, imported.bound
    hint = "write the `try` yourself with `replace-import`"
    if name == "*" or is_future(imported.statement):
        message = f"`{spell([imported])}` has no name that a fallback could be bound to"
        yield Problem(State.REFUSED, message, hint, source.path, line, code="bad-place")
    elif not imported.name and not imported.alias.asname:
        for other in others:
            if other.full_name != imported.full_name:
                message = f"the fallback would replace `{name}`, which `{spell([other])}` binds too"
                yield Problem(State.REFUSED, message, hint, source.path, line, code="name-clash")


def _no_longer_lazy(imported: Imported, source: Source) -> Problem:
    message = f"`{spell([imported])}` is lazy, and in a `try` it runs at import"
    hint = "to keep it lazy, guard the code that uses it instead, with `replace-code`"
    about = f"{source.module}:{imported.full_name}"
    return doubt("no-longer-lazy", about, source.path, imported.statement.lineno, message, hint)


def _find(edit: GuardImport, path: str, package: Package) -> Found:
    source, fallback = package.source(path), edit.fallback
    imports = chosen(edit, source)
    handlers = _handlers(imports, source) if imports else {}
    problems = list(absent_names(edit, imports, path, package))
    unguarded = [imported for imported in imports if imported not in handlers]
    if not unguarded:
        done = all(
            _binds_fallback(handler, imported.bound, fallback)
            for imported, handler in handlers.items()
        )
        lines = [imported.statement.lineno for imported in imports[:1] if done]
        return Found(fixed=lines, problems=problems)

    splicer = Splicer(source)
    step = "\t" if "\n\t" in source.text and "\n    " not in source.text else "    "
    for group in by_statement(unguarded).values():
        # A guard each, so that one missing name does not take the others with it.
        guards = [_guarded(imported, step, fallback) for imported in group]
        take_out(splicer, source, group, "\n".join(guards))
    modules: dict[str, dict[str, Imported]] = defaultdict(dict)
    for imported in all_imports(source):
        if not imported.name:
            modules[imported.bound].setdefault(spell([imported]), imported)
    for imported in unguarded:
        problems += _refusals(imported, source, modules[imported.bound].values())
        if imported.is_lazy(source, package.python):
            problems.append(_no_longer_lazy(imported, source))
    return Found([unguarded[0].statement.lineno], change=splicer.change(), problems=problems)


def _miss(edit: GuardImport, paths: Sequence[str], package: Package) -> Miss:
    miss = import_miss(edit, paths, package)
    if any(chosen(edit, source) for source in importing(edit, paths, package)):
        hint = (
            "the import is already guarded in another way: retire the edit, or use `replace-code`"
        )
        return miss._replace(expected=f"{miss.expected} with no guard", hint=hint)
    return miss


OP = Op(
    "Wraps an import in `try` and `except ImportError`, which binds a fallback.",
    GuardImport,
    _find,
    _miss,
)
