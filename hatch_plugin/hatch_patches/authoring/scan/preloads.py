"""Finds the imports that a file leaves to threads which it starts at import."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from hatch_patches.authoring.scan.summary import Preload, Use
from hatch_patches.checks.trace import is_within
from hatch_patches.syntax.imports import imported_by
from hatch_patches.syntax.source import Source
from hatch_patches.syntax.threads import thread_starts
from hatch_patches.syntax.values import written_name


def preloads_of(source: Source, uses: Sequence[Use]) -> tuple[Preload, ...]:
    found = []
    for start in thread_starts(source):
        loaded = [
            f"{use.module}.{name}"
            for use in uses
            if use.at_import and not use.guarded and use.line < start.line
            for name in use.names or ("",)
        ]
        loaded += _earlier_in_its_block(source, start.statement)
        thread = next(iter(start.targets), None) or start.name or ""
        found += [
            Preload(start.line, thread, module, any(is_within(one, module) for one in loaded))
            for function in start.functions
            for module in _imported_in(source, function)
        ]
    return tuple(dict.fromkeys(found))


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
            found += [(node.lineno, one.module) for one in imported_by(source, node)]
        elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            called = written_name(node.func).rpartition(".")[2]
            if called in ("import_module", "__import__"):
                found.append((node.lineno, str(node.args[0].value)))
    found.sort(key=lambda pair: pair[0])
    return [name for _, name in found if all(map(str.isidentifier, name.split(".")))]
