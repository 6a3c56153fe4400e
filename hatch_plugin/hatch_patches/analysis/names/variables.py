"""What a read of a name may get: which variable it means, and which of its bindings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from hatch_patches.analysis.names.annotations import annotated_statement, is_in_type, is_unevaluated
from hatch_patches.analysis.names.builtin_names import builtin_names
from hatch_patches.analysis.names.conditions import conditions, is_dead, outcome
from hatch_patches.analysis.names.flow import UNBOUND, Flow, Paths, Reach
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes, is_deletion, position
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Definition, Try

_IMPLICIT = {"__file__", "__path__", "__class__", "__builtins__", "__cached__", "__annotations__"}
_IMPLICIT |= {"__module__", "__qualname__", "WindowsError"}
_MOST_SEARCHES = 10  # Then one walk of the whole file is cheaper than a search for each name.
_RUNS_LATER = Def | ast.Lambda | ast.GeneratorExp


def name_of(read: Scoped) -> str:
    """The name of a read's variable, as the scope's tables spell it."""
    return read.scope.mangled(read.node.id)


def uses_in(scope: Scope, name: str) -> list[Scoped]:
    """Where a scope's own code needs a variable to be bound: its reads, and its `del`."""
    deletions = filter(is_deletion, scope.bindings.get(name, ()))
    return [Scoped(node, scope) for node in (*scope.reads.get(name, ()), *deletions)]


def below(scope: Scope, *, definitions: bool = True) -> Iterator[Scope]:
    """A scope and those inside it; without `definitions`, only its lambdas and comprehensions."""
    pending = [scope]
    for outer in pending:
        yield outer
        pending += [
            outer.child(node)
            for node in outer.inner
            if definitions or not isinstance(node, Definition)
        ]


def site_in(owner: Scope, read: Scoped) -> ast.AST | None:
    """The node of an enclosing scope whose evaluation makes the read; None if a later call does."""
    node: ast.AST = read.node
    for scope in read.scope.outwards():
        if scope is owner:
            break
        if isinstance(scope.node, _RUNS_LATER):
            return None
        node = scope.node
    return node


def _assignments(scope: Scope, name: str) -> Reach:
    return frozenset(node for node in scope.bindings.get(name, ()) if not is_deletion(node))


class Variables:
    """The variables of one file, as its distribution's Python runs it."""

    def __init__(self, scopes: Scopes, package: Package) -> None:
        self.scopes, self.module, self.package = scopes, scopes.module, package
        self.python = package.python
        self._builtins = builtin_names(package.python) - {"_"}
        self._searches = 0
        self._paths: dict[Scope, Paths] = {}
        self._flows: dict[tuple[Scope, str], Flow] = {}
        self._sites: dict[Scope, dict[str, list[ast.AST]]] = {}

    def is_builtin(self, name: str) -> bool:
        return name in _IMPLICIT or name in self._builtins

    def uses(self, name: str) -> list[Scoped]:
        """Every read and `del` of a name, in any scope."""
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            return self._all_uses.get(name, [])
        scopes = self.scopes.mentioning(re.escape(name[max(name.rfind("__", 0, -2), 0) :]))
        return [use for scope in scopes for use in uses_in(scope, name)]

    @cached_property
    def _all_uses(self) -> dict[str, list[Scoped]]:
        found: dict[str, list[Scoped]] = {}
        for scope in below(self.module):
            for name in {*scope.reads, *scope.bindings}:
                found.setdefault(name, []).extend(uses_in(scope, name))
        return found

    def flow(self, scope: Scope, name: str) -> Flow:
        """The flow of a variable through a module, class or function."""
        if (scope, name) not in self._flows:
            sites = [use.node for use in uses_in(scope, name)]
            sites += self._inner_sites(scope).get(name, ())
            self._flows[scope, name] = Flow(self._paths_of(scope), name, sites)
        return self._flows[scope, name]

    def _paths_of(self, scope: Scope) -> Paths:
        if scope not in self._paths:
            self._paths[scope] = Paths(self.scopes, scope, self.package)
        return self._paths[scope]

    def _inner_sites(self, scope: Scope) -> dict[str, list[ast.AST]]:
        """For each name, the scope's classes and comprehensions that read it at once."""
        if scope not in self._sites:
            sites = self._sites[scope] = {}
            pending = [(node, scope, node) for node in scope.inner]
            for node, outer, site in pending:
                if not isinstance(node, _RUNS_LATER):
                    inner = outer.child(node)
                    pending += [(deeper, inner, site) for deeper in inner.inner]
                    for name in inner.reads:
                        sites.setdefault(name, []).append(site)
        return self._sites[scope]

    def owner(self, read: Scoped) -> Scope:
        """The scope of the variable. A class reads the module's until it has bound its own."""
        owner = read.scope.owner(name := name_of(read))
        if isinstance(owner.node, ast.ClassDef) and owner is read.scope and name in owner.bindings:
            return self.module if self.flow(owner, name).at[read.node] == UNBOUND else owner
        return owner

    def reach(self, read: Scoped) -> Reach:
        """The bindings that a read may get. Builtins and star imports are left to the caller."""
        name, owner = name_of(read), self.owner(read)
        site = site_in(owner, read)
        if owner is self.module:
            return self._global_reach(read, site)
        if not isinstance(owner.node, Definition) or not site or self._is_shared(owner, name):
            return _assignments(owner, name)
        reach = self.flow(owner, name).at[site]
        return reach - UNBOUND if isinstance(owner.node, ast.ClassDef) else reach

    def _is_shared(self, owner: Scope, name: str) -> bool:
        """Whether an inner function may assign the variable."""
        return "nonlocal" in self._keywords and any(
            name in inner.declared for inner in below(owner)
        )

    @cached_property
    def _keywords(self) -> set[str]:
        return {word for word in ("global", "nonlocal") if word in self.scopes.text}

    def _global_reach(self, read: Scoped, site: ast.AST | None) -> Reach:
        name = name_of(read)
        flow = self.flow(self.module, name)
        reach = flow.at[site] if site else flow.end
        if not site and None in reach and self._may_run_before_del(read):
            reach = _assignments(self.module, name) or reach
        if name in read.scope.declared and read.scope is not self.module:
            here = self.flow(read.scope, name).at[read.node]
            reach = here - UNBOUND | (reach if None in here else frozenset())
        return reach | {node for node, scope in self._assigned_by(name) if scope is not read.scope}

    def _assigned_by(self, name: str) -> list[Scoped]:
        """The bindings that functions make through `global`."""
        places = self.scopes.bindings(name, self.module) if "global" in self._keywords else []
        return [p for p in places if p.scope is not self.module and not is_deletion(p.node)]

    def is_assigned_at_import(self, name: str) -> bool:
        """Whether a function that the module calls as it is imported sets this global."""
        return any(scope in self.called_at_import for _, scope in self._assigned_by(name))

    def _may_run_before_del(self, read: Scoped) -> bool:
        """Whether the module deletes the variable, having used the function that reads it."""
        outermost = list(read.scope.outwards())[-2].node
        is_used = not isinstance(outermost, Definition) or outermost.name in self.module.reads
        return is_used and any(map(is_deletion, self.module.bindings.get(name_of(read), ())))

    def at_end(self, name: str) -> Reach:
        """The bindings that the module may have for a name, once it is imported."""
        return self.flow(self.module, name).end | {node for node, _ in self._assigned_by(name)}

    def is_too_early(self, read: Scoped) -> bool:
        """Whether the module calls the function that holds a read before it binds the name."""
        name = name_of(read)
        first = next(iter(self.module.bindings.get(name, ())), None)
        if not first or position(first) < self._first_call or self._assigned_by(name):
            return False
        call = self.called_at_import.get(read.scope)
        return (
            call is not None and Flow(self._paths_of(self.module), name, [call]).at[call] == UNBOUND
        )

    @cached_property
    def _first_call(self) -> tuple[float, int]:
        """Where the module first mentions one of its own functions or classes."""
        names = [node.name for node in self.module.inner if isinstance(node, Definition)]
        reads = [node for name in names for node in self.module.reads.get(name, ())]
        return min(map(position, reads), default=(float("inf"), 0))

    @cached_property
    def called_at_import(self) -> dict[Scope, ast.AST]:
        """The functions that visibly run at import, each with the module's node that starts it."""
        from hatch_patches.analysis.evaluation.calls import (
            run_at_import,
        )  # Slow, and seldom needed.

        return run_at_import(self.scopes)

    def is_evaluated(self, read: Scoped) -> bool:
        """False for a type parameter, and for a read that Python skips or puts off."""
        for holder in self.scopes.ancestors(read.node):
            if any(read.node.id == given.name for given in getattr(holder, "type_params", ())):
                return False
        is_on_demand = self.python >= (3, 14) and annotated_statement(self.scopes, read.node)
        if is_on_demand or is_in_type(self.scopes, read):
            return False
        scopes = self.scopes
        return not (is_dead(scopes, read.node, self.package) or is_unevaluated(scopes, read))

    def is_tested(self, node: ast.AST) -> bool:
        """Whether a test whose outcome is not known decides if a node is evaluated."""
        tests = conditions(self.scopes, node)
        return any(outcome(self.scopes, test, self.package) is None for test, _ in tests)

    def always_runs(self, read: Scoped) -> bool:
        """Whether importing the module is sure to make this read, and catches no error."""
        holders = self.scopes.ancestors(read.node)
        return (
            site_in(self.module, read) is not None
            and isinstance(read.scope.node, ast.Module | ast.ClassDef)
            and not self.is_tested(read.node)
            and not any(
                isinstance(node, Try | ast.With | ast.For | ast.Match | ast.Assert)
                or (isinstance(node, ast.Compare) and len(node.ops) > 1)
                for node in holders
            )
        )
