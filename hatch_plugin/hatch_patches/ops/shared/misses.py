"""The drift messages that the ops on code share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from hatch_patches.analysis.modules.imports import ImportStatement
from hatch_patches.model.problems import Refusal
from hatch_patches.ops.shared.base import Miss
from hatch_patches.ops.shared.shortlist import shortlist
from hatch_patches.syntax.nearest import Candidate, candidate, nearest_code, nearest_definition
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import Match, definitions, may_define, may_match, search
from hatch_patches.syntax.source import Source

_MOST_SEARCHED_BYTES = 600_000


class Parsed:
    """Those of some files that parse as Python. Each is parsed in its turn, and not kept."""

    def __init__(
        self, paths: Sequence[str], package: Package, test: Callable[[Source], bool] | None = None
    ) -> None:
        self._paths, self._package, self._test = paths, package, test

    def __iter__(self) -> Iterator[Source]:
        for path in self._paths:
            with suppress(Refusal):
                if path.endswith(".py"):
                    source = self._package.source(path)
                    if (self._test is None or self._test(source)) and source.tree:
                        yield source

    def __bool__(self) -> bool:
        return any(True for _ in self)


def parsed(paths: Sequence[str], package: Package, holding: str = "") -> Parsed:
    """The sources of the files that hold the text `holding`, and parse as Python."""
    return Parsed(paths, package, lambda source: holding in source.words)


def defining(name: str, paths: Sequence[str], package: Package) -> Iterator[Source]:
    """The sources of the files that define a function or class with this dotted name."""
    sources = Parsed(paths, package, partial(may_define, name=name))
    return (source for source in sources if definitions(source, name))


def some_matches(
    pattern: Pattern, within: str | None, paths: Sequence[str], package: Package
) -> Iterator[tuple[Source, Match]]:
    """A pattern's matches, for the words of a message: of very many files, only the first few's."""
    room = _MOST_SEARCHED_BYTES

    def may_have_one(source: Source) -> bool:
        return may_match(pattern, source) and (not within or may_define(source, within))

    for source in Parsed(paths, package, may_have_one):
        yield from ((source, match) for match in search(pattern, source, within))
        if (room := room - len(source.data)) < 0:
            return


def brief(code: str) -> str:
    """Code, short enough for a sentence."""
    first, *rest = code.splitlines()
    return f"`{first[:80]} ...`" if rest or len(first) > 80 else f"`{first}`"


def miss_near(expected: str, nearest: Candidate | None, hint: str = "") -> Miss:
    if nearest is None:
        return Miss(expected, hint=hint)
    return Miss(expected, nearest.source.path, nearest.first, nearest.excerpt, hint)


def definition_miss(
    expected: str, name: str, paths: Sequence[str], package: Package
) -> Miss | None:
    """The miss for a function or class that none of the files defines; None if one does."""
    if any(defining(name, paths, package)) or not parsed(paths, package):
        return None
    header = "def {0}(\nclass {0}".format(name.rpartition(".")[2])
    nearest = nearest_definition(name, parsed(shortlist(header, paths, package), package))
    guess = f"did you mean `{nearest.text}`?" if nearest else "name a method as `Class.method`"
    return miss_near(expected, nearest, f"there is no function or class `{name}`; {guess}")


def pattern_miss(
    code: str, within: str | None, paths: Sequence[str], package: Package, what: str = ""
) -> Miss:
    """The miss for a code pattern. `what` says what one place is, if not just a match."""
    expected = (what or brief(code)) + (f" within `{within}`" if within else "")
    undefined = definition_miss(expected, within, paths, package) if within else None
    if undefined:
        return undefined
    pattern = Pattern(code)
    if found := next(some_matches(pattern, None, paths, package), None):
        nearest: Candidate | None = candidate(found[0], found[1].nodes[0])
    else:
        nearest = nearest_code(pattern, parsed(shortlist(code, paths, package), package))
    is_there = found and any(some_matches(pattern, within, paths, package))
    return miss_near(expected, nearest, "" if is_there else _hint(pattern, within, paths, package))


def _hint(pattern: Pattern, within: str | None, paths: Sequence[str], package: Package) -> str:
    """A hint for a pattern that stands in the files only as part of longer code; else empty."""
    if len(pattern.body) == 1 and isinstance(pattern.body[0], ImportStatement):
        return "a pattern is a whole statement, with all its names; `replace-import` can take one"
    with suppress(SyntaxError):
        if any(some_matches(Pattern(f"$X.{pattern.code}"), within, paths, package)):
            return "here it follows a dot: start with the object, or with `$X.` for any"
    return ""
