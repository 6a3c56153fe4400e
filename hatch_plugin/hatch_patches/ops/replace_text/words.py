"""Matches that take only part of a word, as `np.int` does of `np.int32`."""

import re
from collections.abc import Iterator, Sequence

from hatch_patches.model.change import Splice
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.syntax.source import Source

_HINT = r"make `find` longer, or use `regex = true` with \b at its ends"
_LONGEST_WORD = 200


def cut_words(source: Source, splices: Sequence[Splice]) -> Iterator[Problem]:
    """A doubt for each word of a Python file that a match cuts, and so turns into another.

    A match whose own edge is an underscore, as that of `n_`, is meant for part of a name.
    """
    text = source.text
    for start, end, new, _ in splices if source.is_python else ():
        old = text[start:end]
        # The `n` of `\n` is no part of the word after it.
        head = _last_word(re.sub(r"\\.", " ", text[max(start - _LONGEST_WORD, 0) : start]))
        tail = _first_word(text[end : end + _LONGEST_WORD])
        was, now = head + old + tail, head + new + tail
        for rest, edge, word in ((head, old[:1], _first_word), (tail, old[-1:], _last_word)):
            if rest and edge.isalnum() and word(was) != word(now):
                message = (
                    f"the match takes only part of `{word(was)}`, which would be `{word(now)}`"
                )
                about = f"{source.module}:{word(was)}"
                yield doubt(
                    "part-of-word", about, source.path, source.line_of(start), message, _HINT
                )


def _first_word(text: str) -> str:
    return re.split(r"\W", text)[0]


def _last_word(text: str) -> str:
    return re.split(r"\W", text)[-1]
