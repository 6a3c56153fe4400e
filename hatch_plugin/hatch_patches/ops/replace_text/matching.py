"""Finds the places of a regex, in a process that can be stopped."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hatch_patches.model.change import Change
from hatch_patches.model.problems import Problem, Refusal, doubt
from hatch_patches.ops.replace_text.binary import refuse_if_found
from hatch_patches.ops.replace_text.comments import commented_out
from hatch_patches.ops.replace_text.expression import has_escape, spelled
from hatch_patches.ops.replace_text.params import ReplaceText
from hatch_patches.ops.replace_text.words import cut_words
from hatch_patches.ops.shared.base import Finder, Found
from hatch_patches.ops.shared.line_ends import LfText
from hatch_patches.ops.shared.worker import Stopped, Worker, worker_for
from hatch_patches.syntax.encoding import is_binary
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

_SEARCHER = Path(__file__).with_name("searcher.py")
_TWO_OF_A_WORD = re.compile(r"\w\w")


class _Match(NamedTuple):
    start: int
    end: int
    new: str


@contextmanager
def finder(edit: ReplaceText, package: Package) -> Iterator[Finder]:
    with worker_for(_SEARCHER, edit.timeout) as worker:

        def find(path: str) -> Found:
            try:
                return Found() if worker.is_stopped else _find(edit, path, package, worker)
            except Stopped as stopped:
                hint = (
                    "it probably backtracks: take out a repeat inside a repeat, as in (a+)+, or "
                    "`.*` after `.*`; if it is only slow, raise `timeout`"
                )
                code = "timed-out" if stopped.timed_out else "cannot-run"
                raise Refusal(f"the regex {stopped}", hint, path, code=code) from None

        yield find


def _find(edit: ReplaceText, path: str, package: Package, worker: Worker) -> Found:
    data = package.read(path) or b""
    if is_binary(data):
        pattern = spelled(edit, "utf-8")[0]
        refuse_if_found(lambda text: worker.call("occurs", pattern, text), path, package)
        return Found()
    file = LfText(Source(path, data))
    rows = worker.call("matches", *spelled(edit, file.source.encoding.name), file.text)
    targets: list[_Match] = []
    results: list[_Match] = []
    for match in _places(edit, file.text, [_Match(*row) for row in rows]):
        (results if _has_result(file.text, match) else targets).append(match)
    splices = tuple(file.splice(*match) for match in targets)
    # Such a pattern says itself what the word goes on with.
    is_deliberate = re.search(r"\(\?<?=|\\B", edit.find)
    cuts = () if is_deliberate else cut_words(file.source, splices)
    comments = commented_out(file.source, splices)
    return Found(
        [file.line_of(match.start) for match in targets],
        change=Change(path, splices) if splices else None,
        lookalikes=[file.line_of(match.start) for match in results],
        problems=[*_foreign_references(edit, file, targets), *cuts, *comments],
    )


def _places(edit: ReplaceText, text: str, matches: list[_Match]) -> Iterator[_Match]:
    """The matches without the empty ones that `sed` would not see, or that add nothing."""
    passed = {match.end for match in matches if match.start < match.end}
    if text.endswith("\n") and not has_escape(edit.find, "Zz"):
        passed.add(len(text))  # No line starts here.
    for match in matches:
        if match.start < match.end or (match.new and match.start not in passed):
            yield match


def _has_result(text: str, match: _Match) -> bool:
    """Whether the match is its own replacement, or stands inside that already."""
    start, end, new = match
    old = text[start:end]
    if old == new:
        return True
    # Spaces and brackets stand around all sorts of text.
    if old not in new or not re.search(r"\w", new.replace(old, "", 1)):
        return False
    inside = [found.start() for found in re.finditer(re.escape(old), new)] if old else [0, len(new)]
    return any(
        text.startswith(new, first)
        and not _splits_word(text, first)
        and not _splits_word(text, first + len(new))
        for first in (start - offset for offset in inside if offset <= start)
    )


def _splits_word(text: str, offset: int) -> bool:
    return offset > 0 and bool(_TWO_OF_A_WORD.match(text, offset - 1))


def _foreign_references(edit: ReplaceText, file: LfText, places: list[_Match]) -> Iterator[Problem]:
    """A doubt if `with` seems to name a group as Perl does, or the match as sed does."""
    reference = re.search(r"\$\{?([1-9])\}?|(?<=\w)&(?![\w&#])|^&(?=_)", edit.with_)
    if places and reference and not has_escape(edit.with_, "123456789g"):
        start, end, _ = places[0]
        if ("(" in edit.find or not reference[1]) and reference[0] not in file.text[start:end]:
            message = f"`with` writes {reference[0]} as it is"
            hint = rf"if it means matched text, write \{reference[1] or 'g<0>'}"
            path, line = file.source.path, file.line_of(start)
            yield doubt("literal-reference", reference[0], path, line, message, hint)
