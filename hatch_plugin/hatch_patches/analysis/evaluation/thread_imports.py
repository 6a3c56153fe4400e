"""Finds the imports that a file leaves to threads which it starts at import."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hatch_patches.analysis.evaluation.threads import thread_starts
from hatch_patches.analysis.modules.imports import ImportStatement, imported_by
from hatch_patches.analysis.modules.overview import ImportSite
from hatch_patches.analysis.names.scopes import Scopes, position
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Definition, Source

_IMPORTERS = ("import_module", "__import__")
_STARTS = r"\.start\b|\.submit\(|start_new|Pool"


class ThreadImports(NamedTuple):
    """A thread that a file starts at import, and what it imports."""

    line: int
    thread: str
    imports: tuple[str, ...]
    """What this file's code imports in it. `from a import b` is `a:b`."""
    outside_targets: tuple[str, ...]
    """The full names of the functions of other modules that it runs."""
    loaded: tuple[str, ...]
    """What the file has imported before it starts the thread."""


def thread_imports(source: Source, sites: Sequence[ImportSite]) -> tuple[ThreadImports, ...]:
    """The threads that a file starts at import, given its imports from `overview_of`."""
    if not _is_worth_searching(source, sites):
        return ()
    found = []
    lazy_lines = {site.line for site in sites if site.lazy_variables}
    for start in thread_starts(Scopes(source)):
        loaded = loaded_by(site for site in sites if site.line < start.line)
        loaded += _imported_before(source, start.statement, lazy_lines)
        imports = [name for scope in start.functions for name in _imported_in(source, scope.node)]
        imports += [name for scope in start.functions for name in _lazily_read(sites, scope.node)]
        if any(target.endswith(_IMPORTERS) for target in start.targets):
            imports += filter(None, _passed_to_importer(start.site))
        thread = next(iter(start.targets), None) or start.name or ""
        outside = tuple(target for target in start.targets if "." in target)
        found.append(ThreadImports(start.line, thread, tuple(imports), outside, tuple(loaded)))
    return tuple(dict.fromkeys(found))


def _is_worth_searching(source: Source, sites: Sequence[ImportSite]) -> bool:
    """Whether the text hints at a thread that imports. The search costs more than parsing."""
    text = source.text
    if not (("hread" in text or "dummy" in text) and re.search(_STARTS, text)):
        return False
    if any(not site.at_import for site in sites) or any(word in text for word in _IMPORTERS):
        return True
    # No function of the file imports, but its top level may start a function of another.
    top = (node for node in source.tree.body if not isinstance(node, Definition))
    return any(re.search(_STARTS, source.segment(node)) for node in top)


def loaded_by(sites: Iterable[ImportSite]) -> list[str]:
    """The dotted names that these imports are sure to load, if they are modules."""
    certain = (site for site in sites if site.is_certain)
    return [f"{site.module}.{name}" for site in certain for name in site.names or ("",)]


def imported_by_function(source: Source, name: str) -> list[str]:
    """What a module-level function of this name imports in its own body."""
    functions = [n for n in source.tree.body if isinstance(n, ast.FunctionDef) and n.name == name]
    return _imported_in(source, functions[-1]) if functions else []


def _passed_to_importer(site: ast.stmt) -> Iterator[str]:
    """The `a` of `Thread(target=import_module, args=["a"])` and `submit(import_module, "a")`."""
    for node in ast.walk(site):
        match node:
            case ast.keyword("args", ast.List(given) | ast.Tuple(given) | ast.Set(given)):
                yield _module_named(given)
            case ast.Call(args=[function, *given]) if last_name(function) in _IMPORTERS:
                yield _module_named(given)


def _module_named(arguments: Sequence[ast.expr]) -> str:
    """The first argument, if it is a literal name of a module; else empty."""
    name = str(arguments[0].value) if arguments and isinstance(arguments[0], ast.Constant) else ""
    return name if all(map(str.isidentifier, name.split("."))) else ""


def _lazily_read(sites: Sequence[ImportSite], function: ast.AST) -> list[str]:
    """The modules that a function loads by reading the variable of a lazy import."""
    read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    return [
        f"{site.module}:{name}"
        for site in sites
        for variable, name in zip(site.lazy_variables, site.names or ("",), strict=False)
        if variable in read
    ]


def _imported_before(source: Source, statement: ast.AST, lazy_lines: set[int]) -> Iterator[str]:
    """What the statements before this one import, in its own block and in those around it."""
    while statement in source.block_of:
        assert isinstance(statement, ast.stmt)
        owner, body = source.block_of[statement]
        for earlier in body[: body.index(statement)]:
            if earlier.lineno not in lazy_lines:
                yield from (imported.full_name for imported in imported_by(source, earlier))
        statement = owner


def _imported_in(source: Source, function: ast.AST) -> list[str]:
    """The modules that a function imports, in the form of `ThreadImports.imports`."""
    found = []
    nodes = (node for node in ast.walk(function) if isinstance(node, ImportStatement | ast.Call))
    for node in sorted(nodes, key=position):
        found += [f"{each.module}:{each.name or ''}" for each in imported_by(source, node)]
        if isinstance(node, ast.Call) and last_name(node.func) in _IMPORTERS:
            found.append(_module_named(node.args))
    return [name for name in found if name and not name.startswith(".")]
