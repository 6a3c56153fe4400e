"""Matches a pattern with code, backtracking over how much each `$$$NAME` takes."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hatch_patches.syntax.pattern import (
    Captures,
    Pattern,
    hole,
    is_anonymous,
    is_many,
    parameters_hole,
    parts,
    same,
    unmasked,
)

_LEFT_OVER = ""  # The key that captures the statements after a match. No hole has this name.


class _Rest(NamedTuple):
    """A list from some index on. An open one may have items left over after the match."""

    items: Sequence[Any]
    at: int
    is_open: bool = False


class _Slice(NamedTuple):
    """A slice that has not been copied."""

    items: Sequence[Any]
    start: int
    end: int

    @property
    def nodes(self) -> list[ast.AST]:
        return list(self.items[self.start : self.end])


_Bound = Mapping[str, _Slice]
_Goals = tuple[Any, Any, "_Goals"] | None
"""What is still to compare, as a linked list, so that alternatives can share it."""
_Ways = Iterator[tuple[_Goals, _Bound]]


class Matcher:
    """Tries one pattern at places in one tree, and remembers where it need not try again.

    If a `$$$NAME` fails from some item on, it fails from every later one. That keeps a miss linear.
    """

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        self._dead_ends: dict[tuple[object, ...], _Rest] = {}
        self._clashes = 0
        """How often a way has failed for what a repeated hole had captured."""

    def match(self, node: ast.AST) -> Captures | None:
        """What the holes stand for, if the expression pattern matches the node."""
        bound = self._solve((self._pattern.expression, node, None))
        return None if bound is None else _captures(bound)

    def match_from(self, body: Sequence[ast.stmt], start: int) -> tuple[int, Captures] | None:
        """Where a match that starts at a statement of a block ends, and what it captures."""
        wanted = self._pattern.body
        found = _Rest(body, start, is_open=not is_many(wanted[-1]))
        if (bound := self._solve((_Rest(wanted, 0), found, None))) is None:
            return None
        return bound[_LEFT_OVER].start if found.is_open else len(body), _captures(bound)

    def _solve(self, goals: _Goals) -> _Bound | None:
        """The captures with which all the goals match, each `$$$NAME` taking the least it can."""
        alternatives: list[_Ways] = [iter([(goals, {})])]
        while alternatives:
            state = next(alternatives[-1], None)
            if state is None:
                alternatives.pop()
                continue
            remaining, bound = state
            if remaining is None:
                return bound
            alternatives.append(self._step(*remaining, bound))
        return None

    def _step(self, wanted: Any, found: Any, later: _Goals, bound: _Bound) -> _Ways:
        """The ways to go on after comparing one piece of the pattern with one of the code."""
        if isinstance(wanted, _Rest):
            yield from self._step_in_list(wanted, found, later, bound)
        elif isinstance(wanted, list):
            yield (_Rest(wanted, 0), _Rest(found, 0), later), bound
        elif name := hole(wanted):
            if isinstance(found, ast.expr) and not isinstance(found, ast.Starred):
                yield from self._bind(name, _Slice([found], 0, 1), later, bound)
        elif name := parameters_hole(wanted):
            yield from self._bind(name, _Slice([found], 0, 1), later, bound)
        elif type(wanted) is not type(found):
            return
        elif isinstance(wanted, ast.AST):
            for left, right in reversed(list(zip(parts(wanted), parts(found), strict=True))):
                later = (left, right, later)
            yield later, bound
        elif _literal(wanted) == _literal(found):
            yield later, bound

    def _step_in_list(self, wanted: _Rest, found: _Rest, later: _Goals, bound: _Bound) -> _Ways:
        size = len(found.items)
        if wanted.at == len(wanted.items):
            if found.is_open:
                yield later, {**bound, _LEFT_OVER: _Slice(found.items, found.at, size)}
            elif found.at == size:
                yield later, bound
            return
        item, following = wanted.items[wanted.at], wanted._replace(at=wanted.at + 1)
        if is_many(item):
            name, is_last = str(hole(item)), following.at == len(wanted.items)
            for end in [size] if is_last else self._ends(item, found, bound):
                rest = (following, found._replace(at=end), later)
                yield from self._bind(name, _Slice(found.items, found.at, end), rest, bound)
        elif found.at < size:
            rest = (following, found._replace(at=found.at + 1), later)
            yield (item, found.items[found.at], rest), bound

    def _ends(self, item: ast.AST, found: _Rest, bound: _Bound) -> Iterator[int]:
        """Where a `$$$NAME` may end. It runs to its own end only if every one of them fails."""
        repeated, stop = self._pattern.repeated_holes, len(found.items) + 1
        if hole(item) in repeated:
            yield from range(found.at, stop)
            return
        held = [(name, *bound[name].nodes) for name in repeated if name in bound]
        always = item, id(found.items)
        with_these = *always, tuple(held)
        clashes = self._clashes
        if dead_end := self._dead_ends.get(always):
            stop = dead_end.at
        if (dead_end := self._dead_ends.get(with_these)) and dead_end.at < stop:
            stop = dead_end.at
            self._clashes += 1
        yield from range(found.at, stop)
        if found.at < stop:
            self._dead_ends[always if self._clashes == clashes else with_these] = found

    def _bind(self, name: str, run: _Slice, later: _Goals, bound: _Bound) -> _Ways:
        """Goes on with this hole bound, unless it is already bound to other code."""
        if is_anonymous(name):
            yield later, bound
        elif (old := bound.get(name)) is None:
            yield later, {**bound, name: run}
        elif old.end - old.start == run.end - run.start and same(old.nodes, run.nodes):
            yield later, bound
        else:
            self._clashes += 1


def _captures(bound: _Bound) -> Captures:
    return {name: run.nodes for name, run in bound.items() if name != _LEFT_OVER}


def _literal(value: object) -> object:
    """A constant's value with `masked` undone, as a dollar sign in a string is no hole."""
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    return unmasked(value) if isinstance(value, str) else value
