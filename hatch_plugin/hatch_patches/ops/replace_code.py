"""replace-code: replaces an expression or statements that match a pattern."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hatch_patches.model.change import Change
from hatch_patches.model.keys import BadValue, Params, required
from hatch_patches.ops.shared.base import COUNT, FILES, WITHIN, Finder, Found, Miss, Op, Session
from hatch_patches.ops.shared.code_keys import PATTERN, TEMPLATE
from hatch_patches.ops.shared.holes import hole_doubts
from hatch_patches.ops.shared.misses import brief, pattern_miss, some_matches
from hatch_patches.ops.shared.pinning import is_pinned, names_replaced
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern, is_anonymous, masked, pattern_of, same
from hatch_patches.syntax.rewriting import is_decorator, is_statement, rewrite
from hatch_patches.syntax.search import Match, search
from hatch_patches.syntax.source import Source


class ReplaceCode(Params):
    files = FILES
    find = required("find", PATTERN, "The code pattern to replace.")
    with_ = required("with", TEMPLATE, 'The new code, which may use holes; "" removes.')
    within = WITHIN
    count = COUNT


def _validate(edit: ReplaceCode) -> None:
    old, new = Pattern(edit.find), Pattern(edit.with_)
    for name in sorted(new.holes):
        if name not in old.holes or is_anonymous(name):
            raise BadValue(
                f"uses `{name}` in `with`, which `find` does not capture",
                "give the hole the same name, and as many dollar signs, in both",
            )
    if same(old.body, new.body):
        raise BadValue(
            "has the same code in `find` and `with`", "use `replace-text` for layout and comments"
        )


def _as_source(pattern: Pattern) -> Source:
    """A pattern as a file, in which another pattern can be looked for."""
    return Source("", masked(pattern.code).encode())


def _own_nodes(match: Match) -> set[ast.AST]:
    """The nodes that the pattern spells out, and not those that its holes capture."""
    captured = {node for nodes in match.captures.values() for node in nodes}
    own: set[ast.AST] = set()
    pending: list[ast.AST] = [*match.nodes]
    while pending:
        if (node := pending.pop()) not in captured:
            if hasattr(node, "lineno"):  # Others, such as operators, are shared between places.
                own.add(node)
            pending += ast.iter_child_nodes(node)
    return own


def _parent_types(matches: Sequence[Match]) -> set[type[ast.AST]]:
    """The kinds of node that the matches are directly in."""
    nodes = {match.nodes[0] for match in matches}
    return {
        type(node)
        for statement in {match.statements[0] for match in matches}
        for node in ast.walk(statement)
        if not nodes.isdisjoint(ast.iter_child_nodes(node))
    }


def _results(old: Pattern, new: Pattern, source: Source, within: str | None) -> list[Match]:
    """The matches of `with` that could show that upstream has made the edit."""
    if new.is_only_holes:
        return []
    results = search(new, source, within)
    kept = search(new, _as_source(old)) if results else []
    if not kept:
        return results
    # `with` is a part of `find`, so a match of it may have been there all along. As statements or
    # a mere name it proves nothing. `f(x)` does show that `f(x).decode()` is mended, unless it
    # still stands in the same kind of place, as in `f(x).strip()`.
    if not old.expression or isinstance(new.expression, ast.Name | ast.Constant):
        return []
    return results if _parent_types(kept).isdisjoint(_parent_types(results)) else []


def _matches(old: Pattern, new: Pattern, source: Source, within: str | None) -> list[Match]:
    """The matches of `find` that `with` can replace, without those in another's own nodes."""
    matches = search(old, source, within)
    if old.expression and not new.expression:
        matches = [
            match
            for match in matches
            if is_statement(match) or (is_decorator(match) and not new.code)
        ]
    kept: list[Match] = []
    taken: set[ast.AST] = set()
    for match in matches:
        if taken.isdisjoint(match.nodes):
            kept.append(match)
            taken |= _own_nodes(match)
    return kept


@contextmanager
def _start(edit: ReplaceCode, package: Package) -> Iterator[Finder]:
    """Stops looking for `with`, which may be in most files, once that cannot affect the count."""
    targets = lookalikes = 0

    def find(path: str) -> Found:
        nonlocal targets, lookalikes
        is_settled = targets + lookalikes > edit.count if isinstance(edit.count, int) else targets
        found = _find(edit, path, package, wants_results=not is_settled)
        targets += len(found.targets)
        lookalikes += len(found.results) + len(found.lookalikes)
        return found

    yield find


def _find(edit: ReplaceCode, path: str, package: Package, *, wants_results: bool) -> Found:
    source, old, new = package.source(path), pattern_of(edit.find), pattern_of(edit.with_)
    targets = _matches(old, new, source, edit.within)
    results = _results(old, new, source, edit.within) if targets or wants_results else []
    if not targets and not results:
        return Found()
    if search(old, _as_source(new)):
        done = {node for result in results for node in _own_nodes(result)}
        targets = [match for match in targets if not done.issuperset(match.nodes)]
    touched = {node for match in targets for node in _own_nodes(match)}
    results = [result for result in results if touched.isdisjoint(_own_nodes(result))]
    seen = touched.union(*map(_own_nodes, results))
    lines = [result.line for result in results]
    pinned = is_pinned(source, edit.within, names_replaced(old, new), seen) if lines else False
    return Found(
        targets=[match.line for match in targets],
        change=Change(path, tuple(rewrite(source, targets, new))) if targets else None,
        problems=hole_doubts(old, new, targets, source),
        results=lines if pinned else (),
        lookalikes=() if pinned else lines,
    )


def _miss(edit: ReplaceCode, paths: Sequence[str], package: Package) -> Miss:
    old, within = Pattern(edit.find), edit.within
    miss = pattern_miss(old.code, within, paths, package)
    is_inner = (not is_statement(match) for _, match in some_matches(old, within, paths, package))
    if old.expression and not Pattern(edit.with_).expression and any(is_inner):
        return miss._replace(
            hint=f"`with` is not an expression, so {brief(old.code)} must be a whole statement: "
            "put the whole statement in `find`"
        )
    if re.fullmatch(r"\w+=[^=].*", old.code) and old.code.partition("=")[0] + "=" in miss.nearest:
        return miss._replace(hint="this is an assignment; use `change-argument` for a keyword")
    return miss


OP = Op(
    "Replaces an expression or statements that match a code pattern.",
    ReplaceCode,
    Session(_start),
    _miss,
    _validate,
)
