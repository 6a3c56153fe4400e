"""One file before and after a patch, and the names that the change touches."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from hatch_patches.analysis.modules.dynamic_names import DynamicNames
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.modules.package_reads import attributes_of
from hatch_patches.analysis.names.scopes import Scope, Scoped, Scopes, position
from hatch_patches.analysis.names.variables import Variables, below, uses_in
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.model.state import State
from hatch_patches.plan.outline import is_stub
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import NEWLINE, Definition, Source, clauses

_FEW_NAMES = 20


class Pair(NamedTuple):
    """A module, class or function whose text has changed."""

    old: Scope | None
    new: Scope
    rebound: set[str]
    """The names that it binds otherwise than it did."""
    touched: set[str]
    """Those, and the names that it reads anew or in another place."""


class Comparison:
    """Two versions of a file. The new one may be an outline, whose stubs count as unchanged."""

    def __init__(self, before: Source, after: Source, package: Package) -> None:
        self.package, self.source = package, after
        self.old = Variables(Scopes(before), package)
        self.new = Variables(Scopes(after), package)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The changed scopes, the module first."""
        pairs = []
        pending: list[tuple[Scope | None, Scope]] = [(self.old.module, self.new.module)]
        for old, new in pending:
            was = _mentions(self.old.scopes, old) if old else {}
            now = _mentions(self.new.scopes, new)
            touched = {name for name in {*was, *now} if was.get(name) != now.get(name)}
            rebound = {name for name in touched if _binding(was, name) != _binding(now, name)}
            pairs.append(Pair(old, new, rebound, touched))
            earlier = _definitions(old) if old else {}
            for key, node in _definitions(new).items():
                other = earlier.get(key)
                if not is_stub(node) and not (other and self._is_same(other, node)):
                    pending.append((old.child(other) if old and other else None, new.child(node)))
        return pairs

    def _is_same(self, old: ast.AST, new: ast.AST) -> bool:
        return self.old.scopes.source.segment(old) == self.source.segment(new)

    @cached_property
    def globals(self) -> set[str]:
        """The module's variables that are bound otherwise than they were. `*` may be among them."""
        names = set(self.pairs[0].rebound)
        if "global" in self.old.scopes.text:
            was, now = self.old.scopes.global_statements, self.new.scopes.global_statements
            names |= {name for name in was if len(was[name]) != len(now.get(name, ()))}
            names |= {name for pair in self.pairs for name in pair.rebound if name in was}
        return names

    @cached_property
    def uses(self) -> dict[str, list[Scoped]]:
        """By name, the reads and `del`s of the new file on which the change may bear."""
        found: dict[str, dict[ast.AST, Scoped]] = defaultdict(dict)
        for scope, names in self._affected():
            for name in (scope.reads.keys() | scope.bindings.keys()).intersection(names):
                found[name].update((use.node, use) for use in uses_in(scope, name))
        return {
            name: sorted(uses.values(), key=lambda use: position(use.node))
            for name, uses in sorted(found.items())
        }

    def _affected(self) -> Iterator[tuple[Scope, set[str]]]:
        """Scopes, each with names whose reads there are to be looked at."""
        for pair in self.pairs:
            # Each scope's own names are few, however many the change touches.
            for scope in below(pair.new, definitions=False):
                yield scope, _among(scope, pair.touched)
            if pair.rebound and pair.new.outer and not isinstance(pair.new.node, ast.ClassDef):
                yield from ((scope, _among(scope, pair.rebound)) for scope in below(pair.new))
        if STAR in self.globals:
            yield from ((scope, set(scope.reads)) for scope in below(self.new.module))
        elif len(self.globals) > _FEW_NAMES:
            yield from ((scope, _among(scope, self.globals)) for scope in below(self.new.module))
        elif self.globals:
            scopes = self.new.scopes.mentioning("|".join(map(re.escape, self.globals)))
            yield from ((scope, self.globals) for scope in scopes)

    @cached_property
    def uses_by_variable(self) -> dict[tuple[Scope, str], list[Scoped]]:
        """`uses`, by the scope that owns their variable."""
        found = defaultdict(list)
        for name, uses in self.uses.items():
            for use in uses:
                found[self.new.owner(use), name].append(use)
        return dict(found)

    @cached_property
    def uses_by_place(self) -> dict[tuple[Scope, str], list[Scoped]]:
        """`uses`, by the module, class or function in whose own code they stand."""
        found = defaultdict(list)
        for name, uses in self.uses.items():
            for use in uses:
                scopes = use.scope.outwards()
                place = next(s for s in scopes if isinstance(s.node, ast.Module | Definition))
                found[place, name].append(use)
        return dict(found)

    def evaluated(self, owner: Scope, name: str) -> Iterator[Scoped]:
        """Those of the uses of a scope's variable that Python evaluates."""
        return filter(self.new.is_evaluated, self.uses_by_variable.get((owner, name), ()))

    @cached_property
    def old_scopes(self) -> dict[Scope, Scope]:
        """For each changed scope, what it was."""
        return {pair.new: pair.old for pair in self.pairs if pair.old}

    @cached_property
    def library(self) -> Library:
        """The distribution, with all that is installed beside it."""
        return Library(self.package, lambda _: True)

    @cached_property
    def dynamic(self) -> DynamicNames:
        return DynamicNames(self.new.scopes)

    @cached_property
    def _line_counts(self) -> tuple[Counter[str], Counter[str]]:
        old, new = (
            Counter(map(str.strip, NEWLINE.split(source.text)))
            for source in (self.old.scopes.source, self.source)
        )
        return old, new

    def is_kept(self, use: Scoped) -> bool:
        """Whether a node stands on a line that the old file had, and as often."""
        old, new = self._line_counts
        text = self.source.line(use.node.lineno).strip()
        return old[text] >= new[text]

    def is_gone(self, old_use: Scoped) -> bool:
        """Whether a node of the old file stands on a line that the new one lacks."""
        return not self._line_counts[1][self.old.scopes.source.line(old_use.node.lineno).strip()]


def name_problem(
    code: str, use: Scoped, name: str, message: str, hint: str, *, certain: bool = False
) -> Problem:
    """A refusal if the line is sure to fail; else a doubt about the name in that scope."""
    source, line = use.scope.file.source, use.node.lineno
    if certain:
        problem = Problem(State.REFUSED, message, hint, source.path, line, code=code)
    else:
        problem = doubt(code, f"{use.scope.dotted}:{name}", source.path, line, message, hint)
    return problem._replace(detail=source.line(line).strip()[:200])


def identity(scopes: Scopes, binding: ast.AST) -> str:
    """A key that is equal for one binding in both versions of a file."""
    if imported := scopes.import_of(binding):
        return f"import {imported.full_name}"
    if isinstance(binding, Definition | ast.arg):
        return "parameter" if isinstance(binding, ast.arg) else "definition"
    return scopes.source.line(position(binding)[0]).strip()[:200]


def dotted_name(scopes: Scopes, node: ast.Name) -> str:
    """A name with the attributes that follow it."""
    return ".".join([node.id, *attributes_of(scopes, node)])


_Mentions = Mapping[str, list[tuple[bool, str, str]]]


def _mentions(scopes: Scopes, scope: Scope) -> _Mentions:
    """For each name, in order: whether it is bound or read, how, and under which header."""
    placed, first_call = defaultdict(list), _first_call(scopes, scope)
    for inner in below(scope, definitions=False):
        for name, reads in inner.reads.items():
            for read in reads:
                placed[name].append((position(read), False, dotted_name(scopes, read), ""))
        for name, bindings in inner.bindings.items():
            for node in bindings:
                header = "global" if name in inner.declared else _header(scopes, node, scope)
                if isinstance(node, ast.alias) and position(node) > first_call:
                    header += ", after a call"
                placed[name].append((position(node), True, identity(scopes, node), header))
    return {name: [item[1:] for item in sorted(items)] for name, items in placed.items()}


def _first_call(scopes: Scopes, scope: Scope) -> tuple[float, int]:
    """Where a scope's statements first use one of its definitions, which may need an import."""
    names = {node.name for node in scope.inner if isinstance(node, Definition)}
    reads = [node for name in names for node in scope.reads.get(name, ())]
    plain = [node for node in reads if not isinstance(scopes.statement(node), Definition)]
    return min(map(position, plain), default=(float("inf"), 0))


def _header(scopes: Scopes, binding: ast.AST, scope: Scope) -> str:
    """The compound statements around a binding: their tests, and how their branches end."""
    headers = []
    for holder in scopes.ancestors(binding):
        if holder is scope.node:
            break
        if isinstance(holder, ast.stmt):
            owner, body = scopes.source.block_of[holder]
            if isinstance(owner, ast.If):
                headers.append(f"{scopes.source.line(owner.lineno)} {body is owner.body}")
            else:
                headers.append(type(owner).__name__)
            # The endings of an `elif` are among those of its `if`.
            if owner is not scope.node and not scopes.source.is_elif(owner):
                headers.append(_endings(owner))
    return " ".join(headers)


@lru_cache(maxsize=8)  # Each branch of a long `elif` chain asks for the same.
def _endings(statement: ast.AST) -> str:
    """The last statement of each branch that may leave, and so spares later code a binding."""
    parts, found = [statement], []
    for part in parts:
        parts += clauses(part)
        for branch in filter(None, (getattr(part, name, None) for name in ("body", "orelse"))):
            match last := branch[-1]:
                case ast.Raise() | ast.Return() | ast.Break() | ast.Continue() | ast.Assert():
                    found.append("leaves")
                case ast.Expr(value=ast.Call(func=callee)):
                    found.append(last_name(callee))
                case ast.If():
                    parts.append(last)
    return " ".join(found)


def _binding(mentions: _Mentions, name: str) -> list[tuple[bool, str, str]]:
    return [mention for mention in mentions.get(name, ()) if mention[0]]


def _definitions(scope: Scope) -> dict[tuple[str, int], Definition]:
    """A scope's functions and classes, by their name and how many of that name come before."""
    seen: Counter[str] = Counter()
    found = {}
    for node in scope.inner:
        if isinstance(node, Definition):
            found[node.name, seen[node.name]] = node
            seen[node.name] += 1
    return found


def _among(scope: Scope, names: set[str]) -> set[str]:
    return {name for name in (*scope.reads, *scope.bindings) if name in names}
