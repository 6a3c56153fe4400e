"""A changed file without the definitions that no edit is in, which is far quicker to parse."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from hatch_patches.model.change import Splice, spliced
from hatch_patches.syntax.source import NEWLINE, Definition, Source

_STUB = "__outlined__"


def is_stub(definition: Definition) -> bool:
    """Whether a definition of an outline stands for one that has not changed."""
    match definition.body:
        case [ast.Expr(value=ast.Name(id=name))]:
            return name == _STUB
    return False


def outline(before: Source, splices: Sequence[Splice], marked: Sequence[int]) -> Source:
    """The result of the splices, with its other definitions as stubs. Every line keeps its number.

    `marked` are offsets in `before` whose surroundings must stay too.
    """
    kept = sorted([*(splice[:2] for splice in splices), *((offset, offset) for offset in marked)])
    starts = [start for start, _ in kept]
    reaches = [-1, *accumulate((end for _, end in kept), max)]

    def is_kept(start: int, end: int) -> bool:
        return reaches[bisect_right(starts, end)] >= start

    blanks = _blanks(before, before.tree.body, is_kept)
    text = spliced(before.text, sorted([*splices, *blanks], key=lambda splice: splice[:2]))
    return Source(before.path, before.encoding.encode(text))


def _blanks(
    source: Source, body: list[ast.stmt], is_kept: Callable[[int, int], bool]
) -> Iterator[Splice]:
    """The splices that turn each definition whose span is not to be kept into a stub."""
    for statement in body:
        if isinstance(statement, Definition):
            start, end = source.span(statement)
            if is_kept(start, end):
                # A function stays whole, as those inside it may share its variables.
                if isinstance(statement, ast.ClassDef):
                    yield from _blanks(source, statement.body, is_kept)
            else:
                ends = NEWLINE.findall(source.text, start, end)
                # The spaces keep a CR and an LF from meeting as one line end.
                yield Splice(start, end, " ".join([f"class {statement.name}:{_STUB}", *ends, ""]))
