"""Finds the code that is most like what an edit expected, for a drift message."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import all_definitions, expressions, search
from hatch_patches.syntax.source import Source

_COMPARED_CHARACTERS = 400
_SHOWN_LINES = 6
_MOST_REMEMBERED = 10_000


class Candidate(NamedTuple):
    text: str
    """What is compared."""
    source: Source
    first: int
    last: int

    @property
    def excerpt(self) -> str:
        """Its lines in the file, without their indentation."""
        indent = self.source.indent(self.first)
        numbers = range(self.first, min(self.last + 1, self.first + _SHOWN_LINES))
        lines = [self.source.line(number).removeprefix(indent)[:200] for number in numbers]
        return "\n".join([*lines, "..."] if self.last > numbers[-1] else lines)


def candidate(source: Source, node: ast.expr | ast.stmt, text: str | None = None) -> Candidate:
    """The candidate for a node's lines. It is compared by `text`, or else by the node's code."""
    last = node.end_lineno or node.lineno
    if text is None:
        start = source.line_start(node.lineno) + node.col_offset
        end = source.line_start(last) + (node.end_col_offset or 0)
        text = source.text[start : min(end, start + 4 * _COMPARED_CHARACTERS)]
    return Candidate(text, source, node.lineno, last)


def most_like(wanted: str, candidates: Iterable[Candidate]) -> Candidate | None:
    """The first of the most similar candidates, unless all are far off."""
    from difflib import SequenceMatcher  # Slow to import, and only drift needs it.

    matcher = SequenceMatcher(b=_squeezed(wanted), autojunk=False)
    best, score = None, 0.4
    seen: set[str] = set()
    for option in candidates:
        if len(seen) > _MOST_REMEMBERED:
            seen.clear()
        if option.text in seen:
            continue
        seen.add(option.text)
        matcher.set_seq1(_squeezed(option.text))
        bounds = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
        if all(bound() > score for bound in bounds):
            best, score = option, matcher.ratio()
    return best


def _squeezed(code: str) -> str:
    """Code without what should not count in a comparison: spaces, holes and the kind of quote."""
    return re.sub(r"\s+|\$+\w*", "", code).replace("'", '"')[:_COMPARED_CHARACTERS]


def nearest_code(pattern: Pattern, sources: Iterable[Source]) -> Candidate | None:
    """A match anywhere in these files, or else the most similar code. It reads `sources` twice."""
    for source in sources:
        for match in search(pattern, source):
            return candidate(source, match.nodes[0])
    candidates = chain.from_iterable(_candidates(pattern, source) for source in sources)
    return most_like(pattern.code, candidates)


def _candidates(pattern: Pattern, source: Source) -> Iterator[Candidate]:
    if pattern.expression:
        kinds = (type(pattern.expression), ast.Name, ast.Attribute, ast.Call)
        nodes = [node for node, _ in expressions(source.tree) if isinstance(node, kinds)]
        yield from (candidate(source, node) for node in reversed(nodes))
    for statement, (_, body) in source.block_of.items():
        first = candidate(source, statement)
        yield first
        if len(pattern.body) > 1:
            start = source.position_of(statement)
            run = [candidate(source, node) for node in body[start : start + len(pattern.body)]]
            yield first._replace(text="".join(part.text for part in run), last=run[-1].last)


def nearest_definition(name: str, sources: Iterable[Source]) -> Candidate | None:
    """The header of the definition that a dotted name most likely means. Reads `sources` twice."""
    nested = (header for header in _headers(sources) if header.text.endswith(f".{name}"))
    return next(nested, None) or most_like(name, _headers(sources))


def _headers(sources: Iterable[Source]) -> Iterator[Candidate]:
    for source in sources:
        for dotted, node in all_definitions(source):
            yield Candidate(dotted, source, node.lineno, node.lineno)
