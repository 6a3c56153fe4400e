"""Finds where captured code would not do in its hole what it did in its old place."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import TYPE_CHECKING

from hatch_patches.model.problems import Problem, doubt
from hatch_patches.syntax.pattern import Pattern, hole, is_anonymous, last_name
from hatch_patches.syntax.search import Match
from hatch_patches.syntax.source import Source

if TYPE_CHECKING:
    from hatch_patches.analysis.names.scopes import Scopes

_COMPREHENSION = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_MANY_TIMES = 100
_PURE_FUNCTIONS = {"len", "str", "repr", "int", "float", "bool", "abs", "type", "isinstance"}
_PURE_FUNCTIONS |= {"getattr", "hasattr", "round", "range", "ord", "chr", "id", "super"}
_PURE_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "split", "encode", "decode"}
_PURE_METHODS |= {"startswith", "endswith", "format", "keys", "values", "items"}


def hole_doubts(
    old: Pattern, new: Pattern, matches: Sequence[Match], source: Source
) -> list[Problem]:
    """A doubt for each capture that `with` evaluates more often, or in another scope or order."""
    doubts, path = list(_reordered(old, new, matches, source)), source.path
    for name in sorted(new.holes) if matches else ():
        is_repeated = _evaluations(new.body, name) > max(_evaluations(old.body, name), 1)
        hiding = set(_variables_around(new.body, name)) - set(_variables_around(old.body, name))
        is_nested = any(_scopes_around(new.body, name)) and not any(_scopes_around(old.body, name))
        for match in matches if is_repeated or hiding or is_nested else ():
            captured = [node for node in match.captures[name] if not isinstance(node, ast.stmt)]
            nodes = [node for top in captured for node in ast.walk(top)]
            if is_repeated and any(map(_has_effect, captured)):
                code = ", ".join(map(ast.unparse, captured))[:80]
                message = f"`with` would evaluate `{name}` more than once, and here it is `{code}`"
                hint = f"keep its value, as in `(value := {name})`, or edit this place apart"
                about = f"{_place(source, match)}:{code}"
                doubts.append(doubt("evaluated-twice", about, path, match.line, message, hint))
            for code in sorted(_tied_to_their_scope(nodes, match, source)) if is_nested else ():
                message = f"`{code}` in `{name}` would stand in a lambda or comprehension"
                hint = "evaluate it first, or edit this place apart"
                about = f"{_place(source, match)}:{code}"
                doubts.append(doubt("changed-meaning", about, path, match.line, message, hint))
            for variable in sorted(hiding & {n.id for n in nodes if isinstance(n, ast.Name)}):
                message = f"`{variable}` in `{name}` would be the variable that `with` binds"
                hint = "give the variable in `with` another name"
                about = f"{_place(source, match)}:{variable}"
                doubts.append(doubt("changed-meaning", about, path, match.line, message, hint))
    return doubts


def _reordered(
    old: Pattern, new: Pattern, matches: Sequence[Match], source: Source
) -> Iterator[Problem]:
    """A doubt where `with` swaps two captures of one expression that both do something."""
    was, now = _holes_in_order(old.expression), _holes_in_order(new.expression)
    swapped = sorted(set(combinations(now, 2)) & set(combinations(reversed(was), 2)))
    for match, pair in product(matches, swapped):
        captures = [match.captures[name] for name in pair]
        if all(any(map(_has_effect, captured)) for captured in captures):
            first, second = (", ".join(map(ast.unparse, nodes))[:80] for nodes in captures)
            message = f"`with` would evaluate `{first}` before `{second}`, and no longer after it"
            hint = "keep their order, as by passing keywords, or edit this place apart"
            about = f"{_place(source, match)}:{first}"
            yield doubt("changed-order", about, source.path, match.line, message, hint)


def _holes_in_order(node: ast.AST | None) -> list[str]:
    """The named holes of an expression, as Python first evaluates each."""
    if node is None:
        return []
    if name := hole(node):
        return [] if is_anonymous(name) else [name]
    parts = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Dict):
        parts = [part for pair in zip(node.keys, node.values, strict=True) for part in pair if part]
    elif isinstance(node, _COMPREHENSION):
        parts = [*node.generators, *parts]
    return list(dict.fromkeys(name for part in parts for name in _holes_in_order(part)))


def _scopes_around(body: Sequence[ast.stmt], name: str) -> Iterator[ast.expr]:
    """The lambdas and comprehensions in whose own scope a hole is evaluated."""
    for node in (node for statement in body for node in ast.walk(statement)):
        if (isinstance(node, ast.Lambda) and _evaluations([node.body], name)) or (
            isinstance(node, _COMPREHENSION) and _evaluations([node], name) >= _MANY_TIMES
        ):
            yield node


def _tied_to_their_scope(nodes: Sequence[ast.AST], match: Match, source: Source) -> set[str]:
    """The code among these nodes that an inner function cannot run as this scope does."""
    scope = _scopes(source).around(match.statements[0])
    in_class = scope.bindings if isinstance(scope.node, ast.ClassDef) else ()
    return {
        ast.unparse(node)
        for node in nodes
        if isinstance(node, ast.Yield | ast.YieldFrom)
        or (isinstance(node, ast.Call) and last_name(node.func) == "super" and not node.args)
        or (isinstance(node, ast.Name) and node.id in in_class)
    }


@lru_cache(maxsize=1)
def _scopes(source: Source) -> Scopes:
    from hatch_patches.analysis.names.scopes import Scopes  # Slow to import, for `verify`.

    return Scopes(source)


def _place(source: Source, match: Match) -> str:
    """The dotted name of the module, class or function that a match is in."""
    return _scopes(source).around(match.statements[0]).dotted


def _has_effect(node: ast.AST) -> bool:
    """Whether evaluating a node again may do something again, or give another result."""
    if isinstance(node, ast.Call):
        pure = _PURE_FUNCTIONS if isinstance(node.func, ast.Name) else _PURE_METHODS
        if last_name(node.func) not in pure and not ast.unparse(node.func).startswith("os.path."):
            return True
    if isinstance(node, ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr | ast.GeneratorExp):
        return True
    parts = [node.args] if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node)
    return any(map(_has_effect, parts))


def _evaluations(nodes: Iterable[ast.AST], name: str) -> int:
    """How often a hole is evaluated on the worst path through these nodes."""
    total = on_leaving = 0
    for node in nodes:
        if hole(node) == name:
            total += 1
        elif isinstance(node, ast.IfExp):
            branches = (_evaluations([branch], name) for branch in (node.body, node.orelse))
            total += _evaluations([node.test], name) + max(branches)
        elif isinstance(node, ast.If | ast.Match):
            total += _evaluations([node.test if isinstance(node, ast.If) else node.subject], name)
            blocks = (
                [node.body, node.orelse]
                if isinstance(node, ast.If)
                else [case.body for case in node.cases]
            )
            counts = [(_evaluations(block, name), _leaves(block)) for block in blocks]
            on_leaving = max(on_leaving, *(total + count for count, _ in counts))
            total += max((count for count, leaves in counts if not leaves), default=0)
        elif isinstance(node, ast.Lambda) and node.args.args:  # As for `map`, or a `key`.
            total += _evaluations([node.args], name) + _evaluations([node.body], name) * _MANY_TIMES
        else:
            inside = _evaluations(ast.iter_child_nodes(node), name)
            if isinstance(node, _COMPREHENSION | ast.For | ast.AsyncFor):
                first = node.generators[0] if isinstance(node, _COMPREHENSION) else node
                once = _evaluations([first.iter], name)
                inside = once + (inside - once) * _MANY_TIMES
            total += inside * _MANY_TIMES if isinstance(node, ast.While) else inside
    return max(total, on_leaving)


def _leaves(block: Sequence[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], ast.Return | ast.Raise)


def _variables_around(body: Sequence[ast.stmt], name: str) -> Iterator[str]:
    """The variables of the lambdas and comprehensions in whose scope a hole stands."""
    for node in _scopes_around(body, name):
        if isinstance(node, ast.Lambda):
            yield from (arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg))
        elif isinstance(node, _COMPREHENSION):
            targets = [part for loop in node.generators for part in ast.walk(loop.target)]
            yield from (part.id for part in targets if isinstance(part, ast.Name))
