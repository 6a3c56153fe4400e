"""Replacements that end in a comment, and so take the rest of their line into it."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hatch_patches.model.change import Splice, spliced
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.syntax.encoding import without_stray_bytes
from hatch_patches.syntax.source import NEWLINE, Source

_HINT = "take the comment out of `with`, or make `find` reach the end of the line"


def commented_out(source: Source, splices: Sequence[Splice]) -> Iterator[Problem]:
    """A doubt for each line of Python that would keep the start of its code, and lose the rest.

    A line that becomes a comment from its start is meant to.
    """
    text, shift, suspects = source.text, 0, []
    for start, end, new, _ in splices if source.is_python else ():
        shift += len(new) - (end - start)
        last = NEWLINE.split(new)[-1]
        if "#" in last and "#" not in NEWLINE.split(text[start:end])[-1]:
            line = source.line_of(end)
            if rest := source.line(line)[end - source.line_start(line) :].partition("#")[0].strip():
                suspects.append((range(end + shift - len(last), end + shift), line, rest[:80]))
    comments = set(_comments_after_code(spliced(text, splices))) if suspects else set()
    for written, line, rest in suspects:
        if not comments.isdisjoint(written):
            message = f"the comment in `with` would take in the rest of the line: `{rest}`"
            about = f"{source.module}:{rest}"
            yield doubt("commented-out", about, source.path, line, message, _HINT)


def _comments_after_code(text: str) -> Iterator[int]:
    """The offset of each comment that has code before it on its line."""
    import tokenize  # Slow to import, and `verify` loads this op.

    starts = [0, *(end.end() for end in NEWLINE.finditer(text))]
    lines = io.StringIO(NEWLINE.sub("\n", without_stray_bytes(text)))
    with suppress(tokenize.TokenError, SyntaxError):  # A later check says that it does not compile.
        for kind, _, (line, column), _, code in tokenize.generate_tokens(lines.readline):
            if kind == tokenize.COMMENT and code[:column].strip():
                yield starts[line - 1] + column
