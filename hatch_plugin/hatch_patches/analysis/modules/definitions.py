"""Where a dotted name is defined in a distribution, past imports, aliases and lazy modules."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from hatch_patches.analysis.modules.attributes import lacks
from hatch_patches.analysis.modules.exports import exports, star_takes
from hatch_patches.analysis.modules.library import Library, is_standard
from hatch_patches.analysis.modules.submodules import path_of
from hatch_patches.analysis.names.builtin_names import ANY_BUILTIN
from hatch_patches.analysis.names.conditions import is_dead
from hatch_patches.analysis.names.flow import Flow, Paths
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Def, Scope, Scopes, is_deletion
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package, paths_starting
from hatch_patches.syntax.source import Definition, Source, module_name


class Defined(NamedTuple):
    """The thing that a name leads to, past imports and aliases."""

    name: str
    """Its full name where it is defined."""
    node: Any = None
    """Its module, `def`, `class` or assigned value. None if it is foreign, or there are several."""
    scopes: Any = None
    scope: Any = None
    """The scope in which `node` stands."""
    aliases: Sequence[str] = ()
    """The full names that led to it."""

    @property
    def body(self) -> Scope:
        """The scope of a function's or a class's own code."""
        inner: Scope = self.scope.child(self.node)
        return inner


class Definitions:
    """Gives the one definition that is in force, or none. The evaluator gives all that may be."""

    def __init__(self, package: Package) -> None:
        self.package, self.paths = package, package.paths()
        self.library = Library(package)
        self._tops = {path.partition("/")[0].removesuffix(".py") for path in self.paths}
        self._modules: dict[str, Defined | None] = {}
        self._ways = cache(lambda scope: Paths(scope.file, scope, package))
        self._under_way: set[tuple[Scope, str]] = set()

    def owns(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self._tops

    def modules_with(self, name: str, is_wanted: Callable[[str], bool] = bool) -> Iterator[Defined]:
        """The modules that may have a name as a word."""
        names = filter(is_wanted, map(module_name, self.package.modules_with([name])))
        return filter(None, map(self.module, names))

    def find(self, dotted: str) -> Defined | None:
        """None if the distribution lacks the name, or makes it in a way that cannot be read."""
        if not self.owns(dotted):
            return Defined(dotted)
        if module := self.module(dotted):
            # A package may bind a submodule's name to something else.
            holder, _, name = dotted.rpartition(".")
            return self.member(self.module(holder), name) or module
        holder, _, name = dotted.rpartition(".")
        return self.member(self.module(holder) or self.find(holder), name) if holder else None

    def may_have(self, dotted: str) -> bool:
        """Whether a name that `find` does not see may be there all the same, made at run time."""
        above, _, name = dotted.rpartition(".")
        if not (holder := self.module(above) or (above and self.find(above))):
            return bool(above) and self.may_have(above)
        if isinstance(holder.node, ast.Module):
            return not lacks(self.library, holder.scopes, name)
        homes = [kind.scopes for kind in self.classes(holder)]
        # By `setattr`, or an assignment to the class or to `self`.
        is_set = any(re.search(rf"""["'.]{name}\b""", home.text) for home in homes)
        return not homes or is_set or bool(self.member(holder, "__getattr__"))

    def module(self, name: str) -> Defined | None:
        if name and name not in self._modules:
            stem, path = name.replace(".", "/"), path_of(name, self.package)
            self._modules[name] = None
            if path or paths_starting(self.package, f"{stem}/"):
                with suppress(Refusal, RecursionError):
                    empty = Source(f"{stem}/__init__.py", b"")
                    scopes = scopes_of(self.package.source(path) if path else empty)
                    self._modules[name] = Defined(name, scopes.source.tree, scopes, scopes.module)
        return self._modules.get(name)

    def member(self, holder: Defined | None, name: str) -> Defined | None:
        """An attribute of a module, or of a class or its bases."""
        if holder and not self.owns(holder.name):
            return Defined(f"{holder.name}.{name}")
        if holder and isinstance(holder.node, ast.Module):
            found = self._variable(holder.scopes, holder.scope, name)
            return found or self.module(f"{holder.name}.{name}") or self._served(holder, name)
        found_in = (self._variable(kind.scopes, kind.body, name) for kind in self.classes(holder))
        return next(filter(None, found_in), None)

    def classes(self, kind: Defined | None) -> Iterator[Defined]:
        """A class, and those of its bases that the distribution defines."""
        if kind and isinstance(kind.node, ast.ClassDef):
            yield kind
            for base in kind.node.bases:
                plain = base.value if isinstance(base, ast.Subscript) else base
                found = self.meaning(kind.scopes, kind.scope, plain)
                yield from self.classes(found) if found and found.node is not kind.node else ()

    def foreign_bases(self, kind: Defined | None) -> list[str]:
        """The classes of other packages from which a class inherits."""
        bases = (
            self.meaning(k.scopes, k.scope, b) for k in self.classes(kind) for b in k.node.bases
        )
        return [base.name for base in bases if base and not self.owns(base.name)]

    def spellings(self, thing: Defined) -> list[str]:
        """The full names of a thing, the shortest and most public first."""
        parts = thing.name.split(".")
        shorter = [".".join([*parts[:end], parts[-1]]) for end in range(1, len(parts) - 1)]
        names = [
            name
            for name in shorter
            if (self.find(name) or thing._replace(name="")).name == thing.name
        ]
        names += [thing.name, *thing.aliases] if self.owns(thing.name) else [thing.name]
        return sorted(dict.fromkeys(names), key=lambda name: name.count("._"))

    def meaning(self, scopes: Scopes, scope: Scope, node: ast.AST) -> Defined | None:
        """What a name, or a chain of attributes, is in one of the distribution's scopes."""
        if isinstance(node, ast.Attribute):
            return self.member(self.meaning(scopes, scope, node.value), node.attr)
        if not isinstance(node, ast.Name):
            return None
        builtin = Defined(f"builtins.{node.id}") if node.id in ANY_BUILTIN else None
        owner = scope.owner(node.id)
        is_free = not scopes.bindings(node.id, owner) or (owner, node.id) in self._under_way
        return self._variable(scopes, owner, node.id) or (builtin if is_free else None)

    def _variable(self, scopes: Scopes, scope: Scope, name: str) -> Defined | None:
        if (scope, name) in self._under_way:
            return None
        self._under_way.add((scope, name))
        try:
            found = self._bound(scopes, scope, name)
        finally:
            self._under_way.remove((scope, name))
        if found and not scope.function:
            return found._replace(aliases=[_full_name(scopes, scope, name), *found.aliases])
        return found

    def _bound(self, scopes: Scopes, scope: Scope, name: str) -> Defined | None:
        full_name = _full_name(scopes, scope, name)
        bindings = self._last_bindings(scopes, scope, name)
        if not bindings:
            stars = reversed(scopes.stars) if scope is scopes.module else ()
            modules = filter(None, (self.module(star.module) for star in stars))
            files = (m.scopes for m in modules if star_takes(exports(m.scopes), name))
            return next(filter(None, (self._variable(f, f.module, name) for f in files)), None)
        node, statement = bindings[0], scopes.parent.get(bindings[0])
        if bindings[1:] or isinstance(node, ast.arg):
            return Defined(full_name)
        if isinstance(node, Definition):
            return Defined(full_name, node, scopes, scope)
        if imported := scopes.import_of(node):
            is_compiled = not self.module(imported.module)
            return self.find(imported.target) or (Defined(imported.target) if is_compiled else None)
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            value = statement.value
            return self.meaning(scopes, scope, value) or Defined(full_name, value, scopes, scope)
        return Defined(full_name)

    def _last_bindings(self, scopes: Scopes, scope: Scope, name: str) -> list[ast.AST]:
        """The bindings that may be in force in the end, without those that are only a fallback."""
        every = [place for place in scopes.bindings(name, scope) if not is_deletion(place.node)]
        last = [node for node, _ in every if not is_dead(scopes, node, self.package)]
        if last and isinstance(scope.node, ast.Module | ast.ClassDef):
            with suppress(RecursionError):
                end, own = Flow(self._ways(scope), name, ()).end, scope.bindings.get(name, ())
                bound = [node for node in last if node in end or node not in own]
                # A class's field may have only an annotation.
                last = bound if bound or not scope.outer else last
        real = [node for node in last if _is_first_choice(scopes, node)]
        # A `try` that falls back on the standard library tries Python 2's, or an optional package.
        imports = filter(None, map(scopes.import_of, last if last != real else ()))
        standard = [imported.alias for imported in imports if is_standard(imported.module)]
        if standard or real or not _is_lazy(scopes):
            return [*standard[:1]] or real
        return [node for node, _ in every if type_checking_guard(scopes, node)]

    def _served(self, module: Defined, name: str) -> Defined | None:
        """What a lazy module gives for a name, by a test in its `__getattr__` or from a table."""
        hook = self._variable(module.scopes, module.scope, "__getattr__")
        nodes = hook.body.nodes if hook and isinstance(hook.node, Def) else ()
        for node in (n for n in nodes if isinstance(n, ast.If) and _lists(n.test, name)):
            assert hook
            is_refusal = any(isinstance(op, ast.NotEq | ast.NotIn) for op in ast.walk(node.test))
            last = (hook.node if is_refusal else node).body[-1]
            if isinstance(last, ast.Return) and last.value:
                value = Defined(f"{module.name}.{name}", last.value, hook.scopes, hook.scope)
                return self.meaning(hook.scopes, hook.body, last.value) or value
        nodes = module.scope.nodes if _is_lazy(module.scopes) else ()
        for table in (node for node in nodes if isinstance(node, ast.Dict) and _lists(node, name)):
            for key, entry in zip(table.keys, table.values, strict=True):
                parts = entry.elts if isinstance(entry, ast.Tuple) else [entry]
                things = [part for part in parts if not isinstance(part, ast.Constant)]
                if key and _lists(key, name) and len(things) == 1:
                    return self.meaning(module.scopes, module.scope, things[0])
                if isinstance(key, ast.Constant) and _lists(entry, name):  # A module's names.
                    homes = (f"{module.name}.{str(key.value).lstrip('.')}", str(key.value))
                    home = next((self.module(at) for at in homes if self.module(at)), None)
                    if home and home is not module:
                        return self.member(home, name)
        return None


definitions_in: Callable[..., Definitions] = lru_cache(maxsize=8)(Definitions)
"""The same object for the last few packages, so that what it has parsed is used again."""


@lru_cache(maxsize=256)
def scopes_of(source: Source) -> Scopes:
    return Scopes(source)


def _is_lazy(scopes: Scopes) -> bool:
    """Whether a module has a `__getattr__`, or puts another object in its own place."""
    return "__getattr__" in scopes.module.bindings or "sys.modules[" in scopes.text


def _is_first_choice(scopes: Scopes, binding: ast.AST) -> bool:
    """Whether a binding is made when nothing fails that can succeed."""
    for part, holder in pairwise(scopes.ancestors(binding)):
        if isinstance(holder, ast.Try):
            is_fallback = isinstance(part, ast.ExceptHandler)
            if is_fallback != _always_fails(scopes, holder) and part not in holder.finalbody:
                return False
    return True


def _always_fails(scopes: Scopes, statement: ast.Try) -> bool:
    """Whether a `try` starts by reading a name that nothing binds, as `unicode`."""
    match statement:
        case ast.Try([ast.Assign(value=ast.Name(name)) | ast.Expr(ast.Name(name)), *_], [_]):
            return not (name in scopes.module.bindings or name in ANY_BUILTIN or scopes.stars)
    return False


def _full_name(scopes: Scopes, scope: Scope, name: str) -> str:
    return ".".join(filter(None, [scopes.source.module, scope.name, name]))


def _lists(node: ast.AST, text: str) -> bool:
    """Whether some code has this string."""
    return any(isinstance(part, ast.Constant) and part.value == text for part in ast.walk(node))
