"""The drift messages that the ops on code share."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from hatch_patches.analysis.imports import ImportStatement
from hatch_patches.model.problems import Refusal
from hatch_patches.ops.shared.base import Miss
from hatch_patches.syntax.nearest import Candidate, nearest_code, nearest_definition
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import definitions, search
from hatch_patches.syntax.source import Source


def parsed(paths: Sequence[str], package: Package, holding: str = "") -> list[Source]:
    """The sources of the files that hold the text `holding`, and parse as Python."""
    sources = []
    for path in paths:
        with suppress(Refusal):
            if path.endswith(".py") and holding in (source := package.source(path)).text:
                _ = source.tree
                sources.append(source)
    return sources


def brief(code: str) -> str:
    """Code, short enough for a sentence."""
    first, *rest = code.splitlines()
    return f"`{first[:80]} ...`" if rest or len(first) > 80 else f"`{first}`"


def miss_near(expected: str, nearest: Candidate | None, hint: str = "") -> Miss:
    if nearest is None:
        return Miss(expected, hint=hint)
    return Miss(expected, nearest.source.path, nearest.first, nearest.excerpt, hint)


def definition_miss(expected: str, name: str, sources: Sequence[Source]) -> Miss | None:
    """The miss for a function or class that none of the files defines; None if one does."""
    if not sources or any(definitions(source, name) for source in sources):
        return None
    nearest = nearest_definition(name, sources)
    guess = f"did you mean `{nearest.text}`?" if nearest else "name a method as `Class.method`"
    return miss_near(expected, nearest, f"there is no function or class `{name}`; {guess}")


def pattern_miss(
    code: str, within: str | None, paths: Sequence[str], package: Package, what: str = ""
) -> Miss:
    """The miss for a code pattern. `what` says what one place is, if not just a match."""
    expected = (what or brief(code)) + (f" within `{within}`" if within else "")
    sources = parsed(paths, package)
    undefined = definition_miss(expected, within, sources) if within else None
    if undefined:
        return undefined
    return miss_near(expected, nearest_code(Pattern(code), sources), _hint(code, within, sources))


def _hint(code: str, within: str | None, sources: Sequence[Source]) -> str:
    """A hint for a pattern that stands in the files only as part of longer code; else empty."""
    pattern = Pattern(code)
    if any(search(pattern, source, within) for source in sources):
        return ""
    if len(pattern.body) == 1 and isinstance(pattern.body[0], ImportStatement):
        return "a pattern is a whole statement, with all its names; `replace-import` can take one"
    with suppress(SyntaxError):
        if any(search(Pattern(f"$X.{code}"), source, within) for source in sources):
            return "here it follows a dot: start with the object, or with `$X.` for any"
    return ""
