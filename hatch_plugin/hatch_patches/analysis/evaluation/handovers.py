"""Where a distribution hands one file's functions to others, as to a thread or a framework."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.calls import Calls
from hatch_patches.analysis.evaluation.contexts import (
    Class,
    Context,
    Function,
    Passed,
    Value,
    origin_of,
)
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Scope, Scoped, Scopes
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Definition, module_name

_MAX_DEPTH = 4


class Handover(NamedTuple):
    """A call that is given functions or classes."""

    site: Scoped
    """The call that first hands them over: this one, or one that leads to it."""
    callee: ast.expr
    callees: list[Value]
    given: list[Function | Class]
    entered: list[Context]
    """What the call is seen to run. It is empty for a callee that has no source."""

    @property
    def names(self) -> list[str]:
        """The imported names that the callee stems from."""
        return list(filter(None, map(origin_of, self.callees)))


def users_of(
    library: Library, home: Scopes, words: Collection[str], sign: str = ""
) -> dict[Scopes, list[Scope]]:
    """By file, the scopes that may hand over the home file's definitions of these names.

    With `sign`, a regular expression for the takers, the definitions that use a name count too.
    """
    source, leading = home.source, _leading_to(home, words, bool(sign))
    definitions = (node.name for node in home.module.inner if isinstance(node, Definition))
    names, found = leading.intersection(definitions), {home: leading}
    methods = set() if sign else leading - names
    above = [library.file(module) for module in with_parents(source.module)[:-1]]
    inits = "\n".join(data.decode(errors="replace") for _, data in filter(None, above))
    names |= set(re.findall(rf"{_any_of(names)}\s+as\s+(\w+)", inits)) if names else set()
    mention, stem = re.compile(_any_of(names)), source.module.rpartition(".")[2]
    # Unless a package hands the names on, a user must name the module, and few files do.
    is_handed_on = source.is_package or mention.search(inits) or f"{stem} import *" in inits
    for path in library.package.modules_with(names if is_handed_on else [stem]) if names else ():
        text = (library.package.read(path) or b"").decode(errors="replace")
        is_likely = re.search(sign, text) and mention.search(text)
        file = is_likely and _may_import(text, stem, names) and library.scopes(module_name(path))
        if file:
            found.setdefault(file, _leading_to(file, names, bool(sign)) | methods)
    return {file: list(_scopes_in(library, file, leading, sign)) for file, leading in found.items()}


def _may_import(text: str, stem: str, names: set[str]) -> bool:
    """Whether a file imports the module or one of the names, or takes one from a package."""
    imported = " ".join(re.findall(r"(?:from \S+ )?import (?:\([^)]*|(?:\\\n|.)*)", text))
    return bool(
        re.search(rf"{_any_of([stem, *names])}|\*", imported)
        or re.search(rf"\.{_any_of(names)}", text)
    )


def _scopes_in(library: Library, file: Scopes, leading: set[str], sign: str) -> Iterator[Scope]:
    """The scopes of the module and of its leading definitions that lead to the sign too."""
    if not sign:
        scopes = file.mentioning(_any_of(leading))
        yield from (
            scope for scope in scopes if any(_is_taken(n, file, leading) for n in scope.nodes)
        )
        return
    signs = set(filter(re.compile(sign).search, set(re.findall(r"\w+", file.text))))
    for imported in all_imports(file.source):
        # A helper of the distribution may start the thread, or the like.
        _, data = library.file(imported.full_name) or library.file(imported.module) or ("", b"")
        if re.search(sign.encode(), data):
            signs.add(imported.bound)
    signs = _leading_to(file, signs, by_definitions=True)
    for scope in file.mentioning(_any_of(signs)) if signs else ():
        outermost = scope.name.partition(".")[0]
        if not outermost or outermost in leading:
            yield scope


def _is_taken(node: ast.AST, file: Scopes, names: set[str]) -> bool:
    """Whether a node takes one of the names as a value, to do more than call it."""
    if isinstance(node, Definition):
        return node.name in names and bool(node.decorator_list)
    return last_name(node) in names and getattr(file.parent[node], "func", None) is not node


def _leading_to(file: Scopes, words: Collection[str], by_definitions: bool) -> set[str]:
    """The words, and the file's imports, definitions and variables that lead to one."""
    holds = [(found.bound, set(found.full_name.split("."))) for found in all_imports(file.source)]
    for statement in file.module.nodes:
        is_variable = isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr)
        if is_variable or (by_definitions and isinstance(statement, Definition)):
            held = re.findall(r"\w+", file.source.segment(statement))
            names = [statement.name] if isinstance(statement, Definition) else held[:1]
            holds += [(name, set(held)) for name in names if name in file.module.bindings]
    found = set(words)
    while more := {name for name, held in holds if name not in found and held & found}:
        found |= more
    return found


def _any_of(words: Collection[str]) -> str:
    return rf"\b(?:{'|'.join(map(re.escape, sorted(words)))})\b"


def handovers(calls: Calls, scope: Scope) -> Iterator[Handover]:
    """The handovers in a scope's own code, and those by which its callees hand the same on."""
    context = calls.evaluator.context(scope)
    for node, callee, passed in _calls_in(calls.evaluator, context):
        if not type_checking_guard(scope.file, node):
            yield from _followed(calls, Scoped(node, scope), callee, passed, context, ())


def _calls_in(
    evaluator: Evaluator, context: Context
) -> Iterator[tuple[ast.expr, ast.expr, Passed]]:
    """Each call and each decorator, with its callee and its arguments."""
    for node in context.scope.nodes:
        if isinstance(node, ast.Call):
            yield node, node.func, evaluator.passed(node, context)
        elif isinstance(node, Definition):
            for decorator in node.decorator_list:
                yield decorator, decorator, Passed([(evaluator.definition(node, context),)])


def _followed(
    calls: Calls,
    site: Scoped,
    callee: ast.expr,
    passed: Passed,
    context: Context,
    earlier: tuple[Handover, ...],
) -> Iterator[Handover]:
    evaluator = calls.evaluator
    given = [v for v in evaluator.contents(passed.all()) if isinstance(v, Function | Class)]
    if given := [value for value in given if not earlier or value in earlier[-1].given]:
        callees = evaluator.objects(callee, context)
        followed = callees if len(earlier) < _MAX_DEPTH else []
        entered = [inside for value in followed for inside in calls.call(value, passed)]
        yield (handover := Handover(site, callee, callees, given, entered))
        for inside in entered:
            for _, inner, arguments in _calls_in(evaluator, inside):
                yield from _followed(calls, site, inner, arguments, inside, (*earlier, handover))
