"""`early-import`: imports a module before the file starts a thread that would race for it."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hatch_patches.model.keys import MODULE, WORD, BadValue, Params, optional, required
from hatch_patches.model.problems import Refusal
from hatch_patches.ops.shared.base import COUNT, FILES, Found, Miss, Op
from hatch_patches.ops.shared.code_keys import PATTERN
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source, is_string

if TYPE_CHECKING:
    from hatch_patches.analysis.scopes import Scopes


class EarlyImport(Params):
    files = FILES
    count = COUNT
    module = required("module", MODULE, "The module to import.")
    thread = optional("thread", WORD, "Before the thread with this target function or name.")
    before = optional("before", PATTERN, "Before this code, instead of a thread.")


def _find(edit: EarlyImport, path: str, package: Package) -> Found:
    from hatch_patches.analysis.imports import absolute, all_imports
    from hatch_patches.analysis.scopes import Scopes
    from hatch_patches.syntax.splicer import Splicer

    source = package.source(path)
    if not (moments := _moments(edit, source)):
        return Found()
    scopes, module = Scopes(source), absolute(source, edit.module)
    loading: list[ast.stmt] = [
        one.statement for one in all_imports(source) if f"{one.full_name}.".startswith(f"{module}.")
    ]
    # The first thread may stand under a condition, so each one needs an import on its way.
    anchors: list[ast.stmt] = []
    for statement, site in moments:
        is_inside = any(around in anchors for around in scopes.ancestors(statement))
        is_loaded = any(
            scopes.precedes(one, node) for one in loading + anchors for node in (statement, site)
        )
        if not is_inside and not is_loaded:
            anchors.append(_anchor(scopes, statement))
    if not anchors:
        return Found(fixed=[moments[0][0].lineno])
    if module.startswith(".") or module == source.module:
        problem = "is the file itself" if module == source.module else "lies above the top package"
        raise Refusal(f"`{edit.module}` {problem}", "correct `module`", path)

    splicer = Splicer(source)
    for anchor in anchors:
        splicer.insert_before(anchor, _import(scopes, anchor, module, package))
    return Found([anchors[0].lineno], change=splicer.change())


def _moments(edit: EarlyImport, source: Source) -> list[tuple[ast.stmt, ast.stmt]]:
    """The statements that the import must come before, each with the code that makes it so."""
    if edit.before:
        from hatch_patches.syntax.pattern import Pattern
        from hatch_patches.syntax.search import search

        found = [match.statements[0] for match in search(Pattern(edit.before), source)]
        return [(statement, statement) for statement in found]
    from hatch_patches.analysis.threads import thread_starts

    starts = [s for s in thread_starts(source) if not edit.thread or s.is_called(edit.thread)]
    return [(start.statement, start.site) for start in starts]


def _anchor(scopes: Scopes, statement: ast.stmt) -> ast.stmt:
    """The nearest statement, from this one outwards, in front of which an import can stand."""
    source = scopes.source
    is_docstring = statement is source.block_of[statement].body[0] and is_string(statement)
    if is_docstring or getattr(statement, "module", None) == "__future__":
        raise Refusal(
            "nothing can be imported before a docstring or a `__future__` import",
            "aim `before` at the statement that follows",
            source.path,
            statement.lineno,
        )
    while source.is_elif(statement) or isinstance(scopes.around(statement).node, ast.ClassDef):
        statement = scopes.statement(source.block_of[statement].owner)
    return statement


def _import(scopes: Scopes, anchor: ast.stmt, module: str, package: Package) -> str:
    """The import statement, under a private alias if its own name could hide another."""
    from hatch_patches.analysis import siblings
    from hatch_patches.analysis.imports import all_imports

    source, scope = scopes.source, scopes.around(anchor)
    root = module.partition(".")[0]
    bindings = [place.node for place in scopes.bindings(root, scopes.module)]
    same = [one.alias for one in all_imports(source) if one.target == root]
    hides = (
        any(node not in same for node in bindings)
        or (scopes.reads(root) and (scope.outer or not bindings))
        or root in (scope.bindings if scope.outer else ())
        or siblings.stars(scopes)
        or "__getattr__" in scopes.module.bindings
        or siblings.has_submodule(source, root, package)
        or any(siblings.sightings(source, [siblings.STAR], package))
    )
    if not hides:
        return f"import {module}"
    alias = "_early_" + module.replace(".", "_")
    while alias in scopes.text:
        alias += "_"
    return f"import {module} as {alias}"


def _miss(edit: EarlyImport, paths: Sequence[str], package: Package) -> Miss:
    from hatch_patches.analysis.threads import thread_starts
    from hatch_patches.ops.shared.misses import miss_near, parsed, pattern_miss
    from hatch_patches.syntax.nearest import candidate, nearest_code
    from hatch_patches.syntax.pattern import Pattern

    if edit.before:
        return pattern_miss(edit.before, None, paths, package)
    named = f" `{edit.thread}`" if edit.thread else ""
    expected = f"a thread{named} that starts at import"
    sources = parsed(paths, package)
    for source in sources:
        if starts := thread_starts(source):
            known = [word for one in starts for word in (*one.targets[:1], one.name) if word]
            listed = ", ".join(f"`{word}`" for word in dict.fromkeys(known)) or "unnamed"
            hint = f"the threads that start here are {listed}: correct `thread`, or leave it out"
            return miss_near(expected, candidate(source, starts[0].statement), hint)
    hint = (
        "if the thread starts in a way that cannot be seen, name that code with `before`; "
        'if upstream has removed it, set `if-gone = "skip"` or narrow `versions`'
    )
    return miss_near(expected, nearest_code(Pattern("$THREAD.start()"), sources), hint)


def _validate(edit: EarlyImport) -> None:
    if edit.thread and edit.before:
        raise BadValue("has `thread`, `before` together", "give one of them, or neither")
    if edit.module == "__future__":
        raise BadValue("cannot add a `__future__` import", "use `add-import`")


OP = Op(
    "Imports a module before the file starts a thread at import.",
    EarlyImport,
    _find,
    _miss,
    _validate,
)
