"""Where a distribution's files use a dotted name, under whatever alias."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from hatch_patches.analysis.modules.definitions import Defined, definitions_in, scopes_of
from hatch_patches.analysis.modules.imports import STAR, Imported, all_imports
from hatch_patches.analysis.names.conditions import is_dead
from hatch_patches.analysis.names.fallbacks import is_guarded
from hatch_patches.analysis.names.scopes import Scope, Scoped, Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source, Try

_IMPORT = re.compile(
    r"(?m)(?:^|[:;])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]*"
    r"(\((?:[^)#]|#.*)*|(?:\\\r?\n|[^\n#;])*)"
)


class Meaning(NamedTuple):
    dotted: str
    imported: Imported | None
    """The file's own import that binds the expression's first name."""
    is_certain: bool = True
    """False if another import may bind that name instead."""
    optional: str = ""
    """The full name of a guarded import on the way, in this module or in one that hands it on."""
    is_handed_on: bool = False
    """Whether it is `module.name`, for a name that one of the distribution's modules imports."""


class Use(NamedTuple):
    """An import of a name, or an expression that means it."""

    scopes: Scopes
    scope: Scope
    node: Any
    dotted: str
    imported: Imported | None
    is_guarded: bool
    is_certain: bool = True
    """False if its variable may hold something else, or comes from an import that may fail."""
    is_handed_on: bool = False

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.alias)

    @property
    def path(self) -> str:
        return self.scopes.source.path

    @property
    def line(self) -> int:
        return int(self.node.lineno)

    @property
    def parent(self) -> ast.AST:
        return self.scopes.parent[self.node]

    @property
    def call(self) -> ast.Call | None:
        parent = self.parent
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    def outer(self) -> Use | None:
        """The use `a.b.c`, if this is its `a.b`."""
        parent = self.parent
        if isinstance(parent, ast.Attribute):
            return self._replace(node=parent, dotted=f"{self.dotted}.{parent.attr}")
        return None

    def longest(self) -> Use:
        """This use, with all its attributes."""
        outer = self.outer()
        return outer.longest() if outer else self

    def reaching(self, dotted: str) -> Use | None:
        """This use, with as many of its attributes as make it `dotted` or a part of that."""
        use: Use | None = self
        while use and not is_within(use.dotted, dotted):
            use = use.outer()
        return use


def places_with(scopes: Scopes, pattern: str) -> list[Scoped]:
    """The nodes of each scope whose text matches a regular expression."""
    return [Scoped(node, scope) for scope in scopes.mentioning(pattern) for node in scope.nodes]


def runs_at(scopes: Scopes, node: ast.AST, line: int) -> bool:
    """Whether a frame at this line may be evaluating the node. Old Pythons name no exact line."""
    statement, source = scopes.statement(node), scopes.source
    first = source.line_of(source.span(statement)[0])
    children = list(ast.iter_child_nodes(statement))
    body = [part for part in children if isinstance(part, ast.stmt)]
    last = max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno
    # An `except` or a `case` stands below the first of its statement's bodies.
    for holder in scopes.ancestors(node):
        if isinstance(holder, ast.ExceptHandler | ast.match_case) and holder in children:
            first = (
                holder.lineno if isinstance(holder, ast.ExceptHandler) else holder.pattern.lineno
            )
            last = max(holder.body[0].lineno - 1, first)
    return first <= line <= (last or first)


def files_with(package: Package, pattern: str) -> Iterator[Scopes]:
    """The Python files that match a regular expression, and that can be parsed."""
    return parsed(sources_with(package, pattern))


def sources_with(package: Package, pattern: str) -> Iterator[Source]:
    search = re.compile(pattern.encode()).search
    for path in package.paths():
        if path.endswith(".py") and search(package.read(path) or b""):
            with suppress(Refusal):
                yield package.source(path)


def parsed(sources: Iterable[Source]) -> Iterator[Scopes]:
    for source in sources:
        with suppress(Refusal, RecursionError):
            yield scopes_of(source)


def meanings(scopes: Scopes, scope: Scope, node: ast.AST, package: Package) -> list[Meaning]:
    """The imported things that a name, or a chain of attributes, may be."""
    if isinstance(node, ast.Name):
        return _variable(scopes, scope, node.id, package)
    if not isinstance(node, ast.Attribute):
        return []
    found = []
    for holder in meanings(scopes, scope, node.value, package):
        if handed_on := _exported(holder.dotted, node.attr, package):
            found.append(handed_on._replace(imported=holder.imported, is_handed_on=True))
        else:
            found.append(holder._replace(dotted=f"{holder.dotted}.{node.attr}", is_handed_on=False))
    return found


def _live(bindings: Iterable[Scoped], package: Package) -> list[Scoped]:
    every = list(bindings)
    return [b for b in every if not is_dead(b.scope.file, b.node, package)] or every


def _variable(scopes: Scopes, scope: Scope, name: str, package: Package) -> list[Meaning]:
    found: list[Meaning] = []
    bindings = scopes.bindings(name, scope.owner(name))
    for node, where in _live(bindings, package):
        statement = scopes.parent.get(node)
        if imported := scopes.import_of(node):
            # Past the distribution's own modules that only hand it on.
            handed_on = imported.name and _exported(imported.module, imported.name, package)
            meaning = (handed_on or Meaning(imported.target, None))._replace(imported=imported)
            is_optional = not meaning.optional and is_guarded(scopes, node, package)
            found.append(meaning._replace(optional=imported.full_name) if is_optional else meaning)
        elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Name):
            thing = definitions_in(package).meaning(scopes, where, statement.value)
            found += [Meaning(thing.name, None)] if thing and _is_imported(thing) else []
    if not bindings:
        found += filter(None, (_exported(star.module, name, package) for star in scopes.stars))
    return [meaning._replace(is_certain=_is_certain(scopes, meaning, found)) for meaning in found]


def _is_certain(scopes: Scopes, meaning: Meaning, found: list[Meaning]) -> bool:
    """Whether it is a variable's only meaning, or the first choice of a `try`."""
    if all(other.dotted == meaning.dotted for other in found):
        return True
    owner, body = scopes.source.block_of[i.statement] if (i := meaning.imported) else (None, [])
    return meaning is found[0] and isinstance(owner, Try) and body is owner.body


def _exported(module: str, name: str, package: Package) -> Meaning | None:
    """What one of the distribution's modules has imported under a name."""
    release = definitions_in(package)
    holder = release.module(module)
    thing = release.member(holder, name)
    if not (holder and thing and _is_imported(thing)) or thing.name == f"{module}.{name}":
        return None
    scopes = holder.scopes
    bindings = _live(scopes.bindings(name, scopes.module), package)
    guarded = (b.node for b in bindings if is_guarded(scopes, b.node, package))
    optional = next(filter(None, map(scopes.import_of, guarded)), None)
    return Meaning(thing.name, None, optional=optional.full_name if optional else "")


def _is_imported(thing: Defined) -> bool:
    """Whether it is a module, or has no definition in the distribution."""
    is_known = thing.name not in thing.aliases or thing.node
    is_builtin = thing.name.startswith("builtins.")
    return bool(is_known) and not is_builtin and isinstance(thing.node, ast.Module | None)


def uses_named(scopes: Scopes, name: str, package: Package, real: str = "") -> Iterator[Use]:
    """A file's imports that have `name` as a part, the reads of what they bind, and its
    expressions that end in `.name`. If that is an alias, `real` is the name behind it."""

    def use(scope: Scope, node: ast.AST, meaning: Meaning) -> Use:
        is_certain = meaning.is_certain and (real or name) not in meaning.optional.split(".")
        guarded = not is_certain or is_guarded(scopes, node, package)
        found = Use(scopes, scope, node, meaning.dotted, meaning.imported, guarded, is_certain)
        return found._replace(is_handed_on=meaning.is_handed_on)

    for imported in all_imports(scopes.source):
        if name in imported.full_name.split("."):
            scope = scopes.around(imported.statement)
            yield use(scope, imported.alias, Meaning(imported.full_name, imported))
            is_bound = imported.name != STAR and name in imported.target.split(".")
            for node, scope in scopes.reads(imported.bound) if is_bound else ():
                for meaning in meanings(scopes, scope, node, package):
                    if meaning.imported == imported:
                        yield use(scope, node, meaning)
    for scope in scopes.mentioning(rf"{re.escape(name)}\b"):
        for node in scope.nodes:
            if isinstance(node, ast.Attribute) and node.attr == name:
                found = {m.dotted: m for m in meanings(scopes, scope, node, package)}
                yield from (use(scope, node, meaning) for meaning in found.values())


def uses_of(dotted: str, package: Package) -> list[Use]:
    """Every use of a name, or of what lies below it, in all the files."""
    name = dotted.rpartition(".")[2]

    def under(spelling: str) -> list[Use]:
        return [
            use
            for scopes in parsed(sources_using(package, spelling))
            for use in uses_named(scopes, spelling, package, name)
            if is_within(use.dotted, dotted)
        ]

    uses = under(name)
    # Other files may take it from one that has imported it under an alias.
    aliases = {use.node.asname for use in uses if use.is_import and not use.scope.function}
    known = {use.node for use in uses}
    more = (use for alias in sorted(aliases - {None, name}) for use in under(alias))
    return uses + [use for use in more if use.node not in known]


def sources_using(package: Package, name: str) -> Iterator[Source]:
    """The files that import a name, or read it as an attribute. A word like `int` is in all."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    for source in sources_with(package, rf"{re.escape(name)}\b"):
        imports = (" ".join(parts) for parts in _IMPORT.findall(source.text))
        if re.search(rf"\.{re.escape(name)}\b", source.text) or any(map(word.search, imports)):
            yield source


def mentioned_names(text: str) -> set[str]:
    """Roughly, the dotted names that a file takes from other modules. It is not parsed."""
    names, variables = set(), {}
    for origin, listed in _IMPORT.findall(text):
        for name, alias in re.findall(r"([\w.]+)(?:\s+as\s+(\w+))?", re.sub("#.*", "", listed)):
            dotted, top = f"{origin}.{name}" if origin else name, name.partition(".")[0]
            names.add(dotted)
            variables[alias or top] = dotted if origin or alias else top
    for variable, attributes in set(re.findall(r"(?<![\w.])(\w+)((?:\.\w+)+)", text)):
        if variable in variables:
            names.add(variables[variable] + attributes)
    return {name for name in names if all(map(str.isidentifier, name.split(".")))}
