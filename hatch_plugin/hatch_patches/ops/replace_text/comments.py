"""Replacements that end in a comment, and so take the rest of their line into it."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hatch_patches.model.change import Splice
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.syntax.source import NEWLINE, Source

_HINT = "take the comment out of `with`, or make `find` reach the end of the line"


def commented_out(source: Source, splices: Sequence[Splice]) -> Iterator[Problem]:
    """A doubt for each line of Python that would keep the start of its code, and lose the rest.

    A line that becomes a comment from its start is meant to.
    """
    text = source.text
    for start, end, new, _ in splices if source.is_python else ():
        if "#" not in NEWLINE.split(new)[-1] or "#" in NEWLINE.split(text[start:end])[-1]:
            continue
        line = source.line_of(end)
        rest = source.line(line)[end - source.line_start(line) :].partition("#")[0].strip()
        if rest and _ends_in_a_comment_after_code(text[:start] + new, NEWLINE.split(new)[-1]):
            message = f"the comment in `with` would take in the rest of the line: `{rest[:80]}`"
            about = f"{source.module}:{rest[:80]}"
            yield doubt("commented-out", about, source.path, line, message, _HINT)


def _ends_in_a_comment_after_code(text: str, new: str) -> bool:
    """Whether the last line has code, and then a comment that starts in `new`, its end."""
    import tokenize  # Slow to import, and `verify` loads this op.

    text = NEWLINE.sub("\n", text)
    # An open string or bracket ends the tokens, but only after the comment.
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(f"{text}\n").readline):
            if token.type == tokenize.COMMENT and token.start[0] > text.count("\n"):
                return len(token.string) <= len(new) and bool(token.line[: token.start[1]].strip())
    return False
