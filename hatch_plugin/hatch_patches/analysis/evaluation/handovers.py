"""Where a distribution hands one file's functions to others, as to a thread or a framework."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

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
_HOLDS_WORDS = ast.Assign | ast.AnnAssign | ast.Expr | Definition
_SEPARATORS = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))


class Handover(NamedTuple):
    """A call that is given functions or classes."""

    site: Scoped
    """The call that first hands them over: this one, or one that leads to it."""
    callee: ast.expr
    passed: Passed
    callees: list[Value]
    given: list[Function | Class]
    entered: list[Context]
    """What the call is seen to run. It is empty for a callee that has no source."""

    @property
    def names(self) -> list[str]:
        """The imported names that the callee stems from."""
        return list(filter(None, map(origin_of, self.callees)))


class _Holder(NamedTuple):
    """A module's variable, and the words of the statement that binds or changes it."""

    name: str
    words: set[str]
    is_definition: bool


_holders: WeakKeyDictionary[Scopes, list[_Holder]] = WeakKeyDictionary()


def users_of(
    library: Library, home: Scopes, words: Collection[str], signs: Sequence[str] = ()
) -> dict[Scopes, list[Scope]]:
    """By file, the scopes that may hand over the home file's definitions of these names.

    With `signs`, regular expressions for takers, the definitions that use a name count too.
    """
    source, leading = home.source, _leading_to(home, words, bool(signs))
    definitions = (node.name for node in home.module.inner if isinstance(node, Definition))
    names, found = leading.intersection(definitions), {home: leading}
    methods = set() if signs else leading - names
    above = [library.file(module) for module in with_parents(source.module)[:-1]]
    inits = "\n".join(data.decode(errors="replace") for _, data in filter(None, above))
    names |= {new for old, new in re.findall(r"(\w+)\s+as\s+(\w+)", inits) if old in names}
    stem = source.module.rpartition(".")[2]
    # Unless a package hands the names on, a user must name the module, and few files do.
    is_handed_on = source.is_package or names & _words(inits) or f"{stem} import *" in inits
    for path in library.package.modules_with(names if is_handed_on else [stem]) if names else ():
        module = module_name(path)
        if module != source.module and (not signs or has_sign(library, module, signs)):
            text = (library.package.read(path) or b"").decode(errors="replace")
            is_likely = _may_import(text, stem, names) and names & _words(text)
            if is_likely and (file := library.scopes(module)):
                found[file] = _leading_to(file, names, bool(signs)) | methods
    return {file: _scopes_in(library, file, leading, signs) for file, leading in found.items()}


def has_sign(library: Library, module: str, signs: Sequence[str]) -> bool:
    return bool((file := library.file(module)) and _matches(file[1], *signs))


@lru_cache(maxsize=256)
def _matches(data: bytes, *patterns: str) -> bool:
    """One by one is many times quicker than their union, as each starts with a literal."""
    return any(re.search(pattern.encode(), data) for pattern in patterns)


def _split(text: str) -> list[str]:
    """As bytes, as text that is not all ASCII takes fifty times as long to translate."""
    return text.encode(errors="replace").translate(_SEPARATORS).decode().split()


def _words(text: str) -> set[str]:
    return set(_split(text))


def _may_import(text: str, stem: str, names: set[str]) -> bool:
    """Whether a file imports the module or one of the names, or takes one from a package."""
    imported = _import_statements(text)
    return bool(
        re.search(rf"{_any_of([stem, *names])}|\*", imported)
        or re.search(rf"\.{_any_of(names)}", text)
    )


@lru_cache(maxsize=256)
def _import_statements(text: str) -> str:
    return " ".join(re.findall(r"(?:from \S+ )?import (?:\([^)]*|(?:\\\n|.)*)", text))


def _scopes_in(
    library: Library, file: Scopes, leading: set[str], signs: Sequence[str]
) -> list[Scope]:
    """The scopes of the module and of its leading definitions that lead to a sign too."""
    if not signs:
        scopes = file.mentioning(_any_of(leading))
        return [scope for scope in scopes if any(_is_taken(n, file, leading) for n in scope.nodes)]
    present = [re.compile(sign) for sign in signs if re.search(sign, file.text)]
    words = _words(file.text) if present else ()
    takers = {word for sign in present for word in filter(sign.search, words)}
    # A helper of the distribution may start the thread, or the like.
    origins = {
        found.bound: found.full_name if library.file(found.full_name) else found.module
        for found in all_imports(file.source)
    }
    helpers = {module for module in set(origins.values()) if has_sign(library, module, signs)}
    takers.update(name for name in origins if origins[name] in helpers)
    if not takers:
        return []
    scopes = file.mentioning(_any_of(_leading_to(file, takers, by_definitions=True)))
    return [scope for scope in scopes if not scope.name or scope.name.partition(".")[0] in leading]


def _is_taken(node: ast.AST, file: Scopes, names: set[str]) -> bool:
    """Whether a node takes one of the names as a value, to do more than call it."""
    if isinstance(node, Definition):
        return node.name in names and bool(node.decorator_list)
    return last_name(node) in names and getattr(file.parent[node], "func", None) is not node


def _leading_to(file: Scopes, words: Collection[str], by_definitions: bool) -> set[str]:
    """The words, and the file's imports, definitions and variables that lead to one."""
    if file not in _holders:
        _holders[file] = list(_holders_in(file))
    holders = [holder for holder in _holders[file] if by_definitions or not holder.is_definition]
    found = set(words)
    while more := {name for name, held, _ in holders if name not in found and held & found}:
        found |= more
    return found


def _holders_in(file: Scopes) -> Iterator[_Holder]:
    for found in all_imports(file.source):
        yield _Holder(found.bound, set(found.full_name.split(".")), is_definition=False)
    for statement in (node for node in file.module.nodes if isinstance(node, _HOLDS_WORDS)):
        held = _split(file.source.segment(statement))
        name = statement.name if isinstance(statement, Definition) else next(iter(held), "")
        if name in file.module.bindings:
            yield _Holder(name, set(held), isinstance(statement, Definition))


def _any_of(words: Collection[str]) -> str:
    return rf"\b(?:{'|'.join(map(re.escape, sorted(words)))})\b"


def handovers(calls: Calls, scope: Scope) -> Iterator[Handover]:
    """The handovers in a scope's own code, and those by which its callees hand the same on."""
    context = calls.evaluator.context(scope)
    for node, callee, passed in _calls_in(calls.evaluator, context):
        if not type_checking_guard(scope.file, node):
            search = _Search(calls, Scoped(node, scope), set())
            yield from search.followed(callee, passed, context, ())


def handed_on(calls: Calls, handover: Handover) -> Iterator[Handover]:
    """A handover in its site's own code, and those that follow from it, as `calls` sees them."""
    context = calls.evaluator.context(handover.site.scope)
    search = _Search(calls, handover.site, set())
    return search.followed(handover.callee, handover.passed, context, ())


def _calls_in(
    evaluator: Evaluator, context: Context
) -> Iterator[tuple[ast.expr, ast.expr, Passed]]:
    """Each call and each decorator, with its callee and its arguments."""
    for node in context.scope.nodes:
        if isinstance(node, ast.Call) and (node.args or node.keywords):
            yield node, node.func, evaluator.passed(node, context)
        elif isinstance(node, Definition):
            for decorator in node.decorator_list:
                yield decorator, decorator, Passed([(evaluator.definition(node, context),)])


class _Search(NamedTuple):
    """Follows what one call hands over, through the functions that get it."""

    calls: Calls
    site: Scoped
    seen: set[object]

    def followed(
        self, callee: ast.expr, passed: Passed, context: Context, earlier: tuple[Handover, ...]
    ) -> Iterator[Handover]:
        evaluator = self.calls.evaluator
        given = [v for v in evaluator.contents(passed.all()) if isinstance(v, Function | Class)]
        if not (given := [value for value in given if not earlier or value in earlier[-1].given]):
            return
        callees = evaluator.objects(callee, context)
        followed = callees if len(earlier) < _MAX_DEPTH else []
        entered = [inside for value in followed for inside in self.calls.call(value, passed)]
        yield (handover := Handover(self.site, callee, passed, callees, given, entered))
        for inside in entered:
            if (visit := (inside, len(earlier), *given)) not in self.seen:
                self.seen.add(visit)
                for _, inner, arguments in _calls_in(evaluator, inside):
                    yield from self.followed(inner, arguments, inside, (*earlier, handover))
