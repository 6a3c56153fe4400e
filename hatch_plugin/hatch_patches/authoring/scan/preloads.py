"""Finds the imports that a file leaves to threads which it starts at import."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from hatch_patches.analysis.imports import imported_by
from hatch_patches.analysis.threads import thread_starts
from hatch_patches.analysis.values import written_name
from hatch_patches.authoring.scan.summary import Started, Use
from hatch_patches.syntax.source import Source

_IMPORTERS = ("import_module", "__import__")


def threads_of(source: Source, uses: Sequence[Use]) -> tuple[Started, ...]:
    found = []
    for start in thread_starts(source):
        loaded = loaded_by(use for use in uses if use.line < start.line)
        loaded += _earlier_in_its_block(source, start.statement)
        imports = [one for function in start.functions for one in _imported_in(source, function)]
        if any(target.endswith(_IMPORTERS) for target in start.targets):
            imports += _handed_over(start.site)
        thread = next(iter(start.targets), None) or start.name or ""
        elsewhere = tuple(target for target in start.targets if "." in target)
        found.append(Started(start.line, thread, tuple(imports), elsewhere, tuple(loaded)))
    return tuple(dict.fromkeys(found))


def loaded_by(uses: Iterable[Use]) -> list[str]:
    certain = (use for use in uses if use.at_import and not use.guarded)
    return [f"{use.module}.{name}" for use in certain for name in use.names or ("",)]


def imported_by_function(source: Source, name: str) -> list[str]:
    """What a module-level function of this name imports in its own body."""
    functions = [n for n in source.tree.body if isinstance(n, ast.FunctionDef) and n.name == name]
    return _imported_in(source, functions[-1]) if functions else []


def _handed_over(site: ast.stmt) -> Iterator[str]:
    """The `a` of `Thread(target=import_module, args=["a"])` and `submit(import_module, "a")`."""
    for call in (node for node in ast.walk(site) if isinstance(node, ast.Call)):
        given = [getattr(one.value, "elts", []) for one in call.keywords if one.arg == "args"]
        if call.args and written_name(call.args[0]).endswith(_IMPORTERS):
            given.append(call.args[1:])
        yield from filter(None, map(_module_named, given))


def _module_named(arguments: Sequence[ast.expr]) -> str:
    name = str(arguments[0].value) if arguments and isinstance(arguments[0], ast.Constant) else ""
    return name if all(map(str.isidentifier, name.split("."))) else ""


def _earlier_in_its_block(source: Source, statement: ast.AST) -> Iterator[str]:
    """Where `early-import` puts an import, when the thread starts under an `if`."""
    while statement in source.block_of:
        assert isinstance(statement, ast.stmt)
        owner, body = source.block_of[statement]
        for earlier in body[: body.index(statement)]:
            yield from (one.full_name for one in imported_by(source, earlier))
        statement = owner


def _imported_in(source: Source, function: ast.AST) -> list[str]:
    found = []
    for node in ast.walk(function):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [f"{one.module}:{one.name or ''}" for one in imported_by(source, node)]
            found += [(node.lineno, name) for name in names]
        elif isinstance(node, ast.Call) and written_name(node.func).split(".")[-1] in _IMPORTERS:
            found.append((node.lineno, _module_named(node.args)))
    found.sort(key=lambda pair: pair[0])
    return [name for _, name in found if name and not name.startswith(".")]
