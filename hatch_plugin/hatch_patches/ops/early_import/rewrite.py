"""Finds where a file starts its threads, and puts the import before them."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from hatch_patches.analysis.evaluation.threads import thread_starts
from hatch_patches.analysis.modules.imports import STAR, absolute, all_imports
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.modules.references import references
from hatch_patches.analysis.modules.submodules import has_submodule
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.ops.early_import.params import EarlyImport
from hatch_patches.ops.early_import.settings import settings_after
from hatch_patches.ops.shared.base import Found, Miss
from hatch_patches.ops.shared.misses import miss_near, parsed, pattern_miss
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.nearest import candidate, nearest_code
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import search
from hatch_patches.syntax.source import Source, is_string
from hatch_patches.syntax.splicer import Splicer


def find(edit: EarlyImport, path: str, package: Package) -> Found:
    source = package.source(path)
    if not (starts := _starts(edit, source, package)):
        return Found()
    scopes, module = Scopes(source), absolute(source, edit.module)
    loading: list[ast.stmt] = [
        imported.statement
        for imported in all_imports(source)
        if is_within(imported.full_name, module)
        and not imported.may_be_lazy(source, package.python)
    ]
    loading += [node for node in source.block_of if _is_eager_call(node, module)]
    # The first thread may stand under a condition, so each one needs an import on its way.
    anchors: list[ast.stmt] = []
    for statement, site in starts:
        is_inside = any(around in anchors for around in scopes.ancestors(statement))
        is_loaded = any(
            scopes.precedes(earlier, node)
            for earlier in loading + anchors
            for node in (statement, site)
        )
        if not is_inside and not is_loaded:
            anchors.append(_anchor(scopes, statement))
    if not anchors:
        return Found(fixed=[starts[0][0].lineno])
    if module.startswith(".") or module == source.module:
        problem = "is the file itself" if module == source.module else "lies above the top package"
        raise Refusal(f"`{edit.module}` {problem}", "correct `module`", path, code="bad-module")

    splicer = Splicer(source)
    for anchor in anchors:
        splicer.insert_before(anchor, _import(scopes, anchor, module, package))
    doubts = list(settings_after(scopes, anchors[0], module, package))
    return Found([anchors[0].lineno], change=splicer.change(), problems=doubts)


def _is_eager_call(statement: ast.stmt, module: str) -> bool:
    """Whether a statement is `__import__("module")`, as `_import` may write it."""
    match statement:
        case ast.Expr(ast.Call(ast.Name("__import__"), [ast.Constant(value=str(name))])):
            return is_within(name, module)
    return False


def _starts(edit: EarlyImport, source: Source, package: Package) -> list[tuple[ast.stmt, ast.stmt]]:
    """The statements that the import must come before, each with the one that starts a thread."""
    if edit.before:
        found = [match.statements[0] for match in search(Pattern(edit.before), source)]
        return [(statement, statement) for statement in found]
    starts = [
        start
        for start in thread_starts(Scopes(source), library=Library(package))
        if not edit.thread or start.is_called(edit.thread)
    ]
    return [(start.statement, start.site) for start in starts]


def _anchor(scopes: Scopes, statement: ast.stmt) -> ast.stmt:
    """The nearest statement, from this one outwards, in front of which an import can stand."""
    source = scopes.source
    is_docstring = statement is source.block_of[statement].body[0] and is_string(statement)
    is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    if is_docstring or is_future:
        raise Refusal(
            "nothing can be imported before a docstring or a `__future__` import",
            "aim `before` at the statement that follows",
            source.path,
            statement.lineno,
            code="bad-place",
        )
    while source.is_elif(statement) or isinstance(scopes.around(statement).node, ast.ClassDef):
        statement = scopes.statement(source.block_of[statement].owner)
    return statement


def _import(scopes: Scopes, anchor: ast.stmt, module: str, package: Package) -> str:
    """The import statement, under a private alias if its own name could hide another."""
    source, scope = scopes.source, scopes.around(anchor)
    if package.python >= (3, 15) and "__lazy_modules__" in scopes.text and not scope.outer:
        return f'__import__("{module}")'  # A statement would be lazy too.
    root = module.partition(".")[0]
    bindings = [place.node for place in scopes.bindings(root, scopes.module)]
    same = [imported.alias for imported in all_imports(source) if imported.target == root]
    hides = (
        any(node not in same for node in bindings)
        or (scopes.reads(root) and (scope.outer or not bindings))
        or root in (scope.bindings if scope.outer else ())
        or scopes.stars
        or "__getattr__" in scopes.module.bindings
        or has_submodule(source, root, package)
        or any(references(source, [STAR], package))
    )
    if not hides:
        return f"import {module}"
    alias = "_early_" + module.replace(".", "_")
    while alias in scopes.text:
        alias += "_"
    return f"import {module} as {alias}"


def miss(edit: EarlyImport, paths: Sequence[str], package: Package) -> Miss:
    if edit.before:
        return pattern_miss(edit.before, None, paths, package)
    named = f" `{edit.thread}`" if edit.thread else ""
    expected = f"a thread{named} that starts at import"
    sources = parsed(paths, package)
    for source in sources:
        if starts := thread_starts(Scopes(source), library=Library(package)):
            known = [word for start in starts for word in (*start.targets[:1], start.name) if word]
            listed = ", ".join(f"`{word}`" for word in dict.fromkeys(known)) or "unnamed"
            hint = f"the threads that start here are {listed}: correct `thread`, or leave it out"
            return miss_near(expected, candidate(source, starts[0].statement), hint)
    hint = (
        "if the thread starts in a way that cannot be seen, name that code with `before`; "
        'if upstream has removed it, set `if-gone = "skip"` or narrow `versions`'
    )
    return miss_near(expected, nearest_code(Pattern("$THREAD.start()"), sources), hint)
